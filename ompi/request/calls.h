/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls on requests. */
#pragma once

#include "ompi/mpi/handle.h"
#include "ompi/request/request.h"

/* The index of the first handle that is neither a request nor MPI_REQUEST_NULL, or -1. */
static inline int ompi_request_find_invalid(int count, const MPI_Request *handles)
{
    for (int i = 0; i < count; i++)
        if (OPAL_UNLIKELY(ompi_handle_is_predefined(handles[i])) && handles[i] != MPI_REQUEST_NULL)
            return i;
    return -1;
}

static inline void ompi_request_forget_number(struct ompi_request *request)
{
    /* Many handles may stand for ompi_request_done at once, so it keeps its number. */
    if (OPAL_UNLIKELY(request->number) && request->ops != &ompi_request_done_ops) {
        ompi_handle_forget(request->number);
        request->number = 0;
    }
}

/* For the calls that only read or write a field of a status. */
static inline int ompi_store(int *to, int value)
{
    *to = value;
    return OPAL_OK;
}

/* Have the request's communicator hear of a failure, and return its status. */
OPAL_COLD int ompi_request_fail(const struct ompi_request *request, int status);

int ompi_request_free(struct ompi_request *request);
int ompi_request_cancel(struct ompi_request *request);
int ompi_request_start(struct ompi_request *request);
int ompi_request_start_all(int count, MPI_Request *handles);

/* What a call does about the requests that it is given. */
enum ompi_completion {
    OMPI_WAIT, /* block, and retire them */
    OMPI_TEST, /* retire them if they are complete */
    OMPI_PEEK, /* only report, so the handles are not written */
};

int ompi_wait(MPI_Request *handle, MPI_Status *status);

/* flag is NULL for OMPI_WAIT. */
int ompi_complete_any(enum ompi_completion how, int count, const MPI_Request *handles, int *index,
                      int *flag, MPI_Status *status);
int ompi_complete_all(enum ompi_completion how, int count, const MPI_Request *handles, int *flag,
                      MPI_Status *statuses);
int ompi_complete_some(enum ompi_completion how, int count, const MPI_Request *handles,
                       int *done_count, int *indices, MPI_Status *statuses);

int ompi_grequest_start(MPI_Grequest_query_function *on_query, MPI_Grequest_free_function *on_free,
                        MPI_Grequest_cancel_function *on_cancel, void *state,
                        struct ompi_request **request);
int ompi_grequest_complete(struct ompi_request *request);
