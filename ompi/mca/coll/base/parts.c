/* SPDX-License-Identifier: BSD-3-Clause */
/* Pieces that the algorithms of several components are made of. */
#include "ompi/mca/coll/base/component.h"

/* How many peers a direct algorithm has messages under way with. */
enum { WINDOW = 64 };

void ompi_coll_plan_barrier(const struct ompi_coll_call *call, struct ompi_coll_team *team)
{
    struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_BARRIER, team, 0);
    ompi_coll_plan(&part);
}

void ompi_coll_plan_bcast(const struct ompi_coll_call *call, struct ompi_coll_team *team, int root,
                          struct ompi_cursor data)
{
    struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_BCAST, team, root);
    part.bytes = ompi_cursor_left(&data);
    part.send.first = part.recv.first = data;
    ompi_coll_plan(&part);
}

void ompi_coll_plan_reduce(const struct ompi_coll_call *call, struct ompi_coll_team *team, int root,
                           const void *input, void *output, size_t size)
{
    struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_REDUCE, team, root);
    part.bytes = size;
    part.send = ompi_coll_one_block(input, size);
    part.recv = ompi_coll_one_block(output, size);
    ompi_coll_plan(&part);
}

void ompi_coll_reduce_then_bcast(const struct ompi_coll_call *call)
{
    ompi_coll_plan_reduce(call, call->team, 0, ompi_coll_input(call), ompi_coll_output(call),
                          call->bytes);
    ompi_coll_plan_bcast(call, call->team, 0, call->recv.first);
}

void ompi_coll_plan_handout(const struct ompi_coll_call *call, const char *results)
{
    struct ompi_coll_team *team = call->team;
    bool even = !call->send.blocks;
    struct ompi_coll_call part =
        ompi_coll_part(call, even ? OMPI_COLL_SCATTER : OMPI_COLL_SCATTERV, team, 0);
    part.bytes = even ? ompi_cursor_left(&call->recv.first) : OMPI_COLL_UNKNOWN_BYTES;
    part.recv = call->recv;
    if (even) {
        part.send = ompi_coll_even_blocks(results, part.bytes);
    } else if (team->rank == 0) {
        struct ompi_cursor *blocks = ompi_coll_scratch(call, (size_t)team->size * sizeof *blocks);
        for (int rank = 0; blocks && rank < team->size; rank++) {
            blocks[rank] = ompi_cursor_of_bytes(results, ompi_coll_block_size(&call->send, rank));
            results += blocks[rank].size;
        }
        part.send.blocks = blocks;
    }
    ompi_coll_plan(&part);
}

/* Direct algorithms. Both sides of an empty block know that it is, so it needs no message. */

static void send_block(const struct ompi_coll_call *call, int to)
{
    if (ompi_coll_block_size(&call->send, to))
        ompi_coll_send(call, to, ompi_coll_block(&call->send, to));
}

static void recv_block(const struct ompi_coll_call *call, int from)
{
    if (ompi_coll_block_size(&call->recv, from))
        ompi_coll_recv(call, from, ompi_coll_block(&call->recv, from));
}

static void copy_own_block(const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    if (!ompi_comm_is_inter(call->team->comm))
        ompi_coll_copy(call, ompi_coll_block(&call->recv, rank),
                       ompi_coll_block(&call->send, rank));
}

static int peer_count(const struct ompi_coll_call *call)
{
    const struct ompi_comm *comm = call->team->comm;
    return ompi_comm_is_inter(comm) ? comm->peer_count : call->team->size;
}

static void plan_rooted(const struct ompi_coll_call *call,
                        void (*at_root)(const struct ompi_coll_call *call, int peer),
                        void (*elsewhere)(const struct ompi_coll_call *call, int root))
{
    int own = ompi_comm_is_inter(call->team->comm) ? MPI_ROOT : call->team->rank;
    if (call->root != own) {
        elsewhere(call, call->root);
        return;
    }
    for (int peer = 0; peer < peer_count(call); peer++) {
        if (peer != own)
            at_root(call, peer);
        if (peer % WINDOW == WINDOW - 1)
            ompi_coll_wait(call);
    }
    copy_own_block(call);
}

void ompi_coll_direct_gather(const struct ompi_coll_call *call)
{
    plan_rooted(call, recv_block, send_block);
}

static void invite_block(const struct ompi_coll_call *call, int from)
{
    ompi_coll_send(call, from, ompi_cursor_of_bytes(NULL, 0));
    recv_block(call, from);
}

static void send_once_invited(const struct ompi_coll_call *call, int root)
{
    ompi_coll_recv(call, root, ompi_cursor_of_bytes(NULL, 0));
    ompi_coll_wait(call);
    send_block(call, root);
}

void ompi_coll_invited_gather(const struct ompi_coll_call *call)
{
    plan_rooted(call, invite_block, send_once_invited);
}

void ompi_coll_direct_scatter(const struct ompi_coll_call *call)
{
    plan_rooted(call, send_block, recv_block);
}

/* The end of the window of shifts that begins at first. Long blocks travel few at a time, so that
 * they do not wait in buffers. Ranks need not agree on their windows.
 */
static int end_of_window(const struct ompi_coll_call *call, int first, int cycle)
{
    size_t enough = call->team->one_node ? 1024 * 1024 : 256 * 1024;
    int end = first, peers = peer_count(call);
    for (size_t bytes = 0; end < OPAL_MIN(first + WINDOW, cycle) && bytes < enough; end++) {
        int to = (call->team->rank + end) % cycle;
        bytes += to < peers ? ompi_coll_block_size(&call->send, to) : 0;
    }
    return end;
}

/* Each rank starts with its own neighbours, so that none is everybody's first. */
void ompi_coll_direct_exchange(const struct ompi_coll_call *call)
{
    int rank = call->team->rank, peers = peer_count(call);
    int cycle = OPAL_MAX(peers, call->team->size);
    int nearest = ompi_comm_is_inter(call->team->comm) ? 0 : 1;
    for (int first = nearest, end; first < cycle; first = end) {
        end = end_of_window(call, first, cycle);
        if (first != nearest)
            ompi_coll_wait(call);
        for (int shift = first; shift < end; shift++)
            if ((rank + shift) % cycle < peers)
                send_block(call, (rank + shift) % cycle);
        for (int shift = first; shift < end; shift++)
            if ((rank - shift + cycle) % cycle < peers)
                recv_block(call, (rank - shift + cycle) % cycle);
    }
    copy_own_block(call);
}

/* Runs of blocks */

size_t ompi_coll_run_size(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                          int first, int count)
{
    if (!side->blocks)
        return (size_t)count * side->stride;
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += ompi_coll_block_size(side, (first + i) % call->team->size);
    return size;
}

static void copy_run(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                     int first, int count, const char *packed, bool pack)
{
    while (count) {
        int rank = first % call->team->size;
        int together = side->blocks ? 1 : OPAL_MIN(count, call->team->size - rank);
        size_t size = (size_t)together * ompi_coll_block_size(side, rank);
        struct ompi_cursor blocks = ompi_coll_slice(ompi_coll_block(side, rank), 0, size);
        struct ompi_cursor plain = ompi_cursor_of_bytes(packed, size);
        ompi_coll_copy(call, pack ? plain : blocks, pack ? blocks : plain);
        packed += size;
        first += together;
        count -= together;
    }
}

void ompi_coll_pack_run(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                        int first, int count, char *packed)
{
    copy_run(call, side, first, count, packed, true);
}

void ompi_coll_unpack_run(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                          int first, int count, const char *packed)
{
    copy_run(call, side, first, count, packed, false);
}
