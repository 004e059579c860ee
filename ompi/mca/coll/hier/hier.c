/* SPDX-License-Identifier: BSD-3-Clause */
/* coll/hier: on a communicator that spans nodes, each node works on its own and only its lowest
 * rank, the leader, uses the network. Other components plan the parts.
 */
#include "ompi/mca/coll/base/component.h"

#include <stdlib.h>

struct layout {
    struct ompi_coll_team node, leaders; /* a rank's place among the leaders is its node's number */
    bool in_order;                       /* each node has consecutive ranks */
    int *by_node;                        /* all ranks, node after node */
    int *starts;                         /* of each node in by_node, and its end */
    int *node_of;                        /* by rank */
    int storage[];
};

/* Kept with a communicator that gains nothing from leaders. */
static char flat;

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Fill keys with each rank's leader and the rank itself, in sorted order. Returns the number of
 * nodes, or 0 if that is not known.
 */
static int sort_by_leader(const struct ompi_comm *comm, uint64_t *keys)
{
    for (int rank = 0; rank < comm->size; rank++) {
        int64_t node = ompi_coll_node_of(comm, rank);
        if (node < 0)
            return 0;
        keys[rank] = (uint64_t)node << 32 | (uint32_t)rank;
    }
    qsort(keys, (size_t)comm->size, sizeof *keys, compare_keys);

    int nodes = 0;
    uint64_t leader_key = 0;
    for (int i = 0; i < comm->size; i++) {
        if (i == 0 || keys[i] >> 32 != leader_key >> 32) {
            leader_key = keys[i];
            nodes++;
        }
        keys[i] = leader_key << 32 | (uint32_t)keys[i];
    }
    qsort(keys, (size_t)comm->size, sizeof *keys, compare_keys);
    return nodes;
}

static int rank_in_node(const struct layout *layout, int rank)
{
    int position = 0;
    while (layout->by_node[layout->starts[layout->node_of[rank]] + position] != rank)
        position++;
    return position;
}

static struct layout *layout_create(struct ompi_comm *comm, const uint64_t *keys, int nodes)
{
    size_t ints = 2 * (size_t)comm->size + 2 * (size_t)nodes + 1;
    struct layout *layout = malloc(sizeof *layout + ints * sizeof(int));
    if (!layout)
        return NULL;
    layout->in_order = true;
    layout->by_node = layout->storage;
    layout->node_of = layout->by_node + comm->size;
    layout->starts = layout->node_of + comm->size;
    int *leaders = layout->starts + nodes + 1;

    for (int i = 0, node = -1; i < comm->size; i++) {
        int rank = (int)(uint32_t)keys[i];
        if (rank == (int)(keys[i] >> 32)) {
            leaders[++node] = rank;
            layout->starts[node] = i;
        }
        layout->by_node[i] = rank;
        layout->node_of[rank] = node;
        layout->in_order &= rank == i;
    }
    layout->starts[nodes] = comm->size;

    int own = layout->node_of[comm->rank];
    const int *start = &layout->starts[own];
    layout->leaders = (struct ompi_coll_team){comm, leaders, nodes, own};
    layout->node = (struct ompi_coll_team){comm, layout->by_node + start[0], start[1] - start[0],
                                           rank_in_node(layout, comm->rank), .one_node = true};
    return layout;
}

/* What to keep with the communicator, or NULL when memory has run out. */
static void *survey(struct ompi_comm *comm)
{
    uint64_t *keys = calloc((size_t)comm->size, sizeof *keys);
    if (!keys)
        return NULL;
    int nodes = sort_by_leader(comm, keys);
    void *kept = nodes > 1 && nodes < comm->size ? (void *)layout_create(comm, keys, nodes) : &flat;
    free(keys);
    return kept;
}

static bool serves(const struct ompi_coll_call *call, void **kept)
{
    if (call->team->members)
        return false;
    if (!*kept && !(*kept = survey(call->team->comm)))
        ompi_coll_fail(call->schedule, opal_fail_memory());
    if (!*kept || *kept == &flat)
        return false;
    const struct layout *layout = *kept;
    const struct ompi_op *op = call->schedule->reducer.op;
    return layout->in_order || !op || op->commutative;
}

static void release(void *kept)
{
    struct layout *layout = kept;
    if (kept == &flat)
        return;
    ompi_coll_team_clear(&layout->node);
    ompi_coll_team_clear(&layout->leaders);
    free(layout);
}

