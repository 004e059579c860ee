/* SPDX-License-Identifier: BSD-3-Clause */
/* One-sided communication, in one passive epoch on an allocated window. */
#include "../harness.h"

#include <string.h>

static MPI_Win window;
static char *base;

static void open_window(struct bench *b)
{
    MPI_Win_allocate(b->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    memset(base, 0, b->bytes);
    MPI_Win_lock_all(0, window);
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void settle(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window);
}

static void close_window(void)
{
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void put(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Put(b->out, b->bytes, MPI_BYTE, b->next, 0, b->bytes, MPI_BYTE, window);
    MPI_Win_flush(b->next, window);
}

static void check_last_put(struct bench *b)
{
    settle();
    b->turn--;
    bench_check(base, b->bytes, bench_seed(b, b->previous));
    close_window();
}

static void fetch_add(struct bench *b)
{
    long one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, 0, 0, MPI_SUM, window);
    MPI_Win_flush(0, window);
    if (before < b->turn)
        bench_fail("WRONG DATA");
}

static void check_total(struct bench *b)
{
    settle();
    if (b->rank == 0 && *(long *)base != b->turn * b->size)
        bench_fail("WRONG DATA");
    close_window();
}

const struct bench_case bench_cases[] = {
    {"put", put, .blocks = 1, .setup = open_window, .teardown = check_last_put},
    {"fetch_add", fetch_add, .blocks = 1, .setup = open_window, .teardown = check_total},
    {0},
};
