/* SPDX-License-Identifier: BSD-3-Clause */
/* Sessions and their process sets. */
#pragma once

#include "ompi/errhandler/errhandler.h"

struct ompi_group;
struct ompi_info;

struct ompi_session {
    struct ompi_object object;
    struct ompi_errors errors;
    int thread_level;
    struct ompi_bsend_buffer *buffer; /* from MPI_Session_attach_buffer */
};

/* NULL for a handle that is null or not valid. */
static inline struct ompi_session *ompi_session_from(MPI_Session handle)
{
    return ompi_handle_is_predefined(handle) ? NULL : ompi_object_from(handle, OMPI_KIND_SESSION);
}

static inline MPI_Session ompi_session_handle(struct ompi_session *session)
{
    return session ? (MPI_Session)session : MPI_SESSION_NULL;
}

/* The members of a process set. session may be NULL. MPI_ERR_ARG if there is no such set. */
OPAL_MUST_CHECK int ompi_session_pset_group(struct ompi_session *session, const char *name,
                                            struct ompi_group **group);

/* The other MPI calls. */
int ompi_session_create(const struct ompi_info *hints, struct ompi_errhandler *handler,
                        struct ompi_session **session);
int ompi_session_finalize(struct ompi_session *session);
int ompi_session_get_info(const struct ompi_session *session, struct ompi_info **info);
int ompi_session_count_psets(int *count);
int ompi_session_pset_name(int index, int *room, char *name);
int ompi_session_pset_info(const char *name, struct ompi_info **info);
