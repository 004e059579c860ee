/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/instance/session.h"

#include "ompi/communicator/communicator.h"
#include "ompi/info/info.h"
#include "ompi/instance/instance.h"

#include <stdlib.h>

/* A library that opens a session without saying cannot know what the process's other threads do. */
static int read_thread_level(const struct ompi_info *hints, int *level)
{
    const char *name = ompi_info_get(hints, "thread_level");
    *level = name ? ompi_thread_level_named(name) : MPI_THREAD_MULTIPLE;
    if (*level < 0)
        return opal_fail(MPI_ERR_INFO_VALUE, "thread_level is \"%s\", which is not a level", name);
    return MPI_SUCCESS;
}

static int open_session(int thread_level, struct ompi_errhandler *handler,
                        struct ompi_session **session)
{
    struct ompi_session *made = calloc(1, sizeof *made);
    int status = made ? ompi_instance_open(thread_level) : opal_fail_memory();
    if (status) {
        free(made);
        return status;
    }
    made->object.kind = OMPI_KIND_SESSION;
    made->thread_level = thread_level;
    ompi_errors_init(&made->errors, OMPI_KIND_SESSION, made, handler);
    *session = made;
    return MPI_SUCCESS;
}

int ompi_session_create(const struct ompi_info *hints, struct ompi_errhandler *handler,
                        struct ompi_session **session)
{
    int status = ompi_errhandler_check(handler, OMPI_KIND_SESSION);
    if (status)
        return status;
    int level;
    if ((status = read_thread_level(hints, &level)) ||
        (status = open_session(level, handler, session)))
        ompi_errors_blame(&(struct ompi_errors){OMPI_KIND_SESSION, MPI_SESSION_NULL, handler});
    return status;
}

int ompi_session_finalize(struct ompi_session *session)
{
    ompi_bsend_close(&session->buffer);
    ompi_p2p_flush(session);
    ompi_comm_close_all(session);
    ompi_errors_clear(&session->errors);
    ompi_object_retire(&session->object);
    free(session);
    ompi_instance_close();
    return MPI_SUCCESS;
}

int ompi_session_get_info(const struct ompi_session *session, struct ompi_info **info)
{
    const char *level = ompi_thread_level_name(session->thread_level);
    return ompi_info_create_from(
        (const char *[]){"thread_level", level, "mpi_memory_alloc_kinds", OMPI_MEMORY_KINDS, NULL},
        info);
}
