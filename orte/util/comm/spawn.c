/* SPDX-License-Identifier: BSD-3-Clause */
/* Submitting jobs, and waiting for them. */
#include "opal/event/loop.h"
#include "opal/util/hash.h"
#include "orte/mca/iof/iof.h"
#include "orte/util/comm/client.h"

#include <stdlib.h>
#include <utlist.h>

/* An attached job, until it has been waited for. */
struct submission {
    uint32_t job;
    struct orte_iof_sink *sinks[2];
    unsigned open_sinks;
    bool ended;     /* the HNP has said so, or has gone */
    bool finished;  /* it has ended, and its output is written or given up */
    bool collected; /* it only waits for its sinks to close */
    bool lost;
    int status;
    struct submission *prev, *next; /* among the finished */
    UT_hash_handle hh;
};

/* A thread in orte_util_comm_wait_job(). */
struct waiter {
    uint32_t job;
    _Atomic bool done;
    bool foreign; /* the job is not a submission, so the HNP must be asked */
    int outcome, status;
    struct waiter *prev, *next;
};

struct spawn {
    uint32_t job;
    const struct orte_iof_options *options;
    const struct orte_util_streams *streams;
};

static struct submission *submissions, *finished;
static struct waiter *waiters;
static size_t uncollected;

static struct submission *find(uint32_t job)
{
    struct submission *submission;

    HASH_FIND(hh, submissions, &job, sizeof job, submission);
    return submission && !submission->collected ? submission : NULL;
}

static void release(struct submission *submission)
{
    if (!submission->collected || submission->open_sinks > 0)
        return;
    HASH_DEL(submissions, submission);
    free(submission);
}

static void collect(struct submission *submission)
{
    if (submission->finished)
        DL_DELETE(finished, submission);
    submission->collected = true;
    uncollected--;
    release(submission);
}

static void serve(struct waiter *waiter)
{
    bool any = waiter->job == ORTE_UTIL_ANY_JOB;
    struct submission *submission = any ? finished : find(waiter->job);

    if (submission && submission->finished) {
        waiter->job = submission->job;
        waiter->status = submission->status;
        waiter->outcome = submission->lost ? OPAL_ERR_UNREACHABLE : OPAL_OK;
        collect(submission);
    } else if (any && uncollected == 0) {
        waiter->outcome = OPAL_ERR_NOT_FOUND;
    } else if (!any && !submission) {
        waiter->foreign = true;
    } else {
        return;
    }
    DL_DELETE(waiters, waiter);
    waiter->done = true;
}

static void serve_all(void)
{
    struct waiter *waiter, *next;

    /* Twice, because the last collection ends the wait of those before it. */
    for (int pass = 0; pass < 2; pass++)
        DL_FOREACH_SAFE(waiters, waiter, next)
            serve(waiter);
}

static void finish(struct submission *submission)
{
    if (submission->finished || submission->collected) {
        release(submission);
        return;
    }
    submission->finished = true;
    DL_APPEND(finished, submission);
    serve_all();
}

static void on_sink_closed(void *arg)
{
    struct submission *submission = arg;

    if (--submission->open_sinks > 0)
        return;
    orte_iof_withdraw_input(orte_util_jobid(submission->job));
    finish(submission);
}

static void end(struct submission *submission)
{
    if (submission->ended)
        return;
    submission->ended = true;
    for (size_t i = 0; i < OPAL_COUNT_OF(submission->sinks); i++)
        orte_iof_close(submission->sinks[i], on_sink_closed, submission);
}

void orte_util_on_ended(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    struct orte_util_ending ending;

    orte_util_ending_codec(buffer, &ending);
    struct submission *submission = find(ending.job);
    if (!submission)
        return;
    submission->status = ending.status;
    end(submission);
    if (ending.abandoned)
        finish(submission);
}

void orte_util_submissions_lost(void)
{
    for (struct submission *each = submissions; each; each = each->hh.next) {
        each->lost |= !each->ended;
        end(each);
    }
}

void orte_util_submissions_clear(void)
{
    struct submission *each, *next;

    HASH_ITER(hh, submissions, each, next) {
        HASH_DEL(submissions, each);
        free(each);
    }
    finished = NULL;
    uncollected = 0;
}

static int withdraw(void *arg)
{
    struct submission *submission = find(((const struct spawn *)arg)->job);

    if (submission) {
        end(submission);
        collect(submission);
        serve_all();
    }
    return OPAL_OK;
}

