/* SPDX-License-Identifier: BSD-3-Clause */
/* Random collectives against a model that works out each rank's result alone. They run on
 * communicators of every size up to the world's, and on intercommunicators, several at a time.
 */
// run: ranks=1,2,7
// run: ranks=7 coll=tuned
// run: ranks=6 coll=tuned coll_base_algorithm=direct|doubling,swap
// run: ranks=7 coll=tuned coll_base_algorithm=star,binomial,bruck,tree
// run: ranks=7 coll=tuned coll_base_algorithm=dissemination,pipeline,ring,halving,invited
// run: ranks=5 coll_base_busy_after=0 coll_base_algorithm=meet|share
// run: ranks=3 coll_base_busy_after=0 coll_sm_places=0|1
#include "forms.h"

#include <stdbool.h>

enum { TRIALS = 150, TOGETHER = 3, MAX_RANKS = 64, FILLER = 0xa5 };

/* All data is pairs of numbers. Each rank may lay them out in its own way. */
struct pair {
    unsigned first, second;
};

static struct layout {
    int elements,
        span;          /* of one pair: how many of the type, and how many numbers it reaches over */
    int first, second; /* where its numbers are */
    MPI_Datatype type;
} layouts[] = {{2, 2, 0, 1, MPI_UNSIGNED}, {1, 2, 0, 1}, {1, 2, 1, 0}, {1, 5, 1, 3}};

enum { LAYOUTS = sizeof layouts / sizeof *layouts };

enum trait {
    FROM_ROOT = 1,
    TO_ROOT = 2,
    SENDS_EACH = 4, /* a block for each receiver */
    GETS_EACH = 8,
    UNEVEN = 16,
    REDUCES = 32,
};

enum kind {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    BARRIER,
    SCAN,
    EXSCAN,
    KINDS,
};

static const unsigned traits[KINDS] = {
    [BCAST] = FROM_ROOT,
    [GATHER] = TO_ROOT | GETS_EACH,
    [GATHERV] = TO_ROOT | GETS_EACH | UNEVEN,
    [SCATTER] = FROM_ROOT | SENDS_EACH,
    [SCATTERV] = FROM_ROOT | SENDS_EACH | UNEVEN,
    [ALLGATHER] = GETS_EACH,
    [ALLGATHERV] = GETS_EACH | UNEVEN,
    [ALLTOALL] = SENDS_EACH | GETS_EACH,
    [ALLTOALLV] = SENDS_EACH | GETS_EACH | UNEVEN,
    [ALLTOALLW] = SENDS_EACH | GETS_EACH | UNEVEN,
    [REDUCE] = REDUCES | TO_ROOT,
    [ALLREDUCE] = REDUCES,
    [REDUCE_SCATTER_BLOCK] = REDUCES | SENDS_EACH,
    [REDUCE_SCATTER] = REDUCES | SENDS_EACH | UNEVEN,
    [SCAN] = REDUCES,
    [EXSCAN] = REDUCES,
};

