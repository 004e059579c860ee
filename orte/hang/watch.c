/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon's watch over the waits of its own ranks. */
#include "orte/hang/hang.h"

#include "orte/runtime/daemon.h"
#include "orte/runtime/survey.h"

/* What this node's ranks that have not exited have in common. */
struct standing {
    uint32_t living;
    uint32_t delays; /* the fewest */
    bool answered;
};

static struct standing standing_of(const struct orte_job *job)
{
    struct standing standing = {.delays = ORTE_MOST_DELAYS, .answered = true};
    for (uint32_t i = 0; i < job->local.count && standing.delays; i++) {
        const struct orte_proc *proc = &job->local.procs[i];
        if (proc->state == ORTE_PROC_EXITED)
            continue;
        standing.living++;
        standing.delays = OPAL_MIN(standing.delays, proc->wait.delays);
        standing.answered &= proc->wait.question == job->hang.question;
    }
    return standing;
}

static void tell_hnp(struct orte_job *job, bool blocked)
{
    struct opal_dss *message = opal_dss_create();
    opal_dss_jobid(message, &job->id);
    opal_dss_bool(message, &blocked);
    orte_rml_send(orte_daemon_name(0), ORTE_TAG_QUIET, message);
}

static void answer_if_ready(struct orte_job *job, struct standing standing)
{
    uint32_t question = job->hang.question;
    if (!question || (standing.delays && !standing.answered))
        return;
    job->hang.question = 0;
    if (standing.delays)
        orte_survey_answer(job, (int32_t)question);
    else
        orte_job_gather(job, ORTE_TAG_SURVEYED, question, opal_dss_create());
}

/* Every deadlock has a last node to fall quiet, so the HNP needs to hear only of changes. */
static void review(struct orte_job *job, bool one_exited)
{
    struct standing standing = standing_of(job);
    answer_if_ready(job, standing);
    bool quieter = standing.delays > job->hang.delays || (one_exited && standing.delays);
    job->hang.delays = standing.delays;
    if (quieter && (standing.living || job->local.count < job->map->size))
        tell_hnp(job, standing.living > 0);
}

static void on_wait(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_proc *proc = orte_proc_find(from->name);
    if (!proc || proc->state == ORTE_PROC_EXITED)
        return;
    orte_wait_clear(&proc->wait);
    orte_wait_codec(message, &proc->wait);
    if (opal_dss_status(message))
        orte_wait_clear(&proc->wait);
    review(proc->job, false);
}

void orte_hang_proc_exited(struct orte_proc *proc)
{
    orte_wait_clear(&proc->wait);
    if (!proc->job->local.killing)
        review(proc->job, true);
}

/* A rank that is stopped holds up the sweep until it goes on, which is as it should be. */
void orte_hang_answer_sweep(struct orte_job *job, int32_t serial)
{
    job->hang.question = (uint32_t)serial;
    answer_if_ready(job, standing_of(job));
    for (uint32_t i = 0; job->hang.question && i < job->local.count; i++) {
        if (job->local.procs[i].state == ORTE_PROC_EXITED)
            continue;
        struct opal_dss *message = opal_dss_create();
        opal_dss_u32(message, &job->hang.question);
        orte_rml_send(job->local.procs[i].name, ORTE_TAG_QUESTION, message);
    }
}

int orte_hang_serve(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_WAIT, on_wait},
        {ORTE_TAG_QUIET, orte_hang_on_quiet},
        {0},
    };
    return orte_rml_serve(handlers, NULL);
}
