/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/runtime/stall.h"

#include "ompi/hang/excuse.h"
#include "ompi/hang/explain.h"
#include "ompi/mca/btl/base/base.h"
#include "ompi/runtime/rte.h"
#include "opal/mca/base/param.h"
#include "opal/util/clock.h"
#include "opal/util/log.h"
#include "orte/hang/rank.h"

#include <stdlib.h>
#include <utlist.h>

/* In nanoseconds: long enough that the two messages are nothing beside it. */
enum { SHORTEST_STALL = 100 * 1000 * 1000 };

enum { ON_DEADLOCK_ABORT, ON_DEADLOCK_REPORT, ON_DEADLOCK_NOTHING };

static int on_deadlock;
static double delay;

static const struct opal_param params[] = {
    OPAL_PARAM_CHOICE("mpi_deadlock", &on_deadlock, "abort", "abort|report|off",
                      "Whether a deadlock is reported and ends the job, is only reported, or is "
                      "not looked for"),
    OPAL_PARAM_TIME("mpi_deadlock_delay", &delay, "2s",
                    "How long all ranks must have been blocked before that is examined"),
    {0},
};

OPAL_PARAM_GROUP("mpi", params)

/* Of one thread. */
struct stall {
    const char *call; /* NULL unless the thread is stalled */
    const struct ompi_wait *wait;
    uint32_t heard;   /* the daemon's latest question */
    uint32_t checked; /* the latest since which the thread has looked for work */
    struct stall *next;
};

static _Thread_local struct stall own;
static struct stall *stalls;

static struct {
    uint64_t changes;
    uint32_t delays;
    double due; /* when the next delay is over */
    uint32_t answered;
} process;

int ompi_stall_open(void)
{
    ompi_packet_counts = (struct ompi_packet_counts){0}; /* closing may have dropped some */
    return opal_param_register(params);
}

void ompi_stall_close(void)
{
    orte_hang_leave();
}

static struct ompi_wait_report report_of(const struct stall *stall)
{
    struct ompi_wait_report report = {.outside = stall->wait && !stall->wait->describe};
    if (stall->wait && stall->wait->describe)
        stall->wait->describe(stall->wait->subject, &report);
    return report;
}

static bool may_be_deadlocked(void)
{
    size_t count = 0;
    for (const struct stall *stall = stalls; stall; stall = stall->next, count++)
        if (report_of(stall).outside)
            return false;
    return on_deadlock != ON_DEADLOCK_NOTHING && !ompi_is_excused(count);
}

/* Telling the launcher */

static char *describe_calls(void)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (const struct stall *stall = stalls; stall; stall = stall->next) {
        struct ompi_wait_report report = report_of(stall);
        fputs(stall == stalls ? "" : "; in another thread, ", out);
        ompi_explain_wait(out, stall->call, &report);
    }
    fclose(out);
    return text;
}

static char *describe_near_miss(const struct ompi_wait_report *report)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    ompi_explain_near_miss(out, report);
    fclose(out);
    if (size)
        return text;
    free(text);
    return NULL;
}

static struct orte_wait describe_process(void)
{
    struct ompi_wait_report report = report_of(stalls);
    return (struct orte_wait){
        .text = describe_calls(),
        .hint = describe_near_miss(&report),
        .awaited = ompi_awaited_rank(&report),
        .any = stalls->next || ompi_awaits_any(stalls->call, &report),
        .fence = !stalls->wait,
        .collective = ompi_awaited_collective(stalls->call, &report),
        .delays = process.delays,
        .fatal = on_deadlock == ON_DEADLOCK_ABORT,
        .changes = process.changes,
        .sent = ompi_packet_counts.sent,
        .arrived = ompi_packet_counts.arrived,
        .question = process.answered,
    };
}

static void tell(void)
{
    struct orte_wait wait = stalls ? describe_process() : (struct orte_wait){0};
    char *deadlock = orte_hang_tell(&wait);
    if (deadlock && wait.fatal)
        ompi_rte_abort(ORTE_DEADLOCK_STATUS, deadlock);
    if (deadlock)
        opal_warn("%s", deadlock);
    free(deadlock);
    orte_wait_clear(&wait);
}

static void note_change(void)
{
    process.changes++;
    process.delays = 0;
    process.due = opal_now() + delay;
    tell();
}

static void count_delay(void)
{
    uint32_t before = process.delays;
    process.delays = may_be_deadlocked() ? OPAL_MIN(before + 1, ORTE_MOST_DELAYS) : 0;
    process.due = opal_now() + delay;
    if (process.delays != before)
        tell();
}

static void answer(uint32_t question)
{
    for (const struct stall *stall = stalls; stall; stall = stall->next)
        if (stall->checked != question)
            return;
    process.answered = question;
    if (may_be_deadlocked())
        ompi_rte_flush_stdio(); /* what the program last printed must not die with it */
    else
        process.delays = 0;
    tell();
}

bool ompi_stall_step(const struct ompi_wait *wait, uint64_t idle)
{
    if (idle < SHORTEST_STALL)
        return false;
    if (!own.call) {
        own = (struct stall){ompi_current_call ? ompi_current_call : "an MPI call", wait};
        LL_APPEND(stalls, &own);
        note_change();
    } else if (opal_now() >= process.due) {
        count_delay();
    }
    own.checked = own.heard;
    if (own.checked && own.checked != process.answered)
        answer(own.checked);
    own.heard = orte_hang_question();
    return own.heard != own.checked;
}

void ompi_stall_end(void)
{
    if (!stalls || !own.call)
        return;
    LL_DELETE(stalls, &own);
    own.call = NULL;
    note_change();
}
