/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of one request. */
#include "ompi/request/calls.h"

#include "ompi/communicator/communicator.h"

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

static size_t abandoned_sends;

/* As many of them as a report has room for. The owner of each is its place here. */
static const struct ompi_request *remembered[OMPI_WAIT_REPORT_ITEMS];

void ompi_request_describe_abandoned(struct ompi_wait_report *report)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(remembered); i++)
        if (remembered[i])
            ompi_request_describe(remembered[i], report);
}

static void *remember(const struct ompi_request *request)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(remembered); i++) {
        if (!remembered[i]) {
            remembered[i] = request;
            return &remembered[i];
        }
    }
    return NULL;
}

static void destroy_abandoned_send(struct ompi_request *request)
{
    if (request->owner)
        *(const struct ompi_request **)request->owner = NULL;
    abandoned_sends--;
    request->ops->destroy(request);
}

static bool is_send(const struct ompi_request *request)
{
    struct ompi_wait_report report = {0};
    ompi_request_describe(request, &report);
    return report.count && report.items[0].kind == OMPI_AWAIT_SEND;
}

void ompi_request_abandon(struct ompi_request *request)
{
    if (request->complete || request->inactive) {
        request->ops->destroy(request);
    } else if (is_send(request)) {
        abandoned_sends++;
        ompi_request_notify(request, destroy_abandoned_send, remember(request));
    } else {
        request->on_complete = request->ops->destroy;
    }
}

bool ompi_request_sends_abandoned(void)
{
    return abandoned_sends > 0;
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
