/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's side of jobs: taking them in, placing them, and ending them. */
#include "opal/event/loop.h"
#include "opal/util/clock.h"
#include "orte/hang/hang.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/state.h"
#include "orte/runtime/survey.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t last_job;
static struct event *scheduler;

/* Ending jobs */

static void settle(struct orte_job *job, int status, const char *report)
{
    if (job->course.failed)
        return;
    job->course.failed = true;
    job->course.status = status;
    job->course.report = report ? strdup(report) : NULL;
}

static void end_one(struct orte_job *job, int signal, int status, const char *report)
{
    if (job->course.state == ORTE_JOB_DONE)
        return;
    settle(job, status, report);
    job->course.signal = signal;
    bool ends_reprieve = job->course.rank_failed && job->course.interrupted;
    if (job->course.state == ORTE_JOB_KILLING && (signal == SIGKILL || ends_reprieve))
        orte_job_command(job, ORTE_TAG_KILL, signal);
    orte_job_post(job, ORTE_EVENT_ENDED_EARLY);
}

static bool are_kin(const struct orte_job *a, const struct orte_job *b)
{
    return opal_jobid_equal(a->root, b->root);
}

void orte_hnp_kill(struct orte_job *job, int signal, int status, const char *report)
{
    char *copy = report ? strdup(report) : NULL; /* it may be opal_error_text() */
    for (struct orte_job *other = orte_jobs; other; other = other->hh.next)
        if (are_kin(other, job))
            end_one(other, signal, status, copy);
    free(copy);
}

void orte_hnp_interrupt(struct orte_job *job, int signal, int status, const char *report)
{
    job->course.interrupted = true;
    orte_hnp_kill(job, signal, status, report);
    for (struct orte_job *other = orte_jobs; other; other = other->hh.next)
        if (are_kin(other, job) && other->local.streams_open)
            orte_iof_job_hurry(other->id, orte_job_grace(other, signal) + 1);
}

/* Until a spawned job has started, its failure is only an error of the spawn call. */
static void fail(struct orte_job *job, int status, const char *report)
{
    if (job->course.failed)
        return;
    job->course.rank_failed = true;
    if (orte_job_is_spawned(job) && !job->course.started)
        end_one(job, SIGTERM, status, report);
    else
        orte_hnp_kill(job, SIGTERM, status, report);
}

void orte_hnp_hear(struct orte_job *job, enum orte_news news, int status, const char *report)
{
    struct orte_job_course *course = &job->course;
    if (news == ORTE_NEWS_FAILED)
        fail(job, status, report);
    if (news == ORTE_NEWS_JOINED)
        course->joined = true;
    if (news == ORTE_NEWS_DESERTED && !course->deserter && report)
        course->deserter = strdup(report);
    if (course->joined && course->deserter)
        fail(job, 1, course->deserter);
}

void orte_hnp_signal(struct orte_job *job, int signal)
{
    for (struct orte_job *other = orte_jobs; other; other = other->hh.next)
        if (other == job || opal_jobid_equal(other->root, job->id))
            orte_job_command(other, ORTE_TAG_SIGNAL, signal);
}

void orte_hnp_release(struct orte_job *job)
{
    orte_job_command(job, ORTE_TAG_RELEASE, 0);
}

static void on_timeout(evutil_socket_t fd, short what, void *job)
{
    orte_hang_time_out(job);
}

/* Placing jobs */

static int show_placement(struct orte_job *job)
{
    char *text = NULL;
    int status = orte_rmaps_draw(job->spec, orte_hnp.allocation, job->map, &text);
    if (!status && text && !(status = orte_job_open_streams(job)))
        orte_iof_output((struct opal_name){job->id, OPAL_ID_WILDCARD}, ORTE_IOF_STDOUT, text);
    free(text);
    return status;
}

static int accept_map(struct orte_job *job)
{
    const struct orte_job_spec *spec = job->spec;
    uint32_t reader = spec->iof.stdin_rank;
    if (reader >= job->map->size && reader < ORTE_IOF_STDIN_NONE)
        return opal_fail(OPAL_ERR_BAD_INPUT, "--stdin %u: the job has only %u ranks", reader,
                         job->map->size);
    job->universe_size = spec->universe_size;
    int status = job->universe_size
                     ? OPAL_OK
                     : orte_allocation_slots(orte_hnp.allocation, spec->policy.hwthread_cpus,
                                             &job->universe_size);
    job->universe_size = OPAL_MAX(job->universe_size, job->map->size);
    return status ? status : show_placement(job);
}

static int map_here(struct orte_map **result)
{
    struct orte_map *map = *result = calloc(1, sizeof *map);
    if (!map || !(map->apps = calloc(1, sizeof *map->apps)) ||
        !(map->apps->shares = malloc(sizeof *map->apps->shares)))
        return opal_fail_memory();
    map->app_count = map->apps->share_count = 1;
    *map->apps->shares = (struct orte_share){.node = 0, .count = 1, .chunk = 1};
    return orte_map_finish(map);
}

static int map_job(struct orte_job *job)
{
    if (orte_hnp.failure)
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s", orte_hnp.failure);
    if (job->course.flags & ORTE_SUBMIT_ADOPT)
        return map_here(&job->map);
    return orte_rmaps_map(job->spec, orte_hnp.allocation, job->course.flags & ORTE_SUBMIT_WAIT,
                          &job->map);
}

/* Returns false if the job has to wait for slots. */
static bool place(struct orte_job *job)
{
    int status = map_job(job);
    if (!status && !job->map)
        return false;
    if (status || (status = accept_map(job)) || job->spec->do_not_launch) {
        orte_map_destroy(job->map);
        job->map = NULL;
        end_one(job, SIGTERM, status ? 1 : 0, status ? opal_error_text() : NULL);
    } else {
        orte_job_post(job, ORTE_EVENT_MAPPED);
    }
    return true;
}

