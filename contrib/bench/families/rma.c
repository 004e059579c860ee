/* SPDX-License-Identifier: BSD-3-Clause */
/* One-sided communication: each operation on each kind of window, and each way to synchronise. */
#include "../harness.h"

#include <stdlib.h>
#include <string.h>

enum { BURST = 64, FLOOD = 1 << 14, REGIONS = 24 };

static MPI_Win window;
static char *base, *own_memory;
static MPI_Aint next_start, first_start; /* displacements of the next rank's bytes, and rank 0's */
static MPI_Group next, previous;
static MPI_Datatype column; /* the first double of each cache line */

/* A window has two halves that are used in turn, so that a check needs no further synchronisation.
 */
static MPI_Aint half(const struct bench *b)
{
    return b->turn % 2 * (MPI_Aint)b->bytes;
}

static void finish_opening(struct bench *b, MPI_Aint start)
{
    MPI_Group all;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &b->next, &next);
    MPI_Group_incl(all, 1, &b->previous, &previous);
    MPI_Group_free(&all);
    MPI_Type_vector(b->bytes / BENCH_LINE, 1, BENCH_LINE / sizeof(double), MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    memset(base, 0, 2L * b->bytes);
    MPI_Sendrecv(&start, 1, MPI_AINT, b->previous, 0, &next_start, 1, MPI_AINT, b->next, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    first_start = start;
    MPI_Bcast(&first_start, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    MPI_Win_fence(0, window);
}

static void open_allocated(struct bench *b)
{
    MPI_Win_allocate(2L * b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    finish_opening(b, 0);
}

static void open_shared(struct bench *b)
{
    MPI_Win_allocate_shared(2L * b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    finish_opening(b, 0);
}

static void open_created(struct bench *b)
{
    base = own_memory = malloc(2L * b->bytes);
    MPI_Win_create(base, 2L * b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    finish_opening(b, 0);
}

static void open_dynamic(struct bench *b)
{
    MPI_Aint start;
    base = own_memory = malloc(2L * b->bytes);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, base, 2L * b->bytes);
    MPI_Get_address(base, &start);
    finish_opening(b, start);
}

static void close_window(struct bench *b)
{
    MPI_Win_free(&window);
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
    MPI_Type_free(&column);
    free(own_memory);
    own_memory = NULL;
}

static void end_fences(struct bench *b)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

/* For get, each rank's window holds what it would have sent in turn 0. */
static void begin_passive(struct bench *b)
{
    bench_write(base + b->bytes, b->bytes, b->rank);
    end_fences(b);
    MPI_Win_lock_all(0, window);
}

static void end_passive(void)
{
    MPI_Win_unlock_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void put_at(struct bench *b, MPI_Aint offset)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Put(b->out, b->bytes, MPI_BYTE, b->next, next_start + offset, b->bytes, MPI_BYTE, window);
}

static void check_put(struct bench *b, MPI_Aint offset)
{
    bench_check(base + offset, b->bytes, bench_seed(b, b->previous));
}

static void put(struct bench *b)
{
    put_at(b, 0);
    MPI_Win_flush(b->next, window);
}

static void request_put(struct bench *b)
{
    MPI_Request request;
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Rput(b->out, b->bytes, MPI_BYTE, b->next, next_start, b->bytes, MPI_BYTE, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(b->next, window);
}

static void lock_all_put(struct bench *b)
{
    MPI_Win_lock_all(0, window);
    put_at(b, 0);
    MPI_Win_unlock_all(window);
}

static void lock_put(struct bench *b)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, b->next, 0, window);
    put_at(b, 0);
    MPI_Win_unlock(b->next, window);
}

static void check_last_locked_put(struct bench *b)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, b->rank, 0, window);
    b->turn--;
    check_put(b, 0);
    MPI_Win_unlock(b->rank, window);
    close_window(b);
}

static void check_last_put(struct bench *b)
{
    end_passive();
    check_last_locked_put(b);
}

static void get(struct bench *b)
{
    MPI_Get(b->in, b->bytes, MPI_BYTE, b->next, next_start + b->bytes, b->bytes, MPI_BYTE, window);
    MPI_Win_flush(b->next, window);
    bench_check(b->in, b->bytes, b->next);
}

static void request_get(struct bench *b)
{
    MPI_Request request;
    MPI_Rget(b->in, b->bytes, MPI_BYTE, b->next, next_start + b->bytes, b->bytes, MPI_BYTE, window,
             &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, b->next);
}

static void get_vector(struct bench *b)
{
    MPI_Get(b->in, 1, column, b->next, next_start + b->bytes, 1, column, window);
    MPI_Win_flush(b->next, window);
    bench_check(b->in, b->bytes, b->next);
}

static void close_passive(struct bench *b)
{
    end_passive();
    close_window(b);
}

static void fence_put(struct bench *b)
{
    put_at(b, half(b));
    MPI_Win_fence(0, window);
    check_put(b, half(b));
}

/* Many small puts, in an order that leaves no two side by side. */
static void put_pieces(struct bench *b, int count)
{
    int piece = b->bytes / count;
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    for (int i = 0; i < count; i++) {
        int offset = i * 7 % count * piece;
        MPI_Put(b->out + offset, piece, MPI_BYTE, b->next, next_start + half(b) + offset, piece,
                MPI_BYTE, window);
    }
    MPI_Win_fence(0, window);
    check_put(b, half(b));
}

static void fence_burst(struct bench *b)
{
    put_pieces(b, BURST);
}

static void fence_flood(struct bench *b)
{
    put_pieces(b, FLOOD);
}

/* Small gets, from the next rank and from rank 0 in turn. */
static void fence_gather(struct bench *b)
{
    int piece = b->bytes / BURST;
    bench_write(base + half(b), b->bytes, bench_seed(b, 0));
    MPI_Win_fence(0, window);
    for (int i = 0; i < BURST; i++) {
        int offset = i * 7 % BURST * piece;
        MPI_Get(b->in + offset, piece, MPI_BYTE, i % 2 ? b->next : 0,
                (i % 2 ? next_start : first_start) + half(b) + offset, piece, MPI_BYTE, window);
    }
    MPI_Win_fence(0, window);
    bench_check(b->in, b->bytes, bench_seed(b, 0));
}

static void fence_vector(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Put(b->out, 1, column, b->next, next_start + half(b), 1, column, window);
    MPI_Win_fence(0, window);
    check_put(b, half(b));
}

static void start_put(struct bench *b)
{
    MPI_Win_post(previous, 0, window);
    MPI_Win_start(next, 0, window);
    put_at(b, 0);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    check_put(b, 0);
}

static void fetch_add(struct bench *b)
{
    long one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, 0, first_start, MPI_SUM, window);
    MPI_Win_flush(0, window);
    if (before < b->turn)
        bench_fail("WRONG DATA");
}

