/* SPDX-License-Identifier: BSD-3-Clause */
/* Atomics and locks, with all ranks, and several threads in each, after the same few bytes. */
// run: ranks=4 osc=sm,am|am
#include "test/support/window.h"

#include <pthread.h>

enum { ROUNDS = 150, THREADS = 2, ROW = 64 };

static int rank, ranks;

/* Single words and whole rows are made atomic in different ways, which must exclude each other. */
static void *add_words_and_rows(void *subject)
{
    const struct window *window = subject;
    long ones[ROW], before, last = -1;
    for (int i = 0; i < ROW; i++)
        ones[i] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(ones, ROW, MPI_LONG, 0, window->starts[0], ROW, MPI_LONG, MPI_SUM,
                       window->win);
        MPI_Fetch_and_op(ones, &before, MPI_LONG, 0, window->starts[0], MPI_SUM, window->win);
        MPI_Win_flush(0, window->win);
        CHECK(before > last + 1);
        last = before;
    }
    return NULL;
}

static void no_sum_is_lost(struct window *window)
{
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, add_words_and_rows, window), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < ROW; i++)
        CHECK_EQ(((long *)window->memory)[i], (i ? 1 : 2) * ROUNDS * THREADS * ranks);
}

static void one_swap_wins(struct window *window)
{
    int wins = 0;
    MPI_Win_lock_all(0, window->win);
    for (int round = 0; round < ROUNDS; round++) {
        short next = (short)(round + 1), found = (short)round;
        MPI_Compare_and_swap(&next, &found, &found, MPI_SHORT, 0, window->starts[0], window->win);
        MPI_Win_flush(0, window->win);
        wins += found == round;
    }
    MPI_Win_unlock_all(window->win);
    MPI_Allreduce(MPI_IN_PLACE, &wins, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(wins, ROUNDS);
}

/* Each rank waits for its turn by reading under a shared lock, so writers must not starve. */
static void locks_exclude_and_let_all_in(struct window *window)
{
    MPI_Aint at = window->starts[0];
    for (int turn = rank; turn < 5 * ranks; turn += ranks) {
        int pair[2] = {-1, -1};
        while (pair[0] != turn) {
            MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
            MPI_Get(pair, 2, MPI_INT, 0, at, 2, MPI_INT, window->win);
            MPI_Win_unlock(0, window->win);
            CHECK_EQ(pair[0], pair[1]);
        }
        int next = turn + 1;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        for (MPI_Aint offset = 0; offset <= 4; offset += 4) {
            MPI_Put(&next, 1, MPI_INT, 0, at + offset, 1, MPI_INT, window->win);
            MPI_Win_flush(0, window->win);
        }
        MPI_Win_unlock(0, window->win);
    }
}

/* Even ranks write a pair in two steps, and odd ones read it. */
static void lock_all_excludes_writers(struct window *window)
{
    MPI_Aint at = window->starts[1];
    for (int round = 0; round < ROUNDS; round++) {
        int pair[2] = {round * ranks + rank, round * ranks + rank};
        if (rank % 2)
            MPI_Win_lock_all(0, window->win);
        else
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window->win);
        for (MPI_Aint i = 0; i < 2; i++) {
            if (rank % 2)
                MPI_Get(&pair[i], 1, MPI_INT, 1, at + 4 * i, 1, MPI_INT, window->win);
            else
                MPI_Put(&pair[i], 1, MPI_INT, 1, at + 4 * i, 1, MPI_INT, window->win);
            MPI_Win_flush(1, window->win);
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE); /* lets others run */
        }
        if (rank % 2)
            MPI_Win_unlock_all(window->win);
        else
            MPI_Win_unlock(1, window->win);
        CHECK_EQ(pair[0], pair[1]);
    }
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    for_each_flavor(no_sum_is_lost, ROW * sizeof(long));
    for_each_flavor(one_swap_wins, sizeof(long));
    for_each_flavor(locks_exclude_and_let_all_in, sizeof(long));
    for_each_flavor(lock_all_excludes_writers, sizeof(long));
    MPI_Finalize();
}