static bool is_leader(const struct layout *layout)
{
    return layout->node.rank == 0;
}

static void plan_barrier(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    ompi_coll_plan_barrier(call, &layout->node);
    if (is_leader(layout))
        ompi_coll_plan_barrier(call, &layout->leaders);
    ompi_coll_plan_barrier(call, &layout->node);
}

static void plan_bcast(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    int source = layout->node_of[call->root];
    bool at_source = layout->leaders.rank == source;
    bool leader_lacks = at_source && layout->leaders.members[source] != call->root;
    if (leader_lacks)
        ompi_coll_plan_bcast(call, &layout->node, rank_in_node(layout, call->root),
                             call->recv.first);
    if (is_leader(layout))
        ompi_coll_plan_bcast(call, &layout->leaders, source, call->recv.first);
    if (!leader_lacks)
        ompi_coll_plan_bcast(call, &layout->node, 0, call->recv.first);
}

/* Between a root and its leader, which may be one rank. */
static void hand_on(const struct ompi_coll_call *call, int from, int to, struct ompi_cursor data)
{
    if (from != to && call->team->rank == from)
        ompi_coll_send(call, to, data);
    else if (from != to && call->team->rank == to)
        ompi_coll_recv(call, from, data);
    ompi_coll_wait(call);
}

static void plan_reduce(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    int rank = call->team->rank, target = layout->node_of[call->root];
    char *sum = ompi_coll_output(call);
    if (is_leader(layout) && rank != call->root)
        sum = ompi_coll_scratch(call, call->bytes);

    ompi_coll_plan_reduce(call, &layout->node, 0, ompi_coll_input(call), sum, call->bytes);
    if (is_leader(layout))
        ompi_coll_plan_reduce(call, &layout->leaders, target, sum, sum, call->bytes);
    hand_on(call, layout->leaders.members[target], call->root,
            ompi_cursor_of_bytes(sum, call->bytes));
}

static void plan_allreduce(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    ompi_coll_plan_reduce(call, &layout->node, 0, ompi_coll_input(call), ompi_coll_output(call),
                          call->bytes);
    if (is_leader(layout)) {
        struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_ALLREDUCE, &layout->leaders, 0);
        part.bytes = call->bytes;
        part.send = part.recv = call->recv;
        part.in_place = true;
        ompi_coll_plan(&part);
    }
    ompi_coll_plan_bcast(call, &layout->node, 0, call->recv.first);
}

/* Leaders exchange their nodes' blocks, which lie side by side in blocks[]. */
static void allgather_nodes(const struct ompi_coll_call *call, struct layout *layout,
                            const struct ompi_cursor *blocks)
{
    struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_ALLGATHER, &layout->leaders, 0);
    struct ompi_cursor *nodes =
        ompi_coll_scratch(call, (size_t)layout->leaders.size * sizeof *nodes);
    if (!nodes)
        return;
    for (int node = 0; node < layout->leaders.size; node++) {
        const struct ompi_cursor *last = &blocks[layout->starts[node + 1] - 1];
        char *first = blocks[layout->starts[node]].base;
        nodes[node] = ompi_cursor_of_bytes(first, (size_t)(last->base - first) + last->size);
        part.bytes = OPAL_MAX(part.bytes, nodes[node].size);
    }
    part.send.first = nodes[layout->leaders.rank];
    part.recv.blocks = nodes;
    part.in_place = true;
    ompi_coll_plan(&part);
}

static void plan_allgather(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    int size = call->team->size;
    size_t total = ompi_coll_run_size(call, &call->recv, 0, size);
    char *packed = ompi_coll_scratch(call, total), *next = packed;
    struct ompi_cursor *blocks = ompi_coll_scratch(call, (size_t)size * sizeof *blocks);
    if (!blocks)
        return;
    for (int i = 0; i < size; next += blocks[i++].size)
        blocks[i] =
            ompi_cursor_of_bytes(next, ompi_coll_block_size(&call->recv, layout->by_node[i]));

    struct ompi_coll_call gather = ompi_coll_part(call, OMPI_COLL_GATHERV, &layout->node, 0);
    gather.bytes = OMPI_COLL_UNKNOWN_BYTES;
    gather.send = call->send;
    gather.recv.blocks = &blocks[layout->starts[layout->leaders.rank]];
    ompi_coll_plan(&gather);
    if (is_leader(layout))
        allgather_nodes(call, layout, blocks);
    ompi_coll_plan_bcast(call, &layout->node, 0, ompi_cursor_of_bytes(packed, total));
    for (int i = 0; i < size; i++)
        ompi_coll_copy(call, ompi_coll_block(&call->recv, layout->by_node[i]), blocks[i]);
}