static void accumulate(struct bench *b)
{
    int count = b->bytes / (int)sizeof(long);
    *(long *)b->out = 1;
    MPI_Accumulate(b->out, count, MPI_LONG, 0, first_start, count, MPI_LONG, MPI_SUM, window);
    MPI_Win_flush(0, window);
}

static void get_accumulate(struct bench *b)
{
    int count = b->bytes / (int)sizeof(long);
    *(long *)b->out = 1;
    MPI_Get_accumulate(b->out, count, MPI_LONG, b->in, count, MPI_LONG, 0, first_start, count,
                       MPI_LONG, MPI_SUM, window);
    MPI_Win_flush(0, window);
    if (*(long *)b->in < b->turn)
        bench_fail("WRONG DATA");
}

/* Each rank counts the turns in the next one's window. */
static void compare_swap(struct bench *b)
{
    long following = b->turn + 1, before;
    MPI_Compare_and_swap(&following, &b->turn, &before, MPI_LONG, b->next, next_start, window);
    MPI_Win_flush(b->next, window);
    if (before != b->turn)
        bench_fail("WRONG DATA");
}

static void accumulate_vector(struct bench *b)
{
    *(double *)b->out = 1;
    MPI_Accumulate(b->out, b->bytes / BENCH_LINE, MPI_DOUBLE, b->next, next_start, 1, column,
                   MPI_SUM, window);
    MPI_Win_flush(b->next, window);
}

