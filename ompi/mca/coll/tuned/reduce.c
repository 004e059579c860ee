/* SPDX-License-Identifier: BSD-3-Clause */
/* Reductions. All of them follow the tree of ompi_coll_middle(), so they keep the order of ranks
 * and give the same bits.
 */
#include "ompi/mca/coll/tuned/tuned.h"

/* Combine what this rank has with what another has, in the order of their ranks. */
static void combine_with(const struct ompi_coll_call *call, int peer, const void *own,
                         const void *theirs, void *out, size_t size)
{
    bool lower = peer < call->team->rank;
    ompi_coll_combine(call, lower ? theirs : own, lower ? own : theirs, out, size);
}

/* Direct algorithms: one rank receives all operands */

struct operands {
    const char *own;
    char *slots; /* one for each rank */
    size_t size;
};

/* Combine the operands of the ranks from first up to end, and return where the result is. */
static const char *fold(const struct ompi_coll_call *call, const struct operands *operands,
                        int first, int end, char *out)
{
    char *slot = operands->slots + (size_t)first * operands->size;
    if (end - first == 1)
        return first == call->team->rank ? operands->own : slot;
    int middle = ompi_coll_middle(first, end);
    const char *lower = fold(call, operands, first, middle, slot);
    const char *upper = fold(call, operands, middle, end, slot + (middle - first) * operands->size);
    ompi_coll_combine(call, lower, upper, out, operands->size);
    return out;
}

static void receive_and_fold(const struct ompi_coll_call *call)
{
    int rank = call->team->rank, size = call->team->size;
    struct ompi_cursor own = ompi_coll_block(&call->send, rank);
    struct operands operands = {ompi_cursor_run(&own), .size = ompi_cursor_left(&own)};
    if (!operands.size)
        return;
    operands.slots = ompi_coll_scratch(call, (size_t)size * operands.size);
    for (int distance = 1; distance < size; distance++) {
        int peer = ompi_tuned_shift(call, rank, -distance);
        ompi_tuned_recv(call, peer, operands.slots + (size_t)peer * operands.size, operands.size);
    }
    ompi_coll_wait(call);
    fold(call, &operands, 0, size, ompi_coll_output(call));
}

void ompi_tuned_reduce_direct(const struct ompi_coll_call *call)
{
    if (call->team->rank == call->root)
        receive_and_fold(call);
    else
        ompi_coll_send(call, call->root, call->send.first);
}

/* It serves reduce-scatter too, where each rank is sent a different block. */
void ompi_tuned_allreduce_direct(const struct ompi_coll_call *call)
{
    for (int distance = 1; distance < call->team->size; distance++) {
        int peer = ompi_tuned_shift(call, call->team->rank, distance);
        if (ompi_coll_block_size(&call->send, peer))
            ompi_coll_send(call, peer, ompi_coll_block(&call->send, peer));
    }
    receive_and_fold(call);
}

/* Trees */

/* The rank that ends up with the result for a range of ranks. */
static int holder(const struct ompi_coll_call *call, int first, int end)
{
    return call->root >= first && call->root < end ? call->root : first;
}

/* What a rank has reduced so far, and the memory to go on with. */
struct partial {
    const char *value; /* its input, or work */
    char *work;        /* the output, where the rank has one */
    char *incoming;
};

static struct partial partial_of(const struct ompi_coll_call *call)
{
    bool has_output = call->kind == OMPI_COLL_ALLREDUCE || call->team->rank == call->root;
    return (struct partial){ompi_coll_input(call), has_output ? ompi_coll_output(call) : NULL};
}

/* Receive a peer's part of the vector, and combine it with this rank's. */
static void absorb(const struct ompi_coll_call *call, struct partial *partial, int peer,
                   size_t start, size_t size)
{
    if (!partial->work)
        partial->work = ompi_coll_scratch(call, call->bytes);
    char *theirs = partial->work + start;
    if (partial->value == partial->work) {
        if (!partial->incoming) /* no later part is larger */
            partial->incoming = ompi_coll_scratch(call, size);
        theirs = partial->incoming;
    }
    ompi_tuned_recv(call, peer, theirs, size);
    ompi_coll_wait(call);
    combine_with(call, peer, partial->value + start, theirs, partial->work + start, size);
    partial->value = partial->work;
}

/* Reduce a range that this rank is in to the range's holder. */
static void reduce_range(const struct ompi_coll_call *call, struct partial *partial, int first,
                         int end)
{
    if (end - first == 1)
        return;
    int rank = call->team->rank, middle = ompi_coll_middle(first, end);
    int lower = holder(call, first, middle), upper = holder(call, middle, end);
    if (rank < middle)
        reduce_range(call, partial, first, middle);
    else
        reduce_range(call, partial, middle, end);

    if (rank == holder(call, first, end))
        absorb(call, partial, rank == lower ? upper : lower, 0, call->bytes);
    else if (rank == lower || rank == upper)
        ompi_tuned_send(call, holder(call, first, end), partial->value, call->bytes);
}

void ompi_tuned_reduce_binomial(const struct ompi_coll_call *call)
{
    struct partial partial = partial_of(call);
    reduce_range(call, &partial, 0, call->team->size);
}

void ompi_tuned_reduce_scatter_tree(const struct ompi_coll_call *call)
{
    size_t size = ompi_coll_run_size(call, &call->send, 0, call->team->size);
    char *results = call->team->rank ? NULL : ompi_coll_scratch(call, size);
    ompi_coll_plan_reduce(call, call->team, 0, ompi_coll_input(call), results, size);
    ompi_coll_plan_handout(call, results);
}

