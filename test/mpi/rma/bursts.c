/* SPDX-License-Identifier: BSD-3-Clause */
/* Many operations in one epoch, and many epochs in a row. */
// run: ranks=2,18,4 osc=sm,am|am
#include "test/support/pattern.h"
#include "test/support/window.h"

enum { CELLS = 3000, LONG = 100001 };

static int rank, ranks;

static void small_operations_on_all_ranks_in_turn(struct window *window)
{
    static int found[CELLS];
    int *cells = (int *)window->memory, step = 1;
    for (int i = 0; i < CELLS; i++)
        cells[i] = rank * CELLS + i;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < CELLS / ranks; i++) {
        int target = i / 3 % ranks, cell = i * ranks + rank;
        MPI_Aint at = window->starts[target] + cell * (MPI_Aint)sizeof step;
        if (i % 2)
            MPI_Get(&found[i], 1, MPI_INT, target, at, 1, MPI_INT, window->win);
        else
            MPI_Fetch_and_op(&step, &found[i], MPI_INT, target, at, MPI_SUM, window->win);
    }
    MPI_Win_flush_local_all(window->win);
    for (int i = 0; i < CELLS / ranks; i++)
        CHECK_EQ(found[i], i / 3 % ranks * CELLS + i * ranks + rank);
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int cell = 0; cell < CELLS / ranks * ranks; cell++) {
        int i = cell / ranks;
        CHECK_EQ(cells[cell], rank * CELLS + cell + (i % 2 == 0 && i / 3 % ranks == rank));
    }
}

/* Each sees only its own bytes, though it sends them before it is known to have the lock. */
static void long_epochs_exclude_each_other(struct window *window)
{
    char *out = allocate(LONG, 1), *in = allocate(LONG, 1);
    MPI_Aint at = window->starts[0];
    for (int round = 0; round < 20 / ranks; round++) {
        int piece = round % 2 ? LONG : LONG / 11;
        fill_pattern(out, LONG, round * ranks + rank);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        for (int done = 0; done < LONG; done += piece)
            MPI_Put(out + done, piece, MPI_BYTE, 0, at + done, piece, MPI_BYTE, window->win);
        MPI_Win_flush(0, window->win);
        MPI_Get(in, LONG, MPI_BYTE, 0, at, LONG, MPI_BYTE, window->win);
        MPI_Win_unlock(0, window->win);
        check_pattern(in, LONG, round * ranks + rank);
    }
    free(in);
    free(out);
}

/* If the second lock could be had without the first, two ranks would wait for each other. */
static void locks_come_in_the_order_of_the_calls(struct window *window)
{
    struct window second = window_open(ALLOCATE, 1);
    for (int round = 0; round < 60 / ranks; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, second.win);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, window->starts[0], 1, MPI_INT, MPI_SUM,
                       window->win);
        MPI_Win_unlock(0, window->win);
        MPI_Win_unlock(1, second.win);
    }
    window_close(&second);
    CHECK_EQ(*(int *)window->memory, rank ? 0 : 60 / ranks * ranks);
}

/* Each epoch reads what another rank has put in the one before. The last is under a lock. */
static void no_get_overtakes_the_epoch_before(struct window *window)
{
    enum { ROUNDS = 40 };
    MPI_Aint cells[] = {window->starts[0], window->starts[0] + (MPI_Aint)sizeof(int)};
    int found;
    MPI_Win_fence(0, window->win);
    for (int round = 1; round <= ROUNDS; round++) {
        if (rank == round % ranks)
            MPI_Put(&round, 1, MPI_INT, 0, cells[round % 2], 1, MPI_INT, window->win);
        MPI_Get(&found, 1, MPI_INT, 0, cells[(round - 1) % 2], 1, MPI_INT, window->win);
        MPI_Win_fence(round == ROUNDS ? MPI_MODE_NOSUCCEED : 0, window->win);
        CHECK_EQ(found, round - 1);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
    MPI_Get(&found, 1, MPI_INT, 0, cells[ROUNDS % 2], 1, MPI_INT, window->win);
    MPI_Win_unlock(0, window->win);
    CHECK_EQ(found, ROUNDS);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    for_each_flavor(small_operations_on_all_ranks_in_turn, CELLS * sizeof(int));
    for_each_flavor(long_epochs_exclude_each_other, LONG);
    for_each_flavor(locks_come_in_the_order_of_the_calls, sizeof(int));
    for_each_flavor(no_get_overtakes_the_epoch_before, 2 * sizeof(int));
    MPI_Finalize();
}
