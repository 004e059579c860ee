/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's side of the tool API: submitting, waiting and steering. */
#include "orte/util/comm/server.h"

#include "opal/event/loop.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static const double FAREWELL_SECONDS = 0.5;

/* A job that a tool submitted. */
struct submission {
    uint32_t job;
    struct opal_name owner;         /* the tool that it is attached to, or OPAL_NAME_INVALID */
    struct orte_iof_sink *sinks[2]; /* of a detached one */
    UT_hash_handle hh;
};

struct waiter {
    struct orte_rml_sender tool;
    uint32_t job;
    struct event *timer;
    struct waiter *prev, *next;
};

static struct submission *submissions;
static struct waiter *waiters;
static bool serving;

static struct {
    uint32_t job;
    int32_t status;
} endings[ORTE_UTIL_REMEMBERED_JOBS];

static struct opal_jobid jobid(uint32_t number)
{
    return (struct opal_jobid){orte_daemon.name.job.family, number};
}

static struct submission *find_submission(uint32_t job)
{
    struct submission *submission;

    HASH_FIND(hh, submissions, &job, sizeof job, submission);
    return submission;
}

bool orte_util_take_request(const struct orte_rml_sender *from, struct opal_dss *message,
                            struct orte_util_request *request)
{
    *request = (struct orte_util_request){0};
    orte_util_request_codec(message, request);
    int status = opal_dss_status(message);
    if (status)
        orte_rml_reply(from, status, NULL);
    return status == OPAL_OK;
}

int orte_util_find_job(uint32_t number, struct orte_job **job, int32_t *status)
{
    *job = orte_job_find(jobid(number));
    *status = endings[number % ORTE_UTIL_REMEMBERED_JOBS].status;
    if (*job && (*job)->course.state == ORTE_JOB_DONE)
        *job = NULL;
    if (*job || (number > 0 && endings[number % ORTE_UTIL_REMEMBERED_JOBS].job == number))
        return OPAL_OK;
    return opal_fail(OPAL_ERR_NOT_FOUND, "there is no job %u", number);
}

/* Submitting */

static void on_reserve(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct opal_dss *reply = opal_dss_create();

    opal_dss_u32(reply, &(uint32_t){orte_hnp_reserve()});
    orte_rml_reply(from, OPAL_OK, reply);
}

static void submission_destroy(struct submission *submission)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(submission->sinks); i++)
        orte_iof_close(submission->sinks[i], NULL, NULL);
    HASH_DEL(submissions, submission);
    free(submission);
}

static int pull_detached(struct submission *submission, struct orte_iof_options options)
{
    struct orte_iof_pull pulls[2];
    int status = OPAL_OK;

    options.style.tag = true;
    orte_iof_stdio_pulls(jobid(submission->job), &options, pulls);
    for (size_t i = 0; i < OPAL_COUNT_OF(pulls) && status == OPAL_OK; i++)
        status = orte_iof_pull(&pulls[i], &submission->sinks[i]);
    return status;
}

static int check_submission(uint32_t number, const struct orte_job_spec *spec)
{
    if (number == 0 || number >= OPAL_ID_INVALID || orte_job_find(jobid(number)))
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "job number %u was not reserved", number);
    if (spec->app_count == 0)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the job has no program");
    for (uint32_t i = 0; i < spec->app_count; i++)
        if (!spec->apps[i].argv || !spec->apps[i].argv[0])
            return opal_fail(OPAL_ERR_BAD_INPUT, "program %u of the job has no name", i);
    if (spec->iof.directory && spec->iof.directory[0] != '/')
        return opal_fail(OPAL_ERR_BAD_INPUT, "the output directory must be an absolute path");
    return OPAL_OK;
}

/* Takes over *spec if it gets far enough. */
static int submit(struct opal_name tool, const struct orte_util_request *request,
                  struct orte_job_spec **spec)
{
    struct submission *submission = malloc(sizeof *submission);
    struct orte_job *job;

