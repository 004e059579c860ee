/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of one request. */
#include "ompi/request/calls.h"

#include "ompi/communicator/communicator.h"
#include "ompi/runtime/rte.h"

#include <stdlib.h>

static void do_nothing(struct ompi_request *request)
{
}

static int too_late(struct ompi_request *request)
{
    return OPAL_OK;
}

const struct ompi_request_ops ompi_request_done_ops = {.destroy = do_nothing, .cancel = too_late};

struct ompi_request ompi_request_done = {
    .ops = &ompi_request_done_ops,
    .complete = true,
    .status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG},
};

void ompi_request_describe(const void *subject, struct ompi_wait_report *report)
{
    const struct ompi_request *request = subject;
    if (request->complete)
        return;
    if (request->ops->describe)
        request->ops->describe(request, report);
    else
        report->outside = true;
}

int ompi_request_wait(struct ompi_request *request)
{
    ompi_request_await(request);
    return ompi_request_error(request);
}

int ompi_request_finish(struct ompi_request *request)
{
    int status = ompi_request_wait(request);
    request->ops->destroy(request);
    return status;
}

struct abandoned {
    const struct ompi_request *send;
    TAILQ_ENTRY(abandoned) link;
};

static TAILQ_HEAD(, abandoned) abandoned_sends = TAILQ_HEAD_INITIALIZER(abandoned_sends);

const struct ompi_request *ompi_request_find_abandoned(const struct ompi_session *session)
{
    const struct abandoned *item;
    TAILQ_FOREACH(item, &abandoned_sends, link)
        if (item->send->comm && item->send->comm->session == session)
            return item->send;
    return NULL;
}

static void destroy_abandoned_send(struct ompi_request *send)
{
    struct abandoned *item = send->owner;
    TAILQ_REMOVE(&abandoned_sends, item, link);
    free(item);
    send->ops->destroy(send);
}

static void abandon_send(struct ompi_request *send)
{
    struct abandoned *item = malloc(sizeof *item);
    if (!item)
        ompi_rte_abort(MPI_ERR_NO_MEM, "out of memory for sends whose requests are freed");
    item->send = send;
    TAILQ_INSERT_TAIL(&abandoned_sends, item, link);
    ompi_request_notify(send, destroy_abandoned_send, item);
}

static bool is_send(const struct ompi_request *request)
{
    struct ompi_wait_report report = {0};
    ompi_request_describe(request, &report);
    return report.count && report.items[0].kind == OMPI_AWAIT_SEND;
}

void ompi_request_abandon(struct ompi_request *request)
{
    if (request->complete || request->inactive)
        request->ops->destroy(request);
    else if (is_send(request))
        abandon_send(request);
    else
        request->on_complete = request->ops->destroy;
}

int ompi_request_fail(const struct ompi_request *request, int status)
{
    if (request->comm)
        ompi_errors_blame(&request->comm->errors);
    return status;
}

int ompi_request_free(struct ompi_request *request)
{
    int status = request->complete && request->ops->retire ? request->ops->retire(request) : 0;
    ompi_request_forget_number(request);
    ompi_request_abandon(request);
    return status;
}

int ompi_request_cancel(struct ompi_request *request)
{
    if (request->inactive)
        return ompi_request_fail(request, opal_fail(MPI_ERR_REQUEST, "the request is not started"));
    if (!request->ops->cancel)
        return ompi_request_fail(
            request, opal_fail(MPI_ERR_REQUEST, "this kind of request cannot be cancelled"));
    return request->ops->cancel(request);
}

int ompi_request_start(struct ompi_request *request)
{
    if (OPAL_UNLIKELY(!request->inactive)) {
        const char *fault = request->ops->start ? "already started" : "not persistent";
        return ompi_request_fail(request, opal_fail(MPI_ERR_REQUEST, "the request is %s", fault));
    }
    request->inactive = false;
    request->complete = false;
    int status = request->ops->start(request);
    if (OPAL_LIKELY(!status))
        return OPAL_OK;
    request->inactive = true;
    return ompi_request_fail(request, status);
}

int ompi_request_start_all(int count, MPI_Request *handles)
{
    for (int i = 0; i < count; i++) {
        struct ompi_request *request = ompi_request_from(handles[i]);
        int status = request ? ompi_request_start(request)
                             : opal_fail(MPI_ERR_REQUEST, "request %d is MPI_REQUEST_NULL", i);
        if (status)
            return status;
    }
    return OPAL_OK;
}
