/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/p2p/context.h"

#include "ompi/p2p/transfer.h"
#include "ompi/runtime/rte.h"

#include <stdlib.h>

enum { MOST_ROUTES = 512 };

struct ompi_context *ompi_recent_contexts[OMPI_RECENT_CONTEXTS];

static struct ompi_context *contexts;

static struct ompi_context *context_create(uint64_t id)
{
    struct ompi_context *context = malloc(sizeof *context);
    if (!context)
        return NULL;
    context->id = id;
    ompi_queue_init(&context->posted);
    ompi_queue_init(&context->unexpected);
    HASH_ADD_BYHASHVALUE(hh, contexts, id, sizeof id, (unsigned)(id ^ id >> 32), context);
    if (context->hh.tbl)
        return context;
    free(context);
    return NULL;
}

/* Ids are well mixed, so they serve as their own hashes. */
struct ompi_context *ompi_context_find(uint64_t id)
{
    struct ompi_context *context;
    HASH_FIND_BYHASHVALUE(hh, contexts, &id, sizeof id, (unsigned)(id ^ id >> 32), context);
    return context;
}

struct ompi_context *ompi_context_look_up(uint64_t id)
{
    struct ompi_context *context = ompi_context_find(id);
    if (!context)
        context = context_create(id);
    return ompi_recent_contexts[id % OMPI_RECENT_CONTEXTS] = context;
}

void ompi_context_destroy(struct ompi_context *context)
{
    if (!context)
        return;
    for (struct ompi_entry *entry = TAILQ_FIRST(&context->unexpected.entries), *next; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        ompi_message_destroy(ompi_message_of(entry));
    }
    ompi_queue_drop_indexes(&context->posted);
    ompi_queue_drop_indexes(&context->unexpected);
    ompi_recent_contexts[context->id % OMPI_RECENT_CONTEXTS] = NULL;
    HASH_DEL(contexts, context);
    free(context);
}

void ompi_context_destroy_all(void)
{
    while (contexts)
        ompi_context_destroy(contexts);
}

/* Their senders hear of the credit with the next that is returned. */
static void write_off_messages(const struct ompi_context *context)
{
    const struct ompi_entry *entry;
    TAILQ_FOREACH(entry, &context->unexpected.entries, link) {
        const struct ompi_message *message = ompi_message_of(entry);
        if (message->kind != OMPI_PACKET_OFFER)
            message->from->owed += ompi_credit_cost(message->size);
    }
}

void ompi_endpoint_close(struct ompi_endpoint *endpoint)
{
    ompi_bsend_close(&endpoint->buffer);
    for (int plane = 0; plane < OMPI_PLANE_COUNT; plane++) {
        struct ompi_context *context = endpoint->contexts[plane];
        if (!context || (plane == OMPI_PLANE_SETUP && context->unexpected.length))
            continue;
        write_off_messages(context);
        ompi_context_destroy(context);
    }
    free(endpoint->routes);
    *endpoint = (struct ompi_endpoint){0};
}

static int make_routes(struct ompi_comm *comm)
{
    unsigned count = 1;
    while (count < (unsigned)comm->peer_count && count < MOST_ROUTES)
        count *= 2;
    comm->endpoint.routes = calloc(count, sizeof *comm->endpoint.routes);
    comm->endpoint.route_mask = count - 1;
    return comm->endpoint.routes ? OPAL_OK : opal_fail_memory();
}

int ompi_comm_peer(struct ompi_comm *comm, int rank, struct ompi_peer **peer)
{
    if ((*peer = ompi_comm_cached_peer(comm, rank)))
        return OPAL_OK;
    int status = comm->endpoint.routes ? OPAL_OK : make_routes(comm);
    if (!status)
        status = ompi_peer_get(ompi_group_name(comm->peer_group, rank), peer);
    if (!status)
        comm->endpoint.routes[rank & comm->endpoint.route_mask] = (struct ompi_route){rank, *peer};
    return status;
}

/* Ranks that only meet in collectives are not connected, and on a small node it pays to do that. */
const struct ompi_presence *ompi_await_presence(const struct ompi_await *await)
{
    enum { SMALL_NODE = 16 };
    struct ompi_comm *comm = (struct ompi_comm *)await->comm;
    if (await->peer < 0)
        return NULL;
    struct ompi_peer *peer = ompi_comm_cached_peer(comm, await->peer);
    if (!peer && (ompi_rte.local_size > SMALL_NODE || !await->by_all ||
                  !ompi_rte_is_local(ompi_group_name(comm->peer_group, await->peer)) ||
                  ompi_comm_peer(comm, await->peer, &peer)))
        return NULL;
    return peer->doorbell ? &peer->doorbell->presence : NULL;
}