/* Jobs that wait for slots keep their order. */
static void schedule(evutil_socket_t fd, short what, void *arg)
{
    bool blocked = false;
    for (struct orte_job *job = orte_jobs; job && orte_hnp.settled; job = job->hh.next)
        if (job->course.state == ORTE_JOB_QUEUED &&
            !(blocked && job->course.flags & ORTE_SUBMIT_WAIT))
            blocked |= !place(job);
}

void orte_hnp_schedule(void)
{
    event_active(scheduler, EV_TIMEOUT, 0);
}

static int start_clock(struct orte_job *job)
{
    struct timeval limit = opal_timeval(job->spec->timeout);
    job->course.timeout = evtimer_new(opal_loop_base(), on_timeout, job);
    return job->course.timeout && !evtimer_add(job->course.timeout, &limit) ? OPAL_OK
                                                                            : opal_fail_memory();
}

uint32_t orte_hnp_reserve(void)
{
    return ++last_job;
}

int orte_hnp_submit(struct orte_job_spec *spec, unsigned flags, struct orte_job **result)
{
    return orte_hnp_submit_as(orte_hnp_reserve(), spec, flags, result);
}

int orte_hnp_submit_as(uint32_t number, struct orte_job_spec *spec, unsigned flags,
                       struct orte_job **result)
{
    struct opal_jobid id = {orte_daemon.name.job.family, number};
    struct orte_job *job = orte_hnp.halting ? NULL : orte_job_create(id);
    if (!job) {
        orte_job_spec_destroy(spec);
        return orte_hnp.halting ? opal_fail(OPAL_ERR_DENIED, "the launcher is shutting down")
                                : opal_fail_memory();
    }
    job->spec = spec;
    job->course.flags = flags;
    job->course.submitted = opal_now();
    orte_random(job->key, sizeof job->key);
    int status = spec->timeout > 0 ? start_clock(job) : OPAL_OK;
    if (status) {
        orte_job_destroy(job);
        return status;
    }
    orte_hnp_schedule();
    *result = job;
    return OPAL_OK;
}

/* Messages */

static int spawn(const struct orte_rml_sender *from, struct orte_spawn *request)
{
    const struct orte_job *parent = orte_job_find(request->parent.job);
    if (!parent || parent->course.state > ORTE_JOB_RUNNING)
        return opal_fail(OPAL_ERR_NOT_FOUND, "the parent job is ending");
    struct orte_job *root = orte_job_find(parent->root), *job;
    struct orte_job_spec *spec = request->spec;
    spec->submitter = root->spec->submitter;
    struct orte_iof_options *iof = &spec->iof;
    orte_iof_options_clear(iof);
    *iof = root->spec->iof;
    iof->stdin_rank = ORTE_IOF_STDIN_NONE;
    if (iof->directory && !(iof->directory = strdup(iof->directory)))
        return opal_fail_memory();
    if (!spec->policy.oversubscription)
        spec->policy.oversubscription = root->spec->policy.oversubscription;
    if (!spec->universe_size)
        spec->universe_size = root->universe_size;
    request->spec = NULL;
    int status = orte_hnp_submit(spec, 0, &job);
    if (status)
        return status;
    job->root = root->id;
    job->parent = request->parent;
    job->parent_port = request->parent_port;
    job->course.joined = request->parent_port; /* the parent waits for the ranks in MPI */
    job->course.spawner = *from;
    request->parent_port = NULL;
    root->course.offspring++;
    return OPAL_OK;
}

static void on_spawn(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_spawn request = {0};
    orte_spawn_codec(message, &request);
    int status = opal_dss_status(message);
    if (status || (status = spawn(from, &request)))
        orte_rml_reply(from, status, NULL);
    orte_job_spec_destroy(request.spec);
    free(request.parent_port);
}

static void on_all_started(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    struct orte_job *job = orte_job_of_gather(result, NULL);
    if (job)
        orte_job_post(job, ORTE_EVENT_ALL_STARTED);
}

/* Ranks may exit with a status without failing the job. Then the lowest of them sets the job's. */
static void on_all_exited(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    struct orte_job *job = orte_job_of_gather(result, NULL);
    if (!job)
        return;
    for (uint32_t lowest = UINT32_MAX; !job->course.failed && orte_dss_has_more(result);) {
        uint32_t rank = 0;
        int32_t status = 0;
        opal_dss_u32(result, &rank);
        opal_dss_i32(result, &status);
        if (rank < lowest)
            job->course.status = status;
        lowest = OPAL_MIN(lowest, rank);
    }
    orte_job_post(job, ORTE_EVENT_ALL_STARTED); /* that gather may have had more to wait for */
    orte_job_post(job, ORTE_EVENT_ALL_EXITED);
}

int orte_hnp_serve_jobs(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_SPAWN, on_spawn},
        {ORTE_TAG_JOB_STARTED, on_all_started},
        {ORTE_TAG_JOB_EXITED, on_all_exited},
        {ORTE_TAG_SURVEYED, orte_survey_complete},
        {0},
    };
    scheduler = evtimer_new(opal_loop_base(), schedule, NULL);
    return scheduler ? orte_rml_serve(handlers, NULL) : opal_fail_memory();
}

void orte_hnp_close_jobs(void)
{
    for (struct orte_job *job = orte_jobs; job; job = job->hh.next) {
        job->course.state = ORTE_JOB_DONE;
        orte_names_forget(job->id);
        orte_survey_cancel(job);
    }
    if (scheduler)
        event_free(scheduler);
    scheduler = NULL;
}
