/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows that are made inside a callback, after others, and larger than they are used. */
// run: ranks=4 osc=sm,am|am
#include "test/support/window.h"

static int rank, ranks;

static int make_window(MPI_Comm comm, int key, void *window, void *value, void *copy, int *keep)
{
    *(struct window *)window = window_open(CREATE, sizeof(int));
    *keep = false;
    return MPI_SUCCESS;
}

/* Rank 0 makes no call after MPI_Comm_dup, so that must have left the library to its thread. */
static void the_first_may_be_made_in_a_callback(void)
{
    struct window window;
    MPI_Comm copy;
    int key;
    MPI_Comm_create_keyval(make_window, MPI_COMM_NULL_DELETE_FN, &key, &window);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (rank == 0) {
        while (*(volatile int *)window.memory < ranks - 1)
            continue;
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window.win);
        MPI_Win_unlock(0, window.win);
    }
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&copy);
    window_close(&window);
}

/* Only the ends of each part are used. */
static void use_window(MPI_Comm comm, MPI_Aint size)
{
    MPI_Win win;
    char *own, mark = (char)(1 + rank);
    int next = (rank_in(comm) + 1) % size_of(comm);
    MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, &own, &win);
    own[0] = mark;
    MPI_Win_fence(0, win);
    MPI_Put(&mark, 1, MPI_CHAR, next, size - 1, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(own[0], mark);
    MPI_Sendrecv_replace(&mark, 1, MPI_CHAR, next, 0, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQ(own[size - 1], mark);
    MPI_Win_free(&win);
}

/* All these windows take the same amount of shared memory. */
static void windows_of_other_groups_stay_apart(void)
{
    enum { TOTAL = 64 << 10 };
    MPI_Comm groups[3] = {MPI_COMM_WORLD};
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &groups[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &groups[2]);
    for (const char *turn = "001102212"; *turn; turn++)
        use_window(groups[*turn - '0'], TOTAL / size_of(groups[*turn - '0']));
    MPI_Comm_free(&groups[1]);
    MPI_Comm_free(&groups[2]);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    the_first_may_be_made_in_a_callback();
    windows_of_other_groups_stay_apart();
    use_window(MPI_COMM_WORLD, 128 << 20);
    MPI_Finalize();
}