static int connect_streams(void *arg)
{
    const struct spawn *spawn = arg;
    struct opal_jobid id = orte_util_jobid(spawn->job);
    struct submission *submission = calloc(1, sizeof *submission);
    struct orte_iof_pull pulls[2];
    int status = OPAL_OK;

    if (!submission)
        return opal_fail_memory();
    submission->job = spawn->job;
    if (!OPAL_HASH_ADD_OR_FREE(submissions, job, sizeof submission->job, submission))
        return opal_fail_memory();
    uncollected++;
    orte_iof_stdio_pulls(id, spawn->options, pulls);
    pulls[0].fd = spawn->streams->output;
    pulls[1].fd = spawn->streams->error;
    if (spawn->streams->quiet)
        pulls[1].streams &= ~ORTE_IOF_BIT(ORTE_IOF_STDDIAG);
    for (size_t i = 0; i < OPAL_COUNT_OF(pulls) && status == OPAL_OK; i++) {
        status = orte_iof_pull(&pulls[i], &submission->sinks[i]);
        submission->open_sinks += status == OPAL_OK;
    }
    if (status || spawn->streams->input < 0 || spawn->options->stdin_rank == ORTE_IOF_STDIN_NONE)
        return status;
    return orte_iof_push((struct opal_name){id}, ORTE_IOF_STDIN, spawn->streams->input);
}

static int reserve(uint32_t *job)
{
    struct opal_dss *reply;

    int status = orte_util_ask(ORTE_TAG_TOOL_RESERVE, (struct orte_util_request){0}, &reply);
    if (status)
        return status;
    opal_dss_u32(reply, job);
    status = opal_dss_status(reply);
    opal_dss_destroy(reply);
    return status;
}

static int submit(uint32_t job, const struct orte_job_spec *spec, bool detached)
{
    struct opal_dss *buffer = opal_dss_create();

    orte_util_request_codec(buffer, &(struct orte_util_request){job, .detached = detached});
    orte_job_spec_codec(buffer, (struct orte_job_spec **)&spec);
    return orte_rml_call(orte_util_connection.hnp, ORTE_TAG_TOOL_SUBMIT, buffer,
                         orte_util_connection.timeout, NULL);
}

/* The job's number comes first, so that its streams are in place before it starts. */
int orte_util_comm_spawn_job(const struct orte_job_spec *spec,
                             const struct orte_util_streams *streams, uint32_t *job)
{
    if (!spec)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the job has no description");
    int status = reserve(job);
    if (status || !streams)
        return status ? status : submit(*job, spec, true);

    struct spawn spawn = {*job, &spec->iof, streams};
    if (!(status = orte_util_open_streams()) && !(status = opal_loop_call(connect_streams, &spawn)))
        status = submit(*job, spec, false);
    if (status)
        opal_loop_call(withdraw, &spawn);
    return status;
}

static int start_waiting(void *arg)
{
    struct waiter *waiter = arg;

    DL_APPEND(waiters, waiter);
    serve_all();
    return OPAL_OK;
}

static int stop_waiting(void *arg)
{
    struct waiter *waiter = arg;

    if (!waiter->done)
        DL_DELETE(waiters, waiter);
    return OPAL_OK;
}

static int wait_at_hnp(uint32_t job, double seconds, int *exit_status)
{
    struct orte_util_ending ending;
    struct opal_dss *reply;

    int status = orte_util_ask(ORTE_TAG_TOOL_WAIT,
                               (struct orte_util_request){job, .seconds = seconds}, &reply);
    if (status)
        return status;
    orte_util_ending_codec(reply, &ending);
    *exit_status = ending.status;
    status = opal_dss_status(reply);
    opal_dss_destroy(reply);
    return status;
}

int orte_util_comm_wait_job(uint32_t *job, double seconds, int *exit_status)
{
    struct waiter waiter = {*job};

    int status = orte_util_connection.open ? opal_loop_call(start_waiting, &waiter)
                                           : orte_util_check_connected();
    if (status)
        return status;
    if ((status = opal_loop_wait(&waiter.done, seconds)))
        opal_loop_call(stop_waiting, &waiter);
    if (!waiter.done)
        return opal_fail(status, "no job ended within %g s", seconds);
    if (waiter.foreign)
        return wait_at_hnp(*job, seconds, exit_status);
    if (waiter.outcome == OPAL_ERR_NOT_FOUND)
        return opal_fail(OPAL_ERR_NOT_FOUND, "there is no attached job to wait for");
    *job = waiter.job;
    *exit_status = waiter.status;
    return waiter.outcome ? opal_fail(waiter.outcome, "the launcher went before job %u ended", *job)
                          : OPAL_OK;
}
