/* SPDX-License-Identifier: BSD-3-Clause */
/* Random epochs of random operations, compared with a serial model of all the windows. Every rank
 * draws the whole epoch. A zone of a window gets one operation, or a chain of accumulates from one
 * origin, or sums from any.
 */
// run: ranks=1,2,5 osc=sm,am|am
#include "test/support/typemap.h"
#include "test/support/window.h"

enum { ZONE = 96 << 10, ZONES = 3, WINDOW = ZONES * ZONE, EPOCHS = 15, MOST_CHECKS = 256 };
enum mode { FENCE, POST_AND_START, EXCLUSIVE_LOCKS, SHARED_LOCKS, LOCK_ALL, MODES };
enum action { PUT, GET, ACCUMULATE, GET_ACCUMULATE, ACTIONS };

static int rank, ranks;
static uint64_t seed = 1;
static struct window *window;
static char *model; /* all windows, one after the other */
static enum mode mode;

/* The buffers of this rank's operations in the epoch, and what they must hold at its end. */
static struct pending {
    char *memory, *wanted;
    size_t size;
} pending[MOST_CHECKS];
static int pending_count;

/* Data in a program's memory, or in a window. */
struct side {
    struct typemap map;
    long *places, size;
};

static struct side side_of(struct typemap map)
{
    return (struct side){map, byte_places(&map), size_in(&map)};
}

static void side_free(struct side *side)
{
    typemap_free(&side->map);
    free(side->places);
}

/* Items of one type, in blocks with gaps if stride is more than 1. */
static struct side strided(MPI_Datatype type, int size, int count, int stride)
{
    struct typemap map = {.count = count, .entries = allocate(count, sizeof(struct entry))};
    int *indices = allocate(count, sizeof *indices);
    bool even = draw(&seed, 2);
    for (int i = 0; i < count; i++) {
        indices[i] = i * stride + (even ? 0 : draw(&seed, stride));
        map.entries[i] = (struct entry){type, size, (long)indices[i] * size};
    }
    MPI_Type_create_indexed_block(count, 1, indices, type, &map.type);
    MPI_Type_commit(&map.type);
    free(indices);
    return side_of(map);
}

static struct side random_ints(int count)
{
    return strided(MPI_INT, sizeof(int), count, count < ZONE / 8 ? 1 + draw(&seed, 2) : 1);
}

static int random_length(void)
{
    static const int limits[] = {1, 5, 300, ZONE / sizeof(int)};
    return 1 + draw(&seed, limits[draw(&seed, 4)]);
}

static struct side random_layout(void)
{
    for (;;) {
        struct typemap map = random_typemap(&seed, draw(&seed, 4));
        if (!overlaps(&map))
            return side_of(map);
        typemap_free(&map);
    }
}

/* A buffer that is kept until the epoch ends. It must then be as it is now, but for new data. */
static struct buffer lend(const struct side *side, uint64_t salt, const char *data, bool mine)
{
    struct buffer buffer = buffer_for(&side->map, salt), wanted = buffer_for(&side->map, salt);
    for (long i = 0; data && i < side->size; i++)
        wanted.origin[side->places[i]] = data[i];
    CHECK(pending_count < MOST_CHECKS);
    pending[pending_count++] = (struct pending){buffer.memory, wanted.memory, mine * buffer.size};
    return buffer;
}

static void combine(MPI_Op op, const char *operands, char *values, long size)
{
    if (op == MPI_REPLACE)
        memcpy(values, operands, size);
    for (long i = 0; op != MPI_REPLACE && op != MPI_NO_OP && i < size / 4; i++) {
        int a = ((const int *)operands)[i], *b = (int *)values + i;
        *b = op == MPI_SUM ? (int)((unsigned)a + *b) : op == MPI_BXOR ? a ^ *b : a > *b ? a : *b;
    }
}

struct operation {
    enum action action;
    MPI_Op op;
    int origin, target;
    long place; /* of the target's datatype in its window */
    const struct side *here, *there;
};

