/* SPDX-License-Identifier: BSD-3-Clause */
/* Where messages meet receives, and how a rank of a communicator leads to a peer. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/p2p/queue.h"

/* One plane of one communicator. Whichever comes first makes it: a local call, or a message. */
struct ompi_context {
    uint64_t id;
    struct ompi_queue posted;
    struct ompi_queue unexpected;
    UT_hash_handle hh;
};

enum { OMPI_RECENT_CONTEXTS = 64 };
extern struct ompi_context *ompi_recent_contexts[OMPI_RECENT_CONTEXTS];

struct ompi_context *ompi_context_look_up(uint64_t id);

/* NULL if nothing has made it yet. */
struct ompi_context *ompi_context_find(uint64_t id);

/* Find or make a context. NULL without memory. */
static inline struct ompi_context *ompi_context_get(uint64_t id)
{
    struct ompi_context *recent = ompi_recent_contexts[id % OMPI_RECENT_CONTEXTS];
    return OPAL_LIKELY(recent && recent->id == id) ? recent : ompi_context_look_up(id);
}

static inline struct ompi_context *ompi_comm_context(struct ompi_comm *comm, enum ompi_plane plane)
{
    struct ompi_context **context = &comm->endpoint.contexts[plane];
    if (OPAL_UNLIKELY(!*context))
        *context = ompi_context_look_up(comm->endpoint.id + plane);
    return *context;
}

/* Whether no receive and no message is queued. It makes no context. */
static inline bool ompi_comm_is_quiet(const struct ompi_comm *comm, enum ompi_plane plane)
{
    const struct ompi_context *context = comm->endpoint.contexts[plane];
    if (OPAL_UNLIKELY(!context) && !(context = ompi_context_find(comm->endpoint.id + plane)))
        return true;
    return !context->posted.length && !context->unexpected.length;
}

/* Drops the messages that nobody received. Accepts NULL. */
void ompi_context_destroy(struct ompi_context *context);
void ompi_context_destroy_all(void);

struct ompi_route {
    int rank;
    struct ompi_peer *peer;
};

/* The peer of a rank if it is in the communicator's cache, else NULL: see ompi_comm_peer(). */
static inline struct ompi_peer *ompi_comm_cached_peer(const struct ompi_comm *comm, int rank)
{
    if (OPAL_UNLIKELY(!comm->endpoint.routes))
        return NULL;
    const struct ompi_route *route = &comm->endpoint.routes[rank & comm->endpoint.route_mask];
    return route->rank == rank ? route->peer : NULL;
}
