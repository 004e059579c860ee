/* SPDX-License-Identifier: BSD-3-Clause */
/* Broadcast, gather and scatter. Trees number their nodes from the root. */
#include "ompi/mca/coll/tuned/tuned.h"

/* A node of a binomial tree. Its parent is at position - span, and it has a child at position + d
 * for each power of two d below count.
 */
struct binomial {
    int position;
    int span;  /* a power of two */
    int count; /* of nodes in its subtree, which follow it */
};

static struct binomial binomial_of(const struct ompi_coll_call *call)
{
    struct binomial node = {ompi_tuned_shift(call, call->team->rank, -call->root), 1};
    while (node.span < call->team->size && !(node.position & node.span))
        node.span *= 2;
    node.count = OPAL_MIN(node.span, call->team->size - node.position);
    return node;
}

void ompi_tuned_bcast_binomial(const struct ompi_coll_call *call)
{
    struct binomial node = binomial_of(call);
    int rank = call->team->rank;
    if (node.position) {
        ompi_coll_recv(call, ompi_tuned_shift(call, rank, -node.span), call->recv.first);
        ompi_coll_wait(call);
    }
    for (int child = node.span / 2; child; child /= 2)
        if (child < node.count)
            ompi_coll_send(call, ompi_tuned_shift(call, rank, child), call->send.first);
}

/* Segments flow down a binary tree, so no rank sends the data more than twice. */
void ompi_tuned_bcast_pipeline(const struct ompi_coll_call *call)
{
    enum { MIN_SEGMENT = 64 * 1024, MAX_SEGMENTS = 256 };
    size_t segment = OPAL_MAX(MIN_SEGMENT, call->bytes / MAX_SEGMENTS + 1);
    int position = ompi_tuned_shift(call, call->team->rank, -call->root);
    int last_child = OPAL_MIN(2 * position + 2, call->team->size - 1);
    for (size_t start = 0; start < call->bytes; start += segment) {
        struct ompi_cursor data =
            ompi_coll_slice(call->recv.first, start, OPAL_MIN(segment, call->bytes - start));
        if (position)
            ompi_coll_recv(call, ompi_tuned_shift(call, call->root, (position - 1) / 2), data);
        ompi_coll_wait(call);
        for (int child = 2 * position + 1; child <= last_child; child++)
            ompi_coll_send(call, ompi_tuned_shift(call, call->root, child), data);
    }
}

/* The part of a node's blocks that belongs to the subtree of a child. */
static struct ompi_cursor subtree(const struct ompi_coll_call *call, struct binomial node,
                                  const char *blocks, int child)
{
    return ompi_cursor_of_bytes(blocks + (size_t)child * call->bytes,
                                (size_t)OPAL_MIN(child, node.count - child) * call->bytes);
}

void ompi_tuned_gather_binomial(const struct ompi_coll_call *call)
{
    struct binomial node = binomial_of(call);
    int rank = call->team->rank;
    size_t size = (size_t)node.count * call->bytes;
    char *blocks = ompi_coll_scratch(call, size);
    call->schedule->exact = true; /* or a short block would shift the rest */
    for (int child = 1; child < node.count; child *= 2)
        ompi_coll_recv(call, ompi_tuned_shift(call, rank, child),
                       subtree(call, node, blocks, child));
    ompi_coll_copy(call, ompi_cursor_of_bytes(blocks, call->bytes), call->send.first);
    ompi_coll_wait(call);
    if (node.position)
        ompi_tuned_send(call, ompi_tuned_shift(call, rank, -node.span), blocks, size);
    else
        ompi_coll_unpack_run(call, &call->recv, rank, node.count, blocks);
}

void ompi_tuned_scatter_binomial(const struct ompi_coll_call *call)
{
    struct binomial node = binomial_of(call);
    int rank = call->team->rank;
    size_t size = (size_t)node.count * call->bytes;
    char *blocks = ompi_coll_scratch(call, size);
    call->schedule->exact = true;
    if (node.position)
        ompi_tuned_recv(call, ompi_tuned_shift(call, rank, -node.span), blocks, size);
    else
        ompi_coll_pack_run(call, &call->send, rank, node.count, blocks);
    ompi_coll_wait(call);
    for (int child = node.span / 2; child; child /= 2)
        if (child < node.count)
            ompi_coll_send(call, ompi_tuned_shift(call, rank, child),
                           subtree(call, node, blocks, child));
    ompi_coll_copy(call, call->recv.first,
                   node.position ? ompi_cursor_of_bytes(blocks, call->bytes)
                                 : ompi_coll_block(&call->send, rank));
}