static void start(const struct operation *o, const void *operands, void *result, bool by_request)
{
    MPI_Datatype here = o->here->map.type, there = o->there->map.type;
    MPI_Aint at = window->starts[o->target] + o->place;
    MPI_Win win = window->win;
    MPI_Request request = MPI_REQUEST_NULL;
#define EITHER(plain, with_request, ...) \
    (by_request ? with_request(__VA_ARGS__, win, &request) : plain(__VA_ARGS__, win))
    if (o->action == PUT)
        EITHER(MPI_Put, MPI_Rput, operands, 1, here, o->target, at, 1, there);
    else if (o->action == GET)
        EITHER(MPI_Get, MPI_Rget, result, 1, here, o->target, at, 1, there);
    else if (o->action == ACCUMULATE)
        EITHER(MPI_Accumulate, MPI_Raccumulate, operands, 1, here, o->target, at, 1, there, o->op);
    else
        EITHER(MPI_Get_accumulate, MPI_Rget_accumulate, operands, 1, here, result, 1, here,
               o->target, at, 1, there, o->op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Once an operation is locally complete, its result is there and its operands may be changed. */
static void check_early(void)
{
    struct pending *operands = &pending[pending_count - 2], *result = operands + 1;
    CHECK(memcmp(result->memory, result->wanted, result->size) == 0);
    memset(operands->memory, 0, operands->size);
    memset(operands->wanted, 0, operands->size);
}

static void perform(const struct operation *o)
{
    char *target = model + (long)o->target * WINDOW + o->place;
    long size = o->there->size;
    bool mine = o->origin == rank, fetches = o->action == GET || o->action == GET_ACCUMULATE;
    int early = mode >= EXCLUSIVE_LOCKS ? draw(&seed, 4) : 0;
    char *values = model_pack(&o->there->map, &(struct buffer){.origin = target});
    struct buffer operands = lend(o->here, draw(&seed, 1 << 30), NULL, mine);
    struct buffer result = lend(o->here, 0, fetches ? values : NULL, mine);
    char *packed = model_pack(&o->here->map, &operands);
    combine(o->action == PUT   ? MPI_REPLACE
            : o->action == GET ? MPI_NO_OP
                               : o->op,
            packed, values, size);
    for (long i = 0; i < size; i++)
        target[o->there->places[i]] = values[i];
    free(packed);
    free(values);
    if (!mine)
        return;
    start(o, operands.origin, result.origin, early == 1);
    if (early == 2)
        MPI_Win_flush_local(o->target, window->win);
    if (early == 1 || early == 2)
        check_early();
}

static void use_random_layout(int target, long zone)
{
    struct side there = random_layout(), bytes = strided(MPI_BYTE, 1, (int)there.size, 1);
    long lb, ub;
    true_bounds(&there.map, &lb, &ub);
    struct operation o = {draw(&seed, ACTIONS), MPI_REPLACE, 0, target, zone - lb, &there, &there};
    o.origin = draw(&seed, ranks);
    if (o.action <= GET && draw(&seed, 2))
        o.here = &bytes;
    perform(&o);
    side_free(&bytes);
    side_free(&there);
}

static void use_ints(int target, long zone, int pattern)
{
    static const MPI_Op ops[] = {MPI_SUM, MPI_BXOR, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    struct operation o = {.origin = draw(&seed, ranks), .target = target, .place = zone};
    for (int left = pattern ? 3 : 1; left > 0; left--) {
        int count = random_length();
        struct side here = random_ints(count), there = random_ints(count);
        o.here = &here;
        o.there = &there;
        o.action = pattern == 2 ? ACCUMULATE : 2 * pattern + draw(&seed, 2);
        o.op = pattern == 2 ? MPI_SUM : ops[draw(&seed, o.action == GET_ACCUMULATE ? 5 : 4)];
        o.origin = pattern == 2 ? draw(&seed, ranks) : o.origin;
        perform(&o);
        side_free(&here);
        side_free(&there);
    }
}

static void use_target(int target)
{
    bool locks = mode == EXCLUSIVE_LOCKS || mode == SHARED_LOCKS;
    if (locks)
        MPI_Win_lock(mode == SHARED_LOCKS ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0,
                     window->win);
    for (long zone = 0; zone < WINDOW; zone += ZONE) {
        int pattern = draw(&seed, 5);
        if (pattern < 3)
            use_ints(target, zone, pattern);
        else
            use_random_layout(target, zone);
    }
    if (locks)
        MPI_Win_unlock(target, window->win);
}

static void run_epoch(MPI_Group all)
{
    MPI_Win win = window->win;
    if (mode == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (mode == POST_AND_START) {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
    }
    if (mode == LOCK_ALL)
        MPI_Win_lock_all(draw(&seed, 2) * MPI_MODE_NOCHECK, win);
    for (int target = 0; target < ranks; target++)
        use_target(target);
    if (mode == FENCE)
        MPI_Win_fence(0, win);
    if (mode == POST_AND_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    if (mode == LOCK_ALL)
        MPI_Win_unlock_all(win);
}

static void check_epoch(void)
{
    for (; pending_count; pending_count--) {
        const struct pending *last = &pending[pending_count - 1];
        CHECK(memcmp(last->memory, last->wanted, last->size) == 0);
        free(last->memory);
        free(last->wanted);
    }
    if (mode >= EXCLUSIVE_LOCKS)
        MPI_Barrier(MPI_COMM_WORLD);
    CHECK(memcmp(window->memory, model + (long)rank * WINDOW, WINDOW) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run_epochs(struct window *subject)
{
    MPI_Group all;
    MPI_Win_get_group(subject->win, &all);
    window = subject;
    model = allocate(ranks, WINDOW);
    for (int epoch = 0; epoch < MODES + EPOCHS / ranks; epoch++) {
        mode = epoch < MODES ? epoch : draw(&seed, MODES);
        run_epoch(all);
        check_epoch();
    }
    free(model);
    MPI_Group_free(&all);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    for_each_flavor(run_epochs, WINDOW);
    MPI_Finalize();
}