/* Short blocks of one size travel together. They are packed in the order of by_node. */

static void pack_by_node(const struct ompi_coll_call *call, const struct layout *layout,
                         const char *packed)
{
    for (int i = 0; i < call->team->size; i++, packed += call->bytes)
        ompi_coll_copy(call, ompi_cursor_of_bytes(packed, call->bytes),
                       ompi_coll_block(&call->send, layout->by_node[i]));
}

static void unpack_by_node(const struct ompi_coll_call *call, const struct layout *layout,
                           const char *packed)
{
    for (int i = 0; i < call->team->size; i++, packed += call->bytes)
        ompi_coll_copy(call, ompi_coll_block(&call->recv, layout->by_node[i]),
                       ompi_cursor_of_bytes(packed, call->bytes));
}

/* A block for each node, with size bytes for each of its ranks. */
static struct ompi_coll_side node_blocks(const struct ompi_coll_call *call,
                                         const struct layout *layout, const char *packed,
                                         size_t size)
{
    struct ompi_cursor *blocks =
        ompi_coll_scratch(call, (size_t)layout->leaders.size * sizeof *blocks);
    for (int node = 0; blocks && node < layout->leaders.size; node++) {
        size_t first = (size_t)layout->starts[node], end = (size_t)layout->starts[node + 1];
        blocks[node] = ompi_cursor_of_bytes(packed + first * size, (end - first) * size);
    }
    return (struct ompi_coll_side){.blocks = blocks};
}

/* A gather or scatter as a part of the call. each has the blocks at its root. */
static void plan_rooted_part(const struct ompi_coll_call *call, enum ompi_coll_kind kind,
                             struct ompi_coll_team *team, int root, struct ompi_coll_side each,
                             struct ompi_cursor own)
{
    struct ompi_coll_call part = ompi_coll_part(call, kind, team, root);
    bool gathers = kind == OMPI_COLL_GATHER || kind == OMPI_COLL_GATHERV;
    part.bytes = each.blocks ? OMPI_COLL_UNKNOWN_BYTES : each.stride;
    *(gathers ? &part.recv : &part.send) = each;
    (gathers ? &part.send : &part.recv)->first = own;
    ompi_coll_plan(&part);
}

static void plan_gather(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    size_t total = (size_t)call->team->size * call->bytes;
    char *packed = ompi_coll_scratch(call, total);
    struct ompi_coll_side nodes = node_blocks(call, layout, packed, call->bytes);
    struct ompi_cursor ours = ompi_coll_block(&nodes, layout->leaders.rank);
    int target = layout->node_of[call->root];
    call->schedule->exact = true; /* or a short block would shift the rest */

    plan_rooted_part(call, OMPI_COLL_GATHER, &layout->node, 0,
                     ompi_coll_even_blocks(ours.base, call->bytes), call->send.first);
    if (is_leader(layout))
        plan_rooted_part(call, OMPI_COLL_GATHERV, &layout->leaders, target, nodes, ours);
    hand_on(call, layout->leaders.members[target], call->root, ompi_cursor_of_bytes(packed, total));
    if (call->team->rank == call->root)
        unpack_by_node(call, layout, packed);
}

static void plan_scatter(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    size_t total = (size_t)call->team->size * call->bytes;
    char *packed = ompi_coll_scratch(call, total);
    struct ompi_coll_side nodes = node_blocks(call, layout, packed, call->bytes);
    struct ompi_cursor ours = ompi_coll_block(&nodes, layout->leaders.rank);
    int source = layout->node_of[call->root];
    call->schedule->exact = true;

    if (call->team->rank == call->root)
        pack_by_node(call, layout, packed);
    hand_on(call, call->root, layout->leaders.members[source], ompi_cursor_of_bytes(packed, total));
    if (is_leader(layout))
        plan_rooted_part(call, OMPI_COLL_SCATTERV, &layout->leaders, source, nodes, ours);
    plan_rooted_part(call, OMPI_COLL_SCATTER, &layout->node, 0,
                     ompi_coll_even_blocks(ours.base, call->bytes), call->recv.first);
}

