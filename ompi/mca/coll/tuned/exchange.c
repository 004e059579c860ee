/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives in which all ranks hear from all: barrier, allgather, alltoall and their forms for
 * neighbourhoods.
 */
#include "ompi/mca/coll/tuned/tuned.h"
#include "ompi/topo/topo.h"

void ompi_tuned_barrier_direct(const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    for (int distance = 1; distance < call->team->size; distance++)
        ompi_tuned_send(call, ompi_tuned_shift(call, rank, distance), NULL, 0);
    for (int distance = 1; distance < call->team->size; distance++)
        ompi_tuned_recv(call, ompi_tuned_shift(call, rank, -distance), NULL, 0);
}

/* Rank 0 hears from all, and then lets them go. */
void ompi_tuned_barrier_star(const struct ompi_coll_call *call)
{
    if (call->team->rank) {
        ompi_tuned_send(call, 0, NULL, 0);
        ompi_tuned_recv(call, 0, NULL, 0);
        return;
    }
    for (int rank = 1; rank < call->team->size; rank++)
        ompi_tuned_recv(call, rank, NULL, 0);
    ompi_coll_wait(call);
    for (int rank = 1; rank < call->team->size; rank++)
        ompi_tuned_send(call, rank, NULL, 0);
}

void ompi_tuned_barrier_dissemination(const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    for (int distance = 1; distance < call->team->size; distance *= 2) {
        ompi_tuned_send(call, ompi_tuned_shift(call, rank, distance), NULL, 0);
        ompi_tuned_recv(call, ompi_tuned_shift(call, rank, -distance), NULL, 0);
        ompi_coll_wait(call);
    }
}

/* Each rank keeps the blocks from its own on, and doubles them in each round. */
void ompi_tuned_allgather_bruck(const struct ompi_coll_call *call)
{
    const struct ompi_coll_side *side = &call->recv;
    int rank = call->team->rank, size = call->team->size;
    char *blocks = ompi_coll_scratch(call, ompi_coll_run_size(call, side, 0, size));
    size_t held = ompi_coll_block_size(side, rank);
    ompi_coll_copy(call, ompi_cursor_of_bytes(blocks, held), call->send.first);
    for (int distance = 1; distance < size; distance *= 2) {
        int count = OPAL_MIN(distance, size - distance);
        int from = ompi_tuned_shift(call, rank, distance);
        size_t coming = ompi_coll_run_size(call, side, from, count);
        ompi_tuned_send(call, ompi_tuned_shift(call, rank, -distance), blocks,
                        ompi_coll_run_size(call, side, rank, count));
        ompi_tuned_recv(call, from, blocks + held, coming);
        ompi_coll_wait(call);
        held += coming;
    }
    ompi_coll_unpack_run(call, side, rank, size, blocks);
}

void ompi_tuned_allgather_ring(const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    ompi_coll_copy(call, ompi_coll_block(&call->recv, rank), call->send.first);
    for (int turn = 0; turn < call->team->size - 1; turn++) {
        ompi_coll_send(call, ompi_tuned_shift(call, rank, 1),
                       ompi_coll_block(&call->recv, ompi_tuned_shift(call, rank, -turn)));
        ompi_coll_recv(call, ompi_tuned_shift(call, rank, -1),
                       ompi_coll_block(&call->recv, ompi_tuned_shift(call, rank, -turn - 1)));
        ompi_coll_wait(call);
    }
}

/* Copy the blocks whose index has that bit to a message, or from it. Returns its size. */
static size_t select_blocks(const struct ompi_coll_call *call, const char *blocks, int bit,
                            const char *message, bool to_message)
{
    size_t used = 0;
    for (int first = bit; first < call->team->size; first += 2 * bit) {
        size_t size = (size_t)OPAL_MIN(bit, call->team->size - first) * call->bytes;
        struct ompi_cursor run = ompi_cursor_of_bytes(blocks + (size_t)first * call->bytes, size);
        struct ompi_cursor part = ompi_cursor_of_bytes(message + used, size);
        ompi_coll_copy(call, to_message ? part : run, to_message ? run : part);
        used += size;
    }
    return used;
}

/* A block's index is the distance that it has to go, and it covers one bit of that in each round.
 */
void ompi_tuned_alltoall_bruck(const struct ompi_coll_call *call)
{
    int rank = call->team->rank, size = call->team->size;
    size_t total = (size_t)size * call->bytes;
    char *blocks = ompi_coll_scratch(call, 2 * total);
    char *outgoing = blocks + total, *incoming = outgoing + total / 2;
    ompi_coll_pack_run(call, &call->send, rank, size, blocks);
    for (int bit = 1; bit < size; bit *= 2) {
        size_t length = select_blocks(call, blocks, bit, outgoing, true);
        ompi_tuned_send(call, ompi_tuned_shift(call, rank, bit), outgoing, length);
        ompi_tuned_recv(call, ompi_tuned_shift(call, rank, -bit), incoming, length);
        ompi_coll_wait(call);
        select_blocks(call, blocks, bit, incoming, false);
    }
    for (int distance = 0; distance < size; distance++)
        ompi_coll_copy(call, ompi_coll_block(&call->recv, ompi_tuned_shift(call, rank, -distance)),
                       ompi_cursor_of_bytes(blocks + (size_t)distance * call->bytes, call->bytes));
}

/* Pairs swap their blocks through a little memory, so that the call may be in place. All ranks take
 * the pairs in one order, so it does not matter where each of them stops to wait.
 */
void ompi_tuned_alltoall_swap(const struct ompi_coll_call *call)
{
    enum { BATCH = 1024 * 1024 };
    int rank = call->team->rank, size = call->team->size;
    size_t room = OPAL_MIN(BATCH, ompi_coll_run_size(call, &call->send, 0, size)), used = 0;
    for (int peer = 0; peer < size; peer++)
        room = OPAL_MAX(room, ompi_coll_block_size(&call->send, peer));
    char *copies = ompi_coll_scratch(call, room);

    for (int turn = 0; turn < size; turn++) {
        int peer = ompi_tuned_shift(call, turn, -rank);
        struct ompi_cursor out = ompi_coll_block(&call->send, peer);
        size_t length = ompi_cursor_left(&out);
        if (peer == rank) {
            ompi_coll_copy(call, ompi_coll_block(&call->recv, peer), out);
            continue;
        }
        if (used + length > room) {
            ompi_coll_wait(call);
            used = 0;
        }
        ompi_coll_copy(call, ompi_cursor_of_bytes(copies + used, length), out);
        ompi_tuned_send(call, peer, copies + used, length);
        ompi_coll_recv(call, peer, ompi_coll_block(&call->recv, peer));
        used += length;
    }
}

/* Two Cartesian neighbours may be one process, whose first message is then for the second block. */
void ompi_tuned_neighbours(const struct ompi_coll_call *call)
{
    const struct ompi_topo *topo = call->team->comm->topo;
    for (int i = 0; i < topo->destinations.count; i++)
        if (topo->destinations.ranks[i] != MPI_PROC_NULL)
            ompi_coll_send(call, topo->destinations.ranks[i], ompi_coll_block(&call->send, i));
    for (int i = 0; i < topo->sources.count; i++) {
        int block = topo->kind == MPI_CART ? i ^ 1 : i;
        if (topo->sources.ranks[block] != MPI_PROC_NULL)
            ompi_coll_recv(call, topo->sources.ranks[block], ompi_coll_block(&call->recv, block));
    }
}