static void check_turns(struct bench *b)
{
    end_passive();
    MPI_Win_lock(MPI_LOCK_SHARED, b->rank, 0, window);
    if (*(double *)base != (double)b->turn)
        bench_fail("WRONG DATA");
    MPI_Win_unlock(b->rank, window);
    close_window(b);
}

static void check_total(struct bench *b)
{
    end_passive();
    MPI_Win_lock(MPI_LOCK_SHARED, b->rank, 0, window);
    if (b->rank == 0 && *(long *)base != b->turn * b->size)
        bench_fail("WRONG DATA");
    MPI_Win_unlock(b->rank, window);
    close_window(b);
}

static void win_allocate(struct bench *b)
{
    MPI_Win_allocate(b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    bench_write(base, b->bytes, 0);
    MPI_Win_free(&window);
}

static void win_create(struct bench *b)
{
    MPI_Win_create(b->out, b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_free(&window);
}

/* The memory of a dynamic window keeps changing between puts. Some MPIs allow few regions. */
static void attach_put(struct bench *b)
{
    enum { PAGE = 4096 };
    static char pages[REGIONS][2 * PAGE];
    for (int i = 0; i < REGIONS; i++)
        MPI_Win_attach(window, pages[i * 7 % REGIONS], PAGE);
    put(b);
    for (int i = 0; i < REGIONS; i++)
        MPI_Win_detach(window, pages[i]);
}

#define SETUPS(kind)                              \
    static void passive_##kind(struct bench *b)   \
    {                                             \
        open_##kind(b);                           \
        begin_passive(b);                         \
    }                                             \
    static void fenceless_##kind(struct bench *b) \
    {                                             \
        open_##kind(b);                           \
        end_fences(b);                            \
    }

SETUPS(allocated)
SETUPS(shared)
SETUPS(created)
SETUPS(dynamic)

#define ROW(prefix, step, setup_, teardown_)                                        \
    {                                                                               \
        prefix #step, step, .blocks = 1, .setup = (setup_), .teardown = (teardown_) \
    }
#define ROWS(prefix, kind)                                                  \
    ROW(prefix, put, passive_##kind, check_last_put),                       \
        ROW(prefix, request_put, passive_##kind, check_last_put),           \
        ROW(prefix, get, passive_##kind, close_passive),                    \
        ROW(prefix, request_get, passive_##kind, close_passive),            \
        ROW(prefix, get_vector, passive_##kind, close_passive),             \
        ROW(prefix, compare_swap, passive_##kind, close_passive),           \
        ROW(prefix, fetch_add, passive_##kind, check_total),                \
        ROW(prefix, accumulate, passive_##kind, check_total),               \
        ROW(prefix, get_accumulate, passive_##kind, check_total),           \
        ROW(prefix, accumulate_vector, passive_##kind, check_turns),        \
        ROW(prefix, lock_put, fenceless_##kind, check_last_locked_put),     \
        ROW(prefix, lock_all_put, fenceless_##kind, check_last_locked_put), \
        ROW(prefix, start_put, fenceless_##kind, close_window),             \
        ROW(prefix, fence_put, open_##kind, close_window),                  \
        ROW(prefix, fence_burst, open_##kind, close_window),                \
        ROW(prefix, fence_flood, open_##kind, close_window),                \
        ROW(prefix, fence_gather, open_##kind, close_window),               \
        ROW(prefix, fence_vector, open_##kind, close_window)

const struct bench_case bench_cases[] = {
    ROWS("", allocated),
    ROWS("shared_", shared),
    ROWS("created_", created),
    ROWS("dynamic_", dynamic),
    ROW("dynamic_", attach_put, passive_dynamic, check_last_put),
    ROW("", win_allocate, NULL, NULL),
    ROW("", win_create, NULL, NULL),
    {0},
};