/* Hypercubes. The deepest full level of the tree has a power of two of corners, each of one rank or
 * two. A pair is first reduced to its holder, which then acts for the corner.
 */

struct corner {
    int index, count; /* among all corners */
    int first, end;   /* its ranks */
};

/* The corner with a rank, or else with an index. */
static struct corner find_corner(const struct ompi_coll_call *call, int rank, int index)
{
    int size = call->team->size;
    struct corner corner = {.count = 1 << (31 - __builtin_clz((unsigned)size)), .end = size};
    for (int bit = corner.count / 2; bit; bit /= 2) {
        int middle = ompi_coll_middle(corner.first, corner.end);
        if (rank >= middle || index & bit) {
            corner.index |= bit;
            corner.first = middle;
        } else {
            corner.end = middle;
        }
    }
    return corner;
}

static int partner(const struct ompi_coll_call *call, struct corner own, int bit)
{
    struct corner other = find_corner(call, 0, own.index ^ bit);
    return holder(call, other.first, other.end);
}

/* Reduce this rank's corner, and let its holder do the rest. An allreduce then serves the pair. */
static void on_hypercube(const struct ompi_coll_call *call,
                         void (*among_holders)(const struct ompi_coll_call *call, struct corner own,
                                               struct partial *partial))
{
    int rank = call->team->rank;
    struct corner own = find_corner(call, rank, 0);
    struct partial partial = partial_of(call);
    reduce_range(call, &partial, own.first, own.end);
    if (rank == holder(call, own.first, own.end))
        among_holders(call, own, &partial);
    if (call->kind != OMPI_COLL_ALLREDUCE || own.end - own.first == 1)
        return;
    ompi_coll_wait(call);
    if (rank == own.first)
        ompi_coll_send(call, rank + 1, call->recv.first);
    else
        ompi_coll_recv(call, own.first, call->recv.first);
}

static void double_up(const struct ompi_coll_call *call, struct corner own, struct partial *partial)
{
    for (int bit = 1; bit < own.count; bit *= 2) {
        int peer = partner(call, own, bit);
        ompi_tuned_send(call, peer, partial->value, call->bytes);
        absorb(call, partial, peer, 0, call->bytes);
    }
}

void ompi_tuned_allreduce_doubling(const struct ompi_coll_call *call)
{
    on_hypercube(call, double_up);
}

struct part {
    size_t start, size;
};

/* The lower or upper half of a part, in whole units. */
static struct part half_of(const struct ompi_coll_call *call, struct part part, bool upper)
{
    size_t unit = call->schedule->reducer.unit, lower = part.size / unit / 2 * unit;
    return upper ? (struct part){part.start + lower, part.size - lower}
                 : (struct part){part.start, lower};
}

/* Partners share a part, and each takes on half of it. On the way back they join the results, and
 * in a reduce only the one nearer to the root, as corner target, goes on. Returns whether this
 * rank then has the whole part.
 */
static bool halve(const struct ompi_coll_call *call, struct corner own, struct partial *partial,
                  int bit, struct part part, int target)
{
    if (bit == own.count)
        return true;
    int peer = partner(call, own, bit);
    struct part kept = half_of(call, part, own.index & bit);
    struct part given = half_of(call, part, !(own.index & bit));
    ompi_tuned_send(call, peer, partial->value + given.start, given.size);
    absorb(call, partial, peer, kept.start, kept.size);
    if (!halve(call, own, partial, 2 * bit, kept, target))
        return false;

    bool to_all = call->kind == OMPI_COLL_ALLREDUCE, nearer = !((own.index ^ target) & bit);
    if (to_all || !nearer)
        ompi_tuned_send(call, peer, partial->work + kept.start, kept.size);
    if (to_all || nearer)
        ompi_tuned_recv(call, peer, partial->work + given.start, given.size);
    ompi_coll_wait(call);
    return to_all || nearer;
}

static void halve_and_join(const struct ompi_coll_call *call, struct corner own,
                           struct partial *partial)
{
    halve(call, own, partial, 1, (struct part){0, call->bytes},
          find_corner(call, call->root, 0).index);
}

void ompi_tuned_halving(const struct ompi_coll_call *call)
{
    on_hypercube(call, halve_and_join);
}

/* Scans. In each round a rank learns the total of the aligned block of ranks beside its own, and
 * adds it to its result if those ranks come first.
 */
void ompi_tuned_scan_doubling(const struct ompi_coll_call *call)
{
    int rank = call->team->rank, size = call->team->size;
    const char *total = ompi_coll_input(call);
    const char *result = call->kind == OMPI_COLL_SCAN ? total : NULL;
    char *theirs = ompi_coll_scratch(call, 2 * call->bytes), *work = theirs + call->bytes;
    for (int bit = 1; bit < size; bit *= 2) {
        int peer = rank ^ bit;
        if (peer >= size)
            continue;
        bool needs_total = (rank | (2 * bit - 1)) < size - 1; /* higher blocks will ask for it */
        if (peer > rank || needs_total)
            ompi_tuned_send(call, peer, total, call->bytes);
        if (peer < rank || needs_total)
            ompi_tuned_recv(call, peer, theirs, call->bytes);
        ompi_coll_wait(call);
        if (needs_total) {
            combine_with(call, peer, total, theirs, work, call->bytes);
            total = work;
        }
        if (peer > rank)
            continue;
        if (result)
            ompi_coll_combine(call, theirs, result, ompi_coll_output(call), call->bytes);
        else
            ompi_coll_copy(call, call->recv.first, ompi_cursor_of_bytes(theirs, call->bytes));
        result = ompi_coll_output(call);
    }
    if (rank == 0 && result)
        ompi_coll_copy(call, call->recv.first, call->send.first);
}