    if (!submission)
        return opal_fail_memory();
    *submission = (struct submission){request->job, request->detached ? OPAL_NAME_INVALID : tool};
    if (!OPAL_HASH_ADD_OR_FREE(submissions, job, sizeof submission->job, submission))
        return opal_fail_memory();
    int status = request->detached ? pull_detached(submission, (*spec)->iof) : OPAL_OK;
    if (status == OPAL_OK) {
        status = orte_hnp_submit_as(request->job, *spec, ORTE_SUBMIT_WAIT, &job);
        *spec = NULL;
    }
    if (status)
        submission_destroy(submission);
    return status;
}

static void on_submit(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_request request;
    struct orte_job_spec *spec = NULL;

    if (!orte_util_take_request(from, message, &request))
        return;
    orte_job_spec_codec(message, &spec);
    int status = opal_dss_status(message);
    if (status == OPAL_OK && (status = check_submission(request.job, spec)) == OPAL_OK)
        status = submit(from->name, &request, &spec);
    orte_rml_reply(from, status, NULL);
    orte_job_spec_destroy(spec);
}

/* Waiting */

static struct opal_dss *pack_ending(struct orte_util_ending ending)
{
    struct opal_dss *buffer = opal_dss_create();

    orte_util_ending_codec(buffer, &ending);
    return buffer;
}

static void waiter_destroy(struct waiter *waiter)
{
    DL_DELETE(waiters, waiter);
    event_free(waiter->timer);
    free(waiter);
}

static void on_wait_over(evutil_socket_t fd, short what, void *arg)
{
    struct waiter *waiter = arg;

    orte_rml_reply(&waiter->tool, opal_fail(OPAL_ERR_TIMEOUT, "job %u has not ended", waiter->job),
                   NULL);
    waiter_destroy(waiter);
}

static int add_waiter(const struct orte_rml_sender *tool, const struct orte_util_request *request)
{
    struct waiter *waiter = malloc(sizeof *waiter);
    struct event *timer = waiter ? evtimer_new(opal_loop_base(), on_wait_over, waiter) : NULL;

    if (!timer) {
        free(waiter);
        return opal_fail_memory();
    }
    *waiter = (struct waiter){*tool, request->job, timer};
    DL_APPEND(waiters, waiter);
    if (request->seconds >= 0) {
        struct timeval limit = opal_timeval(request->seconds);
        evtimer_add(timer, &limit);
    }
    return OPAL_OK;
}

static void on_wait(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_request request;
    struct orte_job *job;
    int32_t exit_status;

    if (!orte_util_take_request(from, message, &request))
        return;
    int status = orte_util_find_job(request.job, &job, &exit_status);
    if (status == OPAL_OK && !job)
        orte_rml_reply(from, OPAL_OK,
                       pack_ending((struct orte_util_ending){request.job, exit_status}));
    else if (status || (status = add_waiter(from, &request)))
        orte_rml_reply(from, status, NULL);
}

static void on_job_changed(struct orte_job *job, void *arg)
{
    struct orte_util_ending ending = {job->id.local, job->course.status, job->course.interrupted};
    struct waiter *waiter, *next;

    if (job->course.state != ORTE_JOB_DONE)
        return;
    endings[ending.job % ORTE_UTIL_REMEMBERED_JOBS].job = ending.job;
    endings[ending.job % ORTE_UTIL_REMEMBERED_JOBS].status = ending.status;
    DL_FOREACH_SAFE(waiters, waiter, next) {
        if (waiter->job == ending.job) {
            orte_rml_reply(&waiter->tool, OPAL_OK, pack_ending(ending));
            waiter_destroy(waiter);
        }
    }
    struct submission *submission = find_submission(ending.job);
    if (submission && !opal_name_equal(submission->owner, OPAL_NAME_INVALID))
        orte_rml_send(submission->owner, ORTE_TAG_TOOL_ENDED, pack_ending(ending));
    if (submission)
        submission_destroy(submission);
}

/* Steering */

