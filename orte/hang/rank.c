/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/hang/rank.h"

#include "opal/event/loop.h"
#include "orte/hang/picture.h"
#include "orte/mca/ess/ess.h"

#include <unistd.h>

static bool listening;
static _Atomic uint32_t question;

static void on_question(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    uint32_t number = 0;
    opal_dss_u32(message, &number);
    question = number;
}

static int send_wait(void *wait)
{
    if (!listening)
        listening = !orte_rml_recv_buffer_nb(orte_process.daemon, ORTE_TAG_QUESTION, true,
                                             on_question, NULL);
    struct opal_dss *message = opal_dss_create();
    orte_wait_codec(message, wait);
    return orte_rml_send(orte_process.daemon, ORTE_TAG_WAIT, message);
}

/* With no other rank, the one's own word that nothing has changed serves for the second sweep. */
static char *judge_alone(const struct orte_wait *wait)
{
    static struct orte_tally reported;
    struct orte_proc_info self = {.state = ORTE_PROC_IN_MPI,
                                  .host = orte_process.identity.host,
                                  .pid = getpid(),
                                  .wait = *wait};
    struct orte_tally tally = orte_tally_of(&self, 1, 1);
    if (!tally.stuck || orte_tallies_agree(&reported, &tally))
        return NULL;
    reported = tally;
    char *report = NULL;
    size_t size;
    FILE *out = open_memstream(&report, &size);
    if (out) {
        fputs("deadlock: the only rank waits for something that it alone could do", out);
        orte_picture_print(out, &self, 1, true);
        fclose(out);
    }
    return report;
}

char *orte_hang_tell(struct orte_wait *wait)
{
    bool has_daemon = orte_process.daemon.job.family != 0;
    if (has_daemon)
        opal_loop_call(send_wait, wait);
    bool alone = orte_process.singleton || (!has_daemon && orte_process.identity.job_size == 1);
    return alone ? judge_alone(wait) : NULL;
}

static void set_flag(void *flag)
{
    *(_Atomic bool *)flag = true;
}

uint32_t orte_hang_question(void)
{
    static _Atomic bool turned;
    if (!listening || orte_process.singleton)
        return 0;
    /* Waiting for a task, and not for a time of 0, leaves opal_error_text() as it is. */
    turned = false;
    return opal_loop_post(set_flag, &turned) || opal_loop_wait(&turned, -1) ? 0 : question;
}

void orte_hang_leave(void)
{
    listening = false;
    question = 0;
}
