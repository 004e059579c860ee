/* SPDX-License-Identifier: BSD-3-Clause */
/* Passive-target operations complete while the target makes no MPI call, and cost it nothing while
 * there are none.
 */
// run: ranks=2,5 osc=sm,am|am
#include "test/support/effort.h"
#include "test/support/pattern.h"
#include "test/support/window.h"

#include <unistd.h>

enum { LONG = 1 << 20, DATA = 64 };

static int rank, ranks;

static void visit(const struct window *window, int target)
{
    char *out = allocate(LONG, 1), *in = allocate(LONG, 1);
    MPI_Aint start = window->starts[target];
    int one = 1, before;
    fill_pattern(out, LONG, rank);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
    MPI_Put(out, LONG, MPI_BYTE, target, start + DATA, LONG, MPI_BYTE, window->win);
    MPI_Win_flush(target, window->win);
    MPI_Get(in, LONG, MPI_BYTE, target, start + DATA, LONG, MPI_BYTE, window->win);
    MPI_Win_unlock(target, window->win);
    check_pattern(in, LONG, rank);

    MPI_Win_lock_all(0, window->win);
    MPI_Fetch_and_op(&one, &before, MPI_INT, target, start, MPI_SUM, window->win);
    MPI_Win_unlock_all(window->win);
    CHECK(before < ranks - 1);
    free(in);
    free(out);
}

/* To look without calling MPI is a race, and the point of the test. */
__attribute__((no_sanitize("thread"))) static int visitors(const struct window *window)
{
    return *(volatile int *)window->memory;
}

static void serve_without_calls(struct window *window)
{
    int target = ranks - 1;
    if (rank != target)
        visit(window, target);
    else
        while (visitors(window) < ranks - 1)
            continue;
}

static double idle(void)
{
    if (rank == 0)
        usleep(600 * 1000);
    MPI_Barrier(MPI_COMM_WORLD);
    return 1.0 / 30;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    for_each_flavor(serve_without_calls, DATA + LONG);
    struct window window = window_open(CREATE, 1); /* left open, as some programs do */
    check_cpu_time(idle);
    MPI_Finalize();
    free(window.memory);
    free(window.starts);
}