static void deliver(struct orte_job *job, int signal, struct opal_name tool)
{
    const struct submission *submission = find_submission(job->id.local);
    char report[64];

    if (!orte_signal_is_fatal(signal)) {
        orte_hnp_signal(job, signal);
        return;
    }
    /* Its owner knows why. */
    bool from_owner = submission && opal_name_equal(submission->owner, tool);
    snprintf(report, sizeof report, "a tool ended the job with SIG%s", sigabbrev_np(signal));
    orte_hnp_interrupt(job, job->course.interrupted && signal == SIGINT ? SIGKILL : signal,
                       128 + signal, from_owner ? NULL : report);
}

static void on_signal(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_request request;
    struct orte_job *job;

    if (!orte_util_take_request(from, message, &request))
        return;
    int status = orte_util_find_job(request.job, &job, &(int32_t){0});
    if (status == OPAL_OK && (request.signal_number < 1 || request.signal_number >= NSIG))
        status = opal_fail(OPAL_ERR_BAD_INPUT, "%d is not a signal", request.signal_number);
    orte_rml_reply(from, status, NULL);
    if (status == OPAL_OK && job)
        deliver(job, request.signal_number, from->name);
}

static void on_release(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_request request;
    struct orte_job *job;

    if (!orte_util_take_request(from, message, &request))
        return;
    int status = orte_util_find_job(request.job, &job, &(int32_t){0});
    if (status == OPAL_OK &&
        !(job && job->map && (job->spec->wait_for_debugger || job->spec->debugged)))
        status = opal_fail(OPAL_ERR_NOT_FOUND, "job %u does not wait for a debugger", request.job);
    if (status == OPAL_OK)
        orte_hnp_release(job);
    orte_rml_reply(from, status, NULL);
}

static void on_halt(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    orte_rml_reply(from, OPAL_OK, NULL);
    orte_hnp_halt(SIGTERM, 128 + SIGTERM, "a tool halted the launcher");
}

static void on_lost(struct opal_name peer, void *arg)
{
    struct submission *submission, *next_submission;
    struct waiter *waiter, *next_waiter;

    if (peer.job.family == orte_daemon.name.job.family)
        return;
    DL_FOREACH_SAFE(waiters, waiter, next_waiter)
        if (opal_name_equal(waiter->tool.name, peer))
            waiter_destroy(waiter);
    HASH_ITER(hh, submissions, submission, next_submission) {
        if (!opal_name_equal(submission->owner, peer))
            continue;
        struct orte_job *job = orte_job_find(jobid(submission->job));
        submission_destroy(submission);
        if (job)
            orte_hnp_interrupt(job, SIGTERM, 128 + SIGTERM, NULL);
    }
}

static struct orte_job_observer observer = {on_job_changed};
static struct orte_rml_watcher watcher = {on_lost};

int orte_util_comm_serve(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_TOOL_JOBS, orte_util_on_jobs},
        {ORTE_TAG_TOOL_NODES, orte_util_on_nodes},
        {ORTE_TAG_TOOL_PROCS, orte_util_on_procs},
        {ORTE_TAG_TOOL_RESERVE, on_reserve},
        {ORTE_TAG_TOOL_SUBMIT, on_submit},
        {ORTE_TAG_TOOL_WAIT, on_wait},
        {ORTE_TAG_TOOL_SIGNAL, on_signal},
        {ORTE_TAG_TOOL_RELEASE, on_release},
        {ORTE_TAG_TOOL_HALT, on_halt},
        {0},
    };
    serving = true;
    orte_hnp_observe(&observer);
    orte_rml_watch(&watcher);
    return orte_rml_serve(handlers, NULL);
}

void orte_util_comm_unserve(void)
{
    if (!serving)
        return;
    serving = false;
    orte_rml_flush(FAREWELL_SECONDS);
    orte_rml_unwatch(&watcher);
    orte_hnp_unobserve(&observer);
    while (waiters)
        waiter_destroy(waiters);
    while (submissions)
        submission_destroy(submissions);
}
