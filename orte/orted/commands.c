/* SPDX-License-Identifier: BSD-3-Clause */
/* What the HNP tells all daemons about a job. */
#include "orte/hang/hang.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/survey.h"

#include <stdlib.h>

/* The HNP has the job already. */
static void on_launch(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct opal_jobid id = {0};
    opal_dss_jobid(message, &id);
    struct orte_job *job = orte_job_find(id);
    if (!job && (job = orte_job_create(id)))
        orte_job_codec(message, job);
    if (job ? opal_dss_status(message) : opal_fail_memory())
        orte_daemon_give_up();
    else
        orte_job_launch(job);
}

static void on_news(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct opal_jobid id = {0};
    enum orte_news news = ORTE_NEWS_JOINED;
    int32_t status = 0;
    char *report = NULL;
    opal_dss_jobid(message, &id);
    opal_dss_enum(message, &news, ORTE_NEWS_COUNT);
    opal_dss_i32(message, &status);
    opal_dss_string(message, &report);
    struct orte_job *job = orte_job_find(id);
    if (job && orte_daemon_is_hnp())
        orte_hnp_hear(job, news, status, report);
    else if (job)
        orte_job_tell(job, news, status, report);
    free(report);
}

static void wind_down(struct orte_job *job, int32_t unused)
{
    orte_job_wind_down(job);
}

static void release(struct orte_job *job, int32_t unused)
{
    orte_release_ranks(job);
}

static void forget(struct orte_job *job, int32_t unused)
{
    orte_job_destroy(job);
    orte_hnp_check_finished();
}

/* See orte_job_command(). */
static const struct command {
    uint32_t tag;
    void (*obey)(struct orte_job *job, int32_t number);
} commands[] = {
    {ORTE_TAG_SIGNAL, orte_job_signal_local},
    {ORTE_TAG_KILL, orte_job_kill_local},
    {ORTE_TAG_WIND_DOWN, wind_down},
    {ORTE_TAG_SURVEY, orte_survey_answer},
    {ORTE_TAG_SWEEP, orte_hang_answer_sweep},
    {ORTE_TAG_STACKS, orte_hang_answer_stacks},
    {ORTE_TAG_RELEASE, release},
    {ORTE_TAG_FORGET, forget},
};

static void on_command(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    const struct command *command = arg;
    struct opal_jobid id = {0};
    int32_t number = 0;
    opal_dss_jobid(message, &id);
    opal_dss_i32(message, &number);
    struct orte_job *job = opal_dss_status(message) ? NULL : orte_job_find(id);
    if (job)
        command->obey(job, number);
}

int orte_serve_commands(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_LAUNCH, on_launch},
        {ORTE_TAG_JOB_NEWS, on_news},
        {0},
    };
    int status = orte_rml_serve(handlers, NULL);
    for (size_t i = 0; i < OPAL_COUNT_OF(commands) && !status; i++)
        status = orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, commands[i].tag, true, on_command,
                                         (void *)&commands[i]);
    return status;
}
