/* SPDX-License-Identifier: BSD-3-Clause */
/* Communicators. */
#pragma once

#include "ompi/attribute/attribute.h"
#include "ompi/errhandler/errhandler.h"
#include "ompi/group/group.h"
#include "ompi/p2p/p2p.h"

struct ompi_comm {
    struct ompi_object object;
    MPI_Comm handle;
    int rank, size;
    int peer_count; /* the size of peer_group */
    int refs;       /* the program's handle, and each operation that is under way */
    struct ompi_endpoint endpoint;
    struct ompi_coll_state *coll; /* made by the first collective */

    struct ompi_group *group;
    struct ompi_group *peer_group; /* an intercommunicator's remote group, else group */
    struct ompi_comm *local;       /* for an intercommunicator, one over group; else NULL */
    struct ompi_topo *topo;        /* or NULL */

    struct ompi_errors errors;
    struct ompi_session *session; /* NULL in the world model */
    struct ompi_attributes attributes;
    char *name;      /* or NULL */
    bool handed_out; /* the program has its handle, and has not freed it */
    unsigned hints;  /* the ompi_comm_hint bits that the program has asserted */

    uint64_t creations; /* how many communicators all its processes have made from it together */
};

enum ompi_comm_hint {
    OMPI_HINT_NO_ANY_TAG = 1 << 0,
    OMPI_HINT_NO_ANY_SOURCE = 1 << 1,
    OMPI_HINT_EXACT_LENGTH = 1 << 2,
    OMPI_HINT_ALLOW_OVERTAKING = 1 << 3,
    OMPI_HINT_STRICT_PERSISTENT_ORDER = 1 << 4,
};

/* NULL outside MPI_Init and MPI_Finalize. */
extern struct ompi_comm *ompi_comm_world, *ompi_comm_self;

/* For MPI_Init. Both start with the process's initial error handler. */
OPAL_MUST_CHECK int ompi_comm_open_world(void);

/* For the start of MPI_Finalize: run the delete callbacks of MPI_COMM_SELF, then the world's. */
OPAL_MUST_CHECK int ompi_comm_clear_world_attributes(void);

/* Free the communicators that the program has left of a session, or with NULL of the world model.
 * No callbacks run. The transports must still be open.
 */
void ompi_comm_close_all(const struct ompi_session *session);

/* NULL for a handle that is null or not valid. */
static inline struct ompi_comm *ompi_comm_from(MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD)
        return ompi_comm_world;
    if (!ompi_handle_is_predefined(handle))
        return ompi_object_from(handle, OMPI_KIND_COMM);
    return handle == MPI_COMM_SELF ? ompi_comm_self : NULL;
}

static inline MPI_Comm ompi_comm_handle(const struct ompi_comm *comm)
{
    return comm ? comm->handle : MPI_COMM_NULL;
}

static inline bool ompi_comm_is_inter(const struct ompi_comm *comm)
{
    return comm->local != NULL;
}

/* Note that the program gets the reference to comm, which may be NULL. */
static inline void ompi_comm_hand_out(struct ompi_comm *comm)
{
    if (comm)
        comm->handed_out = true;
}

/* The one that was made after comm, or with NULL the first. NULL after the last. */
const struct ompi_comm *ompi_comm_next(const struct ompi_comm *comm);

/* For messages to people: its name, or a description. */
const char *ompi_comm_label(const struct ompi_comm *comm);

void ompi_comm_destroy(struct ompi_comm *comm);

static inline void ompi_comm_retain(struct ompi_comm *comm)
{
    comm->refs++;
}

/* Accepts NULL. */
static inline void ompi_comm_release(struct ompi_comm *comm)
{
    if (comm && --comm->refs == 0)
        ompi_comm_destroy(comm);
}

/* A duplicate with no attributes, hints or topology, such as a window or a file needs. It counts as
 * a collective, but sends nothing and never waits.
 */
OPAL_MUST_CHECK int ompi_comm_clone(struct ompi_comm *comm, struct ompi_comm **clone);
