/* SPDX-License-Identifier: BSD-3-Clause */
/* Wrong calls on windows give the standard's classes, and leave the window usable. */
// run: ranks=2 osc=sm,am|am
#include "test/support/window.h"

enum { SIZE = 64 };

static int rank, other;
static int numbers[2 * SIZE];

static int put(const struct window *window, int target, MPI_Aint offset, int count)
{
    return MPI_Put(numbers, count, MPI_INT, target, window->starts[target] + offset, count, MPI_INT,
                   window->win);
}

static void calls_out_of_order(struct window *window)
{
    MPI_Win win = window->win;
    int flag;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(put(window, other, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(other, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);

    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(rank, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(put(window, rank, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(other, win), MPI_SUCCESS);

    CHECK_CLASS(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK_CLASS(put(window, other, 0, 1), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(MPI_MODE_NOSUCCEED, win), MPI_SUCCESS);
    CHECK_CLASS(put(window, other, 0, 1), MPI_ERR_RMA_SYNC);
}

/* In a dynamic window, it may take the target to find the fault. */
static int put_and_flush(const struct window *window, MPI_Aint offset, int count)
{
    int code = put(window, other, offset, count);
    return code ? code : MPI_Win_flush(other, window->win);
}

static void bad_operations(struct window *window)
{
    MPI_Win win = window->win;
    MPI_Aint at = window->starts[other];
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_lock(0, other, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock_all(1, win), MPI_ERR_ASSERT);
    MPI_Win_lock_all(0, win);
    CHECK_CLASS(put_and_flush(window, SIZE - 3, 1), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(put_and_flush(window, 0, SIZE), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(put_and_flush(window, -4, 1),
                window->flavor == DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
    CHECK_CLASS(put_and_flush(window, SIZE - 4, 1), MPI_SUCCESS);
    CHECK_CLASS(MPI_Get(numbers, 1, MPI_INT, 2, at, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Get(numbers, 1, MPI_INT, other, at, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Put(numbers, 2, MPI_INT, other, at, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Accumulate(numbers, 1, MPI_FLOAT, other, at, 1, MPI_INT, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(numbers, 1, MPI_FLOAT, other, at, 1, MPI_FLOAT, MPI_BOR, win),
                MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(NULL, 0, MPI_BYTE, other, at, 0, MPI_BYTE, MPI_SUM, win),
                MPI_SUCCESS);
    CHECK_CLASS(MPI_Get_accumulate(NULL, 0, MPI_BYTE, NULL, 0, MPI_BYTE, other, at, 0, MPI_BYTE,
                                   MPI_SUM, win),
                MPI_SUCCESS);
    CHECK_CLASS(MPI_Compare_and_swap(numbers, numbers + 1, numbers + 2, MPI_FLOAT, other, at, win),
                MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Win_attach(win, window->memory + 1, 1),
                window->flavor == DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < SIZE; i++)
        CHECK_EQ(window->memory[i], i < SIZE - 4 ? 0 : -1);
}

static void detached_memory(void)
{
    enum { LONG = 1 << 18 };
    struct window window = window_open(DYNAMIC, LONG);
    char *bytes = allocate(LONG, 1);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, window.win);
    CHECK_CLASS(put_and_flush(&window, 0, 1), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Win_detach(window.win, window.memory), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_detach(window.win, window.memory), MPI_ERR_BASE);
    MPI_Barrier(MPI_COMM_WORLD);
    int code =
        MPI_Put(bytes, LONG, MPI_BYTE, other, window.starts[other], LONG, MPI_BYTE, window.win);
    CHECK_CLASS(code ? code : MPI_Win_flush_all(window.win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Win_unlock_all(window.win), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(window.memory[0], -1);
    window_close(&window);
    free(bytes);
}

static void bad_windows(void)
{
    MPI_Win win;
    void *base;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_create(numbers, -1, 1, MPI_INFO_NULL, world, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(numbers, 1, 0, MPI_INFO_NULL, world, &win), MPI_ERR_DISP);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", rank ? "3" : "4");
    CHECK_CLASS(MPI_Win_allocate(1, 1, info, world, &base, &win), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
    MPI_Aint too_much = (MPI_Aint)rank << 60;
    CHECK_CLASS(MPI_Win_allocate(too_much, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK_CLASS(MPI_Win_allocate_shared(too_much, 1, MPI_INFO_NULL, world, &base, &win),
                can_make(SHARED) ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SHARED);
    CHECK(win == MPI_WIN_NULL);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_WIN);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    other = 1 - rank;
    memset(numbers, -1, sizeof numbers);
    for_each_flavor(calls_out_of_order, SIZE);
    for_each_flavor(bad_operations, SIZE);
    detached_memory();
    bad_windows();
    MPI_Finalize();
}