/* Turn the rows that the ranks of this node send into those that they receive. */
static void exchange_rows(const struct ompi_coll_call *call, struct layout *layout, char *rows)
{
    size_t bytes = call->bytes, ranks = (size_t)call->team->size, local = (size_t)layout->node.size;
    char *outgoing = ompi_coll_scratch(call, 2 * local * ranks * bytes);
    char *incoming = outgoing + local * ranks * bytes;
    for (size_t to = 0; to < ranks; to++)
        for (size_t from = 0; from < local; from++)
            ompi_coll_copy(call,
                           ompi_cursor_of_bytes(outgoing + (to * local + from) * bytes, bytes),
                           ompi_cursor_of_bytes(rows + (from * ranks + to) * bytes, bytes));

    struct ompi_coll_call part = ompi_coll_part(call, OMPI_COLL_ALLTOALLV, &layout->leaders, 0);
    part.bytes = OMPI_COLL_UNKNOWN_BYTES;
    part.send = node_blocks(call, layout, outgoing, local * bytes);
    part.recv = node_blocks(call, layout, incoming, local * bytes);
    ompi_coll_plan(&part);

    for (int node = 0; node < layout->leaders.size; node++) {
        size_t first = (size_t)layout->starts[node];
        size_t run = ((size_t)layout->starts[node + 1] - first) * bytes;
        for (size_t to = 0; to < local; to++, incoming += run)
            ompi_coll_copy(call, ompi_cursor_of_bytes(rows + (to * ranks + first) * bytes, run),
                           ompi_cursor_of_bytes(incoming, run));
    }
}

static void plan_alltoall(const struct ompi_coll_call *call)
{
    struct layout *layout = ompi_coll_kept(call);
    size_t row = (size_t)call->team->size * call->bytes;
    char *rows = ompi_coll_scratch(call, is_leader(layout) ? (size_t)layout->node.size * row : row);
    struct ompi_coll_side each = ompi_coll_even_blocks(rows, row);
    call->schedule->exact = true;

    pack_by_node(call, layout, rows);
    plan_rooted_part(call, OMPI_COLL_GATHER, &layout->node, 0, each, each.first);
    if (is_leader(layout))
        exchange_rows(call, layout, rows);
    plan_rooted_part(call, OMPI_COLL_SCATTER, &layout->node, 0, each, each.first);
    unpack_by_node(call, layout, rows);
}

static const struct ompi_coll_rule barrier_rules[] = {{"leaders", plan_barrier}, {0}};
static const struct ompi_coll_rule bcast_rules[] = {{"leaders", plan_bcast}, {0}};
static const struct ompi_coll_rule reduce_rules[] = {{"leaders", plan_reduce}, {0}};
static const struct ompi_coll_rule allreduce_rules[] = {{"leaders", plan_allreduce}, {0}};

/* It needs a copy of the whole result. */
static const struct ompi_coll_rule allgather_rules[] = {
    {"leaders", plan_allgather, .max_bytes = 64 << 10},
    {0},
};

/* These trade messages for copies at the leaders. Among many ranks, trees do that better. */
static const struct ompi_coll_rule gather_rules[] = {
    {"leaders", plan_gather, .max_ranks = 256, .max_bytes = 1 << 10},
    {0},
};

static const struct ompi_coll_rule scatter_rules[] = {
    {"leaders", plan_scatter, .max_ranks = 256, .max_bytes = 1 << 10},
    {0},
};

static const struct ompi_coll_rule alltoall_rules[] = {
    {"leaders", plan_alltoall, .max_ranks = 64, .max_bytes = 1 << 10},
    {0},
};

const struct ompi_coll_component mca_coll_hier_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_COLL_VERSION,
             .name = "hier",
             .priority = 70,
             .help = "Through a leader on each node, for communicators that span nodes",
             .triggers = "several_nodes"},
    .needs = OMPI_COLL_SEVERAL_NODES,
    .rules =
        {
            [OMPI_COLL_BARRIER] = barrier_rules,
            [OMPI_COLL_BCAST] = bcast_rules,
            [OMPI_COLL_GATHER] = gather_rules,
            [OMPI_COLL_SCATTER] = scatter_rules,
            [OMPI_COLL_ALLGATHER] = allgather_rules,
            [OMPI_COLL_ALLTOALL] = alltoall_rules,
            [OMPI_COLL_REDUCE] = reduce_rules,
            [OMPI_COLL_ALLREDUCE] = allreduce_rules,
        },
    .serves = serves,
    .release = release,
};
