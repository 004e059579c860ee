/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/state.h"

#include "opal/event/loop.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/survey.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

static void launch(struct orte_job *job);
static void announce(struct orte_job *job);
static void signal_ranks(struct orte_job *job);
static void free_slots(struct orte_job *job);
static void drain_output(struct orte_job *job);
static void report(struct orte_job *job);
static void retire(struct orte_job *job);

static const struct transition {
    enum orte_job_state from;
    enum orte_job_event event;
    enum orte_job_state to;
    void (*action)(struct orte_job *job);
} transitions[] = {
    {ORTE_JOB_QUEUED, ORTE_EVENT_MAPPED, ORTE_JOB_LAUNCHING, launch},
    {ORTE_JOB_QUEUED, ORTE_EVENT_ENDED_EARLY, ORTE_JOB_REPORTING, report},
    {ORTE_JOB_LAUNCHING, ORTE_EVENT_ALL_STARTED, ORTE_JOB_RUNNING, announce},
    {ORTE_JOB_LAUNCHING, ORTE_EVENT_ENDED_EARLY, ORTE_JOB_KILLING, signal_ranks},
    {ORTE_JOB_RUNNING, ORTE_EVENT_ENDED_EARLY, ORTE_JOB_KILLING, signal_ranks},
    {ORTE_JOB_RUNNING, ORTE_EVENT_ALL_EXITED, ORTE_JOB_WAITING, free_slots},
    {ORTE_JOB_KILLING, ORTE_EVENT_ALL_EXITED, ORTE_JOB_WAITING, free_slots},
    {ORTE_JOB_WAITING, ORTE_EVENT_NO_OFFSPRING, ORTE_JOB_DRAINING, drain_output},
    {ORTE_JOB_DRAINING, ORTE_EVENT_DRAINED, ORTE_JOB_REPORTING, report},
    {ORTE_JOB_REPORTING, ORTE_EVENT_DRAINED, ORTE_JOB_DONE, retire},
};

static struct orte_job_observer *observers;

static const struct transition *find_transition(enum orte_job_state state,
                                                enum orte_job_event event)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(transitions); i++)
        if (transitions[i].from == state && transitions[i].event == event)
            return &transitions[i];
    return NULL;
}

enum orte_job_state orte_job_next_state(enum orte_job_state state, enum orte_job_event event)
{
    const struct transition *row = find_transition(state, event);
    return row ? row->to : state;
}

void orte_job_post(struct orte_job *job, enum orte_job_event event)
{
    const struct transition *row = find_transition(job->course.state, event);
    if (!row)
        return;
    job->course.state = row->to;
    struct orte_job_observer *observer, *next;
    LL_FOREACH_SAFE(observers, observer, next)
        observer->changed(job, observer->arg);
    row->action(job);
}

void orte_hnp_observe(struct orte_job_observer *observer)
{
    LL_APPEND(observers, observer);
}

void orte_hnp_unobserve(struct orte_job_observer *observer)
{
    if (observers)
        LL_DELETE(observers, observer);
}

const char *orte_job_state_name(enum orte_job_state state)
{
    static const char *const names[ORTE_JOB_STATE_COUNT] = {
        "queued", "launching", "running", "killing", "waiting", "draining", "reporting", "done"};
    return names[state];
}

void orte_job_command(const struct orte_job *job, uint32_t tag, int32_t number)
{
    struct opal_dss *message = opal_dss_create();
    opal_dss_jobid(message, &(struct opal_jobid){job->id.family, job->id.local});
    opal_dss_i32(message, &number);
    if (job->map)
        orte_grpcomm->xcast(tag, message);
    else if (orte_rml_send(orte_daemon.name, tag, message))
        orte_daemon_give_up();
}

static void launch(struct orte_job *job)
{
    struct opal_dss *message = opal_dss_create();
    opal_dss_jobid(message, &job->id);
    if (orte_daemon.tree.size > 1)
        orte_job_codec(message, job);
    orte_rmaps_claim(orte_hnp.allocation, job->map);
    orte_grpcomm->xcast(ORTE_TAG_LAUNCH, message);
}

static void start_stdin(const struct orte_job *job)
{
    uint32_t reader = job->spec->iof.stdin_rank, count = 0;
    uint32_t *daemons = calloc(job->map->node_limit, sizeof *daemons);
    if (!daemons) {
        opal_error_set("out of memory");
        orte_daemon_give_up();
        return;
    }
    if (reader < job->map->size)
        daemons[count++] = orte_map_node_of(job->map, reader);
    for (uint32_t node = 0; reader == ORTE_IOF_STDIN_ALL && node < job->map->node_limit; node++)
        if (orte_map_node_size(job->map, node))
            daemons[count++] = node;
    orte_iof_job_started(job->id, daemons, count);
    free(daemons);
}

static void announce(struct orte_job *job)
{
    job->course.started = true;
    start_stdin(job);
    struct opal_dss *reply = opal_dss_create();
    opal_dss_jobid(reply, &job->id);
    opal_dss_u32(reply, &job->map->size);
    orte_rml_reply(&job->course.spawner, OPAL_OK, reply);
}

static void signal_ranks(struct orte_job *job)
{
    orte_job_command(job, job->course.rank_failed ? ORTE_TAG_WIND_DOWN : ORTE_TAG_KILL,
                     job->course.signal);
}

static void free_slots(struct orte_job *job)
{
    orte_rmaps_release(orte_hnp.allocation, job->map);
    orte_hnp_schedule();
    if (!job->course.offspring)
        orte_job_post(job, ORTE_EVENT_NO_OFFSPRING);
}

static void on_drained(void *job)
{
    orte_job_post(job, ORTE_EVENT_DRAINED);
}

static void drain_output(struct orte_job *job)
{
    if (job->local.streams_open)
        orte_iof_job_drain(job->id, on_drained, job);
    else
        on_drained(job);
}

/* A spawned job's failure is its root's to report, or the spawn call's. */
static void report(struct orte_job *job)
{
    struct orte_job_course *course = &job->course;
    char *line = NULL;
    if (course->report && !(course->flags & ORTE_SUBMIT_QUIET) && !orte_job_is_spawned(job)) {
        if (!orte_job_open_streams(job) &&
            asprintf(&line, "%s: %s\n", orte_job_submitter(job), course->report) >= 0) {
            orte_iof_output((struct opal_name){job->id, OPAL_ID_WILDCARD}, ORTE_IOF_STDDIAG, line);
            free(line);
        } else {
            opal_warn("%s", course->report);
        }
    }
    drain_output(job);
}

static void retire(struct orte_job *job)
{
    if (!job->course.started) {
        opal_error_set("%s", job->course.report ? job->course.report : "the job was ended");
        orte_rml_reply(&job->course.spawner, OPAL_ERR_SYSTEM, NULL);
    }
    orte_names_forget(job->id);
    orte_survey_cancel(job);
    orte_job_command(job, ORTE_TAG_FORGET, 0);
    orte_hnp_schedule();
    struct orte_job *root = orte_job_find(job->root);
    if (root != job && !--root->course.offspring)
        orte_job_post(root, ORTE_EVENT_NO_OFFSPRING);
}
