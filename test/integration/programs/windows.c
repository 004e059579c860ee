/* SPDX-License-Identifier: BSD-3-Clause */
/* Uses a window of the program's own memory, in the way that the argument names. */
#include "test/support/sandbox.h"
#include "test/support/window.h"

#include <unistd.h>

static void put_rank(const struct window *window, int rank, int target)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
    MPI_Put(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, window->win);
    MPI_Win_unlock(target, window->win);
}

/* Rank 1 waits for the lock for longer than a deadlock may last, while its holder is outside MPI.
 * If stuck, the holder goes on to a barrier without unlocking.
 */
static void contend(const struct window *window, int rank, bool stuck)
{
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window->win);
        MPI_Win_flush(2, window->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && !stuck) {
        sleep(3);
        MPI_Win_unlock(2, window->win);
    }
    if (rank == 1)
        put_rank(window, rank, 2);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    bool denied = strcmp(argv[1], "denied") == 0;
    const char *own_rank = getenv("OMPI_COMM_WORLD_RANK");
    if (denied && own_rank && strcmp(own_rank, "1") == 0)
        forbid_cross_memory();
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD);
    struct window window = window_open(CREATE, sizeof(int));
    MPI_Win_set_name(window.win, "ledger");
    if (!denied)
        contend(&window, rank, strcmp(argv[1], "stuck") == 0);
    else if (rank == 1)
        put_rank(&window, rank, 2);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(*(int *)window.memory, rank == 2);
    window_close(&window);
    MPI_Finalize();
}
