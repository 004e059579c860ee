/* SPDX-License-Identifier: BSD-3-Clause */
/* Error handlers, and the way from a failed call to the right one. */
#pragma once

#include "ompi/errhandler/code.h"
#include "ompi/mpi/handle.h"

struct ompi_errhandler;

/* The member "errors" of a communicator, session, window or file. */
struct ompi_errors {
    enum ompi_kind kind;
    void *handle;                    /* of the object, for the user's function */
    struct ompi_errhandler *handler; /* NULL stands for the process's initial handler */
};

/* Start with a handler, which is retained: the parent's, the caller's, or NULL. */
void ompi_errors_init(struct ompi_errors *errors, enum ompi_kind kind, void *handle,
                      struct ompi_errhandler *handler);
void ompi_errors_clear(struct ompi_errors *errors);

/* Have this object hear the error that the current call is about to return, whatever the API table
 * says. The object may be destroyed meanwhile. NULL changes nothing.
 */
OPAL_COLD void ompi_errors_blame(const struct ompi_errors *errors);

/* Report a status, explained by opal_fail(), to an object's handler, and return the error code for
 * the program. With NULL, MPI_COMM_SELF's handler hears it, or outside MPI_Init the initial one.
 */
OPAL_COLD int ompi_errors_raise(const struct ompi_errors *errors, int status, const char *call);

/* NULL for a handle that is null or not valid. */
struct ompi_errhandler *ompi_errhandler_from(MPI_Errhandler handle);
MPI_Errhandler ompi_errhandler_handle(struct ompi_errhandler *handler);

/* Fails if the handler was made for another kind of object. */
OPAL_MUST_CHECK int ompi_errhandler_check(const struct ompi_errhandler *handler,
                                          enum ompi_kind kind);

/* The handler that applies outside MPI_Init, as the value of the info key for it. */
const char *ompi_errhandler_initial_name(void);

/* The MPI calls, for any kind of object. */
int ompi_errhandler_create(enum ompi_kind kind, void (*function)(void),
                           struct ompi_errhandler **handler);
int ompi_errhandler_create_fortran(enum ompi_kind kind, void (*function)(void),
                                   struct ompi_errhandler **handler);
int ompi_errhandler_free(struct ompi_errhandler *handler);
int ompi_errors_set_handler(struct ompi_errors *errors, struct ompi_errhandler *handler);
int ompi_errors_get_handler(const struct ompi_errors *errors, struct ompi_errhandler **handler);
int ompi_errors_call_handler(const struct ompi_errors *errors, int code, const char *call);