struct buffer {
    unsigned *numbers;
    size_t size; /* in bytes */
    int blocks;
    const struct layout *layouts[MAX_RANKS];
    int pairs[MAX_RANKS], starts[MAX_RANKS];
    /* The arguments that describe it. */
    int counts[MAX_RANKS], displs[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
};

struct trial {
    MPI_Comm comm;
    int inter, rank, size, peers;
    int side; /* which group of an intercommunicator this rank is in */
    enum kind kind;
    enum form form;
    MPI_Op op;
    uint64_t salt;
    int scale, root, root_side;
    bool in_place, sends, gets;
    struct buffer out, in;
    MPI_Request request;
};

static MPI_Op compose_op;

/* A pair is the function x -> first * x + second, and those do not commute. */
static struct pair compose(struct pair a, struct pair b)
{
    return (struct pair){a.first * b.first, a.second * b.first + b.second};
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    const struct layout *at = layouts;
    while (at->type != *type)
        at++;
    unsigned *a = in, *b = inout;
    for (int i = 0; i < *count; i++, a += at->span, b += at->span) {
        struct pair result = compose((struct pair){a[at->first], a[at->second]},
                                     (struct pair){b[at->first], b[at->second]});
        b[at->first] = result.first;
        b[at->second] = result.second;
    }
}

static void make_types(void)
{
    for (struct layout *layout = layouts + 1; layout < layouts + LAYOUTS; layout++) {
        MPI_Datatype pair;
        MPI_Type_create_indexed_block(2, 1, (int[]){layout->first, layout->second}, MPI_UNSIGNED,
                                      &pair);
        MPI_Type_create_resized(pair, 0, layout->span * (MPI_Aint)sizeof(unsigned), &layout->type);
        MPI_Type_commit(&layout->type);
        MPI_Type_free(&pair);
    }
    MPI_Op_create(compose_all, 0, &compose_op);
}

static bool has(const struct trial *t, enum trait trait)
{
    return traits[t->kind] & trait;
}

/* The model */

/* How many pairs go from one rank to another. */
static int pairs_between(const struct trial *t, int from, int to)
{
    if (t->inter && has(t, REDUCES) && has(t, SENDS_EACH))
        return t->scale * t->peers; /* both groups must have the same total */
    if (!has(t, UNEVEN))
        return t->scale;
    uint64_t seed =
        t->salt + (has(t, GETS_EACH) ? from * from : 0) + (has(t, SENDS_EACH) ? to * to : 0);
    return draw(&seed, 4) ? draw(&seed, t->scale + 1) : 0;
}

static struct pair sent(const struct trial *t, int side, int from, int to, int index)
{
    if (has(t, SENDS_EACH) && has(t, REDUCES) && t->inter)
        index += to * pairs_between(t, from, to); /* the groups cut one vector in different ways */
    else if (has(t, SENDS_EACH))
        index += to << 20;
    unsigned mixed = (unsigned)t->salt + 7919U * side + 104729U * from + 1299709U * index;
    return (struct pair){mixed | 1, mixed * 2654435761U};
}

static struct pair reduced(const struct trial *t, int index)
{
    int end = t->kind == SCAN ? t->rank + 1 : t->kind == EXSCAN ? t->rank : t->peers;
    int to = t->rank, side = t->side ^ t->inter;
    struct pair sum = sent(t, side, 0, to, index);
    for (int from = 1; from < end; from++) {
        struct pair next = sent(t, side, from, to, index);
        sum = t->op == MPI_SUM ? (struct pair){sum.first + next.first, sum.second + next.second}
                               : compose(sum, next);
    }
    return sum;
}

/* Buffers */

static void store(const struct buffer *buffer, unsigned *numbers, int block, int index,
                  struct pair pair)
{
    const struct layout *layout = buffer->layouts[block];
    numbers += buffer->starts[block] + (size_t)index * layout->span;
    numbers[layout->first] = pair.first;
    numbers[layout->second] = pair.second;
}

/* Uneven blocks lie backwards and with gaps, where the call allows that. */
static void lay_out(const struct trial *t, struct buffer *buffer, int layout_index)
{
    bool anywhere = has(t, UNEVEN) && !has(t, REDUCES) && buffer->blocks > 1;
    int used = 0;
    for (int i = 0; i < buffer->blocks; i++) {
        int block = anywhere ? buffer->blocks - 1 - i : i;
        const struct layout *layout =
            &layouts[(layout_index + (t->kind == ALLTOALLW) * i) % LAYOUTS];
        used += anywhere * layout->span;
        buffer->layouts[block] = layout;
        buffer->starts[block] = used;
        buffer->types[block] = layout->type;
        buffer->counts[block] = buffer->pairs[block] * layout->elements;
        buffer->displs[block] = t->kind == ALLTOALLW ? used * (int)sizeof(unsigned)
                                                     : used / layout->span * layout->elements;
        used += buffer->pairs[block] * layout->span;
    }
    buffer->size = (used + 1) * sizeof(unsigned);
    buffer->numbers = allocate(1, buffer->size);
}

static void make_buffers(struct trial *t, int out_layout, int in_layout)
{
    t->out.blocks = !has(t, SENDS_EACH) ? 1 : has(t, REDUCES) ? t->size : t->peers;
    t->in.blocks = has(t, GETS_EACH) ? t->peers : 1;
    for (int to = 0; to < t->out.blocks; to++)
        t->out.pairs[to] = pairs_between(t, t->rank, to);
    for (int from = 0; from < t->in.blocks; from++)
        t->in.pairs[from] = pairs_between(t, from, t->rank);
    lay_out(t, &t->out, out_layout);
    lay_out(t, &t->in, in_layout);
}

/* A reduction in place has its result in out; other calls have their operands in in. */
static void write_operands(struct trial *t)
{
    memset(t->out.numbers, FILLER, t->out.size);
    memset(t->in.numbers, FILLER, t->in.size);
    bool moved = t->in_place && has(t, GETS_EACH);
    struct buffer *buffer = moved ? &t->in : &t->out;
    for (int to = 0; t->sends && to < t->out.blocks; to++)
        for (int i = 0; i < t->out.pairs[to]; i++)
            store(buffer, buffer->numbers, moved && !has(t, SENDS_EACH) ? t->rank : to, i,
                  sent(t, t->side, t->rank, to, i));
}

static void check_result(const struct trial *t)
{
    bool gets = t->gets && !(t->in_place && has(t, FROM_ROOT)) && (t->kind != EXSCAN || t->rank);
    bool in_out = t->in_place && has(t, REDUCES);
    unsigned *expected = allocate(1, t->in.size);
    memset(expected, FILLER, t->in.size);
    for (int block = 0; gets && block < t->in.blocks; block++) {
        int from = has(t, FROM_ROOT) ? t->root : block;
        for (int i = 0; i < t->in.pairs[block]; i++)
            store(&t->in, expected, block, i,
                  has(t, REDUCES) ? reduced(t, i) : sent(t, t->side ^ t->inter, from, t->rank, i));
    }
    if (memcmp(expected, in_out && gets ? t->out.numbers : t->in.numbers,
               t->in.size - in_out * sizeof(unsigned))) {
        fprintf(stderr, "kind %d form %d scale %d root %d in place %d inter %d: rank %d of %d\n",
                t->kind, t->form, t->scale, t->root, t->in_place, t->inter, t->rank, t->size);
        CHECK(!"the result is the model's");
    }
    free(expected);
}

/* Trials */

static void draw_trial(struct trial *t, uint64_t *seed)
{
    static const int scales[] = {1, 2, 4, 8, 40, 200, 1500, 9000, 45000};
    t->kind = draw(seed, t->inter ? SCAN : KINDS);
    t->form = draw(seed, 2) ? BLOCKING : 1 + draw(seed, 2);
    t->scale = t->kind == BARRIER ? 0 : draw(seed, 1 + scales[draw(seed, 9 - !!draw(seed, 3))]);
    t->salt = *seed >> 20;
    t->root_side = t->inter * draw(seed, 2);
    t->root = draw(seed, 1000) % (t->root_side == t->side ? t->size : t->peers);
    bool root = t->root_side == t->side && t->root == t->rank;
    bool member = !t->inter || t->root_side != t->side;
    t->sends = has(t, FROM_ROOT) ? root : !has(t, TO_ROOT) || member;
    t->gets = has(t, TO_ROOT) ? root : !has(t, FROM_ROOT) || member;
    t->in_place = (draw(seed, 3) == 0 || t->kind == BCAST) && !t->inter && t->sends && t->gets;

    int layout = draw(seed, LAYOUTS);
    t->op = layout ? compose_op : MPI_SUM;
    if (has(t, REDUCES))
        make_buffers(t, layout, layout);
    else
        make_buffers(t, (layout + t->rank) % LAYOUTS, (layout + t->rank / 2 + t->scale) % LAYOUTS);
}

#define CALL(...) CALL_IN_FORM(t->form, &t->request, __VA_ARGS__, t->comm)
#define EVEN(side) side##_at, t->side.counts[0], t->side.types[0]
#define VARIED(side) side##_at, t->side.counts, t->side.displs, t->side.types[0]
#define MIXED(side) side##_at, t->side.counts, t->side.displs, t->side.types

static int call_movement(struct trial *t, void *out_at, void *in_at, int root)
{
    switch (t->kind) {
    case BCAST:
        return t->sends ? CALL(Bcast, bcast, EVEN(out), root) : CALL(Bcast, bcast, EVEN(in), root);
    case GATHER:
        return CALL(Gather, gather, EVEN(out), EVEN(in), root);
    case GATHERV:
        return CALL(Gatherv, gatherv, EVEN(out), VARIED(in), root);
    case SCATTER:
        return CALL(Scatter, scatter, EVEN(out), EVEN(in), root);
    case SCATTERV:
        return CALL(Scatterv, scatterv, VARIED(out), EVEN(in), root);
    case ALLGATHER:
        return CALL(Allgather, allgather, EVEN(out), EVEN(in));
    case ALLGATHERV:
        return CALL(Allgatherv, allgatherv, EVEN(out), VARIED(in));
    case ALLTOALL:
        return CALL(Alltoall, alltoall, EVEN(out), EVEN(in));
    case ALLTOALLV:
        return CALL(Alltoallv, alltoallv, VARIED(out), VARIED(in));
    case ALLTOALLW:
        return CALL(Alltoallw, alltoallw, MIXED(out), MIXED(in));
    default:
        return CALL_IN_FORM(t->form, &t->request, Barrier, barrier, t->comm);
    }
}

static int call_reduction(struct trial *t, void *out_at, void *in_at, int root)
{
    switch (t->kind) {
    case REDUCE:
        return CALL(Reduce, reduce, out_at, EVEN(in), t->op, root);
    case ALLREDUCE:
        return CALL(Allreduce, allreduce, out_at, EVEN(in), t->op);
    case REDUCE_SCATTER_BLOCK:
        return CALL(Reduce_scatter_block, reduce_scatter_block, out_at, EVEN(in), t->op);
    case REDUCE_SCATTER:
        return CALL(Reduce_scatter, reduce_scatter, out_at, in_at, t->out.counts, t->in.types[0],
                    t->op);
    case SCAN:
        return CALL(Scan, scan, out_at, EVEN(in), t->op);
    default:
        return CALL(Exscan, exscan, out_at, EVEN(in), t->op);
    }
}

static void begin(struct trial *t)
{
    void *out_at = t->sends ? t->out.numbers : NULL, *in_at = t->gets ? t->in.numbers : NULL;
    int root = t->root;
    if (t->inter && t->root_side == t->side)
        root = root == t->rank ? MPI_ROOT : MPI_PROC_NULL;
    if (t->in_place && has(t, REDUCES))
        in_at = out_at;
    if (t->in_place)
        *(has(t, FROM_ROOT) ? &in_at : &out_at) = MPI_IN_PLACE;
    t->request = MPI_REQUEST_NULL;
    write_operands(t);
    (has(t, REDUCES) ? call_reduction : call_movement)(t, out_at, in_at, root);
}

/* Persistent calls run twice, and ranks start them in different orders. */
static void finish_all(struct trial *trials)
{
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < TOGETHER; i++) {
            struct trial *t = &trials[(i + trials->rank) % TOGETHER];
            if (t->form == PERSISTENT) {
                write_operands(t);
                MPI_Start(&t->request);
            }
        }
        for (struct trial *t = trials + TOGETHER - 1; t >= trials; t--) {
            MPI_Wait(&t->request,
                     MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
            if (turn == 0 || t->form == PERSISTENT)
                check_result(t);
        }
    }
    for (struct trial *t = trials; t < trials + TOGETHER; t++) {
        if (t->form == PERSISTENT)
            MPI_Request_free(&t->request);
        free(t->out.numbers);
        free(t->in.numbers);
    }
}

