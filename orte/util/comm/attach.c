/* SPDX-License-Identifier: BSD-3-Clause */
/* Watching the output of a running job. */
#include "opal/event/loop.h"
#include "opal/util/log.h"
#include "orte/cmdline/ranges.h"
#include "orte/mca/iof/iof.h"
#include "orte/util/comm/client.h"

#include <stdlib.h>
#include <utlist.h>

struct attachment {
    uint32_t job;
    enum orte_iof_stream stream;
    struct orte_util_attachment how;
    struct orte_iof_sink *sink; /* NULL once it is closing */
    _Atomic bool closed;
    bool deserted; /* nobody waits for the close */
    struct attachment *prev, *next;
};

static struct attachment *attachments;

static const char *stream_name(const struct attachment *attachment)
{
    return attachment->stream == ORTE_IOF_STDOUT ? "stdout" : "stderr";
}

static struct attachment *find(const struct attachment *like)
{
    struct attachment *each;

    DL_FOREACH(attachments, each)
        if (each->sink && each->job == like->job && each->stream == like->stream)
            break;
    return each;
}

static void destroy(struct attachment *attachment)
{
    DL_DELETE(attachments, attachment);
    free(attachment);
}

static void on_missed(void *arg, uint64_t bytes)
{
    const struct attachment *attachment = arg;

    opal_warn("fell behind and missed %ju bytes of the %s of job %u", (uintmax_t)bytes,
              stream_name(attachment), attachment->job);
}

static void on_failed(void *arg, int error_number)
{
    const struct attachment *attachment = arg;

    if (attachment->how.failed && !attachment->deserted)
        attachment->how.failed(attachment->how.arg, error_number);
}

static int open_sink(void *arg)
{
    const struct attachment *wanted = arg;
    struct attachment *attachment;

    if (find(wanted))
        return opal_fail(OPAL_ERR_EXISTS, "already attached to the %s of job %u",
                         stream_name(wanted), wanted->job);
    if (!(attachment = malloc(sizeof *attachment)))
        return opal_fail_memory();
    *attachment = *wanted;
    DL_APPEND(attachments, attachment);
    struct orte_iof_pull pull = {
        .job = orte_util_jobid(wanted->job),
        .ranks = wanted->how.ranks,
        .streams = ORTE_IOF_BIT(wanted->stream),
        .fd = wanted->how.fd,
        .style = wanted->how.style,
        .observer = true,
        .missed = on_missed,
        .failed = on_failed,
        .arg = attachment,
    };
    int status = orte_iof_pull(&pull, &attachment->sink);
    if (status)
        destroy(attachment);
    return status;
}

static void on_closed(void *arg)
{
    struct attachment *attachment = arg;

    attachment->closed = true;
    if (attachment->deserted)
        destroy(attachment);
}

/* Replaces a pattern with the attachment that fits it. */
static int close_sink(void *arg)
{
    struct attachment **pattern = arg;
    struct attachment *attachment = find(*pattern);

    if (!attachment)
        return opal_fail(OPAL_ERR_NOT_FOUND, "not attached to the %s of job %u",
                         stream_name(*pattern), (*pattern)->job);
    orte_iof_close(attachment->sink, on_closed, attachment);
    attachment->sink = NULL;
    *pattern = attachment;
    return OPAL_OK;
}

static int desert(void *arg)
{
    struct attachment *attachment = arg;

    attachment->deserted = true;
    if (attachment->closed)
        destroy(attachment);
    return OPAL_OK;
}

static int detach(uint32_t job, enum orte_iof_stream stream, double seconds)
{
    struct attachment *attachment = &(struct attachment){job, stream};

    int status = orte_util_connection.open ? opal_loop_call(close_sink, &attachment)
                                           : orte_util_check_connected();
    if (status)
        return status;
    status = opal_loop_wait(&attachment->closed, seconds);
    opal_loop_call(desert, attachment);
    return status;
}

static int check_choice(const struct orte_util_job_info *job, const char *ranks)
{
    struct orte_range range;

    if (job->ended)
        return opal_fail(OPAL_ERR_NOT_FOUND, "job %u has ended", job->job);
    while (ranks && job->size > 0 && orte_ranges_next(&ranks, &range))
        if (range.first >= job->size)
            return opal_fail(OPAL_ERR_BAD_INPUT, "job %u has no rank %u", job->job, range.first);
    return OPAL_OK;
}

/* The query follows the pull, so its answer also shows that the HNP has that. */
static int attach(uint32_t job, enum orte_iof_stream stream, const struct orte_util_attachment *how)
{
    struct orte_util_job_info *info = NULL;
    uint32_t count;

    if (job == ORTE_UTIL_ANY_JOB)
        return opal_fail(OPAL_ERR_BAD_INPUT, "attaching needs the number of one job");
    int status = orte_util_open_streams();
    if (status || (status = opal_loop_call(open_sink, &(struct attachment){job, stream, *how})))
        return status;
    status = orte_util_comm_query_job_info(job, &info, &count);
    if (status == OPAL_OK && count > 0)
        status = check_choice(info, how->ranks);
    orte_util_comm_free(info);
    struct attachment *attachment = &(struct attachment){job, stream};
    if (status && opal_loop_call(close_sink, &attachment) == OPAL_OK)
        opal_loop_call(desert, attachment);
    return status;
}

int orte_util_comm_attach_stdout(uint32_t job, const struct orte_util_attachment *attachment)
{
    return attach(job, ORTE_IOF_STDOUT, attachment);
}

int orte_util_comm_attach_stderr(uint32_t job, const struct orte_util_attachment *attachment)
{
    return attach(job, ORTE_IOF_STDERR, attachment);
}

int orte_util_comm_detach_stdout(uint32_t job, double seconds)
{
    return detach(job, ORTE_IOF_STDOUT, seconds);
}

int orte_util_comm_detach_stderr(uint32_t job, double seconds)
{
    return detach(job, ORTE_IOF_STDERR, seconds);
}

void orte_util_attachments_clear(void)
{
    while (attachments)
        destroy(attachments);
}
