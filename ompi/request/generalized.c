/* SPDX-License-Identifier: BSD-3-Clause */
/* Generalized requests: operations that the program carries out and completes itself. */
#include "ompi/request/calls.h"

#include <stdlib.h>

struct grequest {
    struct ompi_request request;
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *release; /* NULL once called */
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

static struct grequest *grequest_of(struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct grequest, request);
}

static int outcome(const char *function, int code)
{
    ompi_lock_catch_up();
    return code ? opal_fail(code, "the request's %s function returned %d", function, code)
                : OPAL_OK;
}

static int retire(struct ompi_request *request)
{
    struct grequest *self = grequest_of(request);
    MPI_Grequest_free_function *release = self->release;
    self->release = NULL;
    return release ? outcome("free", release(self->state)) : OPAL_OK;
}

static void destroy(struct ompi_request *request)
{
    retire(request);
    free(grequest_of(request));
}

static void query(struct ompi_request *request)
{
    struct grequest *self = grequest_of(request);
    if (self->query)
        request->status.MPI_ERROR = outcome("query", self->query(self->state, &request->status));
}

static int cancel(struct ompi_request *request)
{
    struct grequest *self = grequest_of(request);
    return self->cancel ? outcome("cancel", self->cancel(self->state, request->complete)) : OPAL_OK;
}

static const struct ompi_request_ops ops = {
    .destroy = destroy,
    .cancel = cancel,
    .query = query,
    .retire = retire,
};

int ompi_grequest_start(MPI_Grequest_query_function *on_query, MPI_Grequest_free_function *on_free,
                        MPI_Grequest_cancel_function *on_cancel, void *state,
                        struct ompi_request **request)
{
    struct grequest *self = malloc(sizeof *self);
    if (!self)
        return opal_fail_memory();
    *self = (struct grequest){
        {.ops = &ops, .status = OMPI_STATUS_EMPTY}, on_query, on_free, on_cancel, state};
    *request = &self->request;
    return OPAL_OK;
}

int ompi_grequest_complete(struct ompi_request *request)
{
    if (request->ops != &ops)
        return opal_fail(MPI_ERR_REQUEST, "request was not made by MPI_Grequest_start");
    int status = request->on_complete ? retire(request) : OPAL_OK; /* the program has freed it */
    ompi_request_complete(request);
    return status;
}
