/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a collective call in any of its three forms. */
#pragma once

#include "test/support/check.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* The arguments end with the communicator. A blocking call leaves the request as it is. */
#define CALL_IN_FORM(form, request, Name, name, ...)               \
    ((form) == BLOCKING      ? MPI_##Name(__VA_ARGS__)             \
     : (form) == NONBLOCKING ? MPI_I##name(__VA_ARGS__, (request)) \
                             : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, (request)))

/* Take what a call began to its end. Returns the first error. */
static inline int complete_form(enum form form, int code, MPI_Request *request)
{
    if (code || form == BLOCKING)
        return code;
    if (form == PERSISTENT)
        MPI_Start(request);
    code = MPI_Wait(request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (form == PERSISTENT)
        MPI_Request_free(request);
    return code;
}

#define RUN_IN_FORM(form, Name, name, ...)                                                      \
    ({                                                                                          \
        MPI_Request request_ = MPI_REQUEST_NULL;                                                \
        complete_form(form, CALL_IN_FORM(form, &request_, Name, name, __VA_ARGS__), &request_); \
    })

/* A duplicate of the world that has done enough collectives to have a meeting place. */
static inline MPI_Comm busy_comm(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 20; i++)
        MPI_Barrier(comm);
    return comm;
}