static void run_trials(MPI_Comm comm, int side, uint64_t seed)
{
    struct trial blank = {comm, .rank = rank_in(comm), .size = size_of(comm), .side = side};
    blank.peers = blank.size;
    MPI_Comm_test_inter(comm, &blank.inter);
    if (blank.inter)
        MPI_Comm_remote_size(comm, &blank.peers);
    for (int done = 0; done < TRIALS; done += TOGETHER) {
        struct trial trials[TOGETHER];
        for (int i = 0; i < TOGETHER; i++) {
            trials[i] = blank;
            draw_trial(&trials[i], &seed);
            begin(&trials[i]);
        }
        finish_all(trials);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    CHECK(size <= MAX_RANKS);
    make_types();
    run_trials(MPI_COMM_WORLD, 0, seed);

    /* Odd ranks come last in each part, so that on several nodes the parts are interleaved. */
    for (int cut = 1; cut <= size / 2; cut += 1 + cut / 4) {
        MPI_Comm part, inter;
        int side = rank >= cut;
        MPI_Comm_split(MPI_COMM_WORLD, side, (rank - side * cut) % 2, &part);
        run_trials(part, 0, seed + 100 * cut + side);
        MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, side ? 0 : cut, 0, &inter);
        run_trials(inter, side, seed + 1000 * cut);
        MPI_Comm_free(&inter);
        MPI_Comm_free(&part);
    }
    for (int i = 1; i < LAYOUTS; i++)
        MPI_Type_free(&layouts[i].type);
    MPI_Op_free(&compose_op);
    return MPI_Finalize();
}
