/* SPDX-License-Identifier: BSD-3-Clause */
/* Attributes, names, hints and error handlers of windows, and where shared memory lies. */
// run: ranks=3
#include "test/support/window.h"

enum { SIZE = 100 };

static int calls;

static int count_deletion(MPI_Win win, int key, void *value, void *state)
{
    calls += value == &calls;
    return MPI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature
static void count_error(MPI_Win *win, int *code, ...)
{
    calls += *win != MPI_WIN_NULL && class_of(*code) == MPI_ERR_RMA_SYNC;
}

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void check_hint(MPI_Win win, const char *key, const char *wanted)
{
    MPI_Info info;
    char value[64];
    int room = sizeof value, found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &room, value, &found);
    CHECK(found && strcmp(value, wanted) == 0);
    MPI_Info_free(&info);
}

static void describes_itself(struct window *window)
{
    static const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                  MPI_WIN_FLAVOR_SHARED, MPI_WIN_FLAVOR_DYNAMIC};
    MPI_Win win = window->win;
    bool dynamic = window->flavor == DYNAMIC;
    CHECK(attribute(win, MPI_WIN_BASE) == (dynamic ? MPI_BOTTOM : window->memory));
    CHECK_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), dynamic ? 0 : SIZE);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), 1);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), flavors[window->flavor]);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    CHECK(MPI_Win_fromint(MPI_Win_toint(win)) == win);

    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Win_get_name(win, name, &length);
    CHECK_EQ(length, 0);
    MPI_Win_set_name(win, "grid");
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 4 && strcmp(name, "grid") == 0);

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ordering", "none");
    check_hint(win, "no_locks", "false");
}

static void calls_back(void)
{
    struct window window = window_open(CREATE, SIZE);
    MPI_Errhandler handler;
    MPI_Win_get_errhandler(window.win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(window.win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_complete(window.win);
    MPI_Win_call_errhandler(window.win, MPI_ERR_RMA_SYNC);
    CHECK_EQ(calls, 2);

    int key;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, NULL);
    MPI_Win_set_attr(window.win, key, &calls);
    MPI_Win_delete_attr(window.win, key);
    MPI_Win_set_attr(window.win, key, &calls);
    CHECK(attribute(window.win, key) == &calls);
    MPI_Win_free_keyval(&key);
    window_close(&window);
    CHECK_EQ(calls, 4);
}

static void shares_memory(MPI_Comm node, bool gaps)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", gaps ? "true" : "false");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    MPI_Win win;
    char *own, *base, *end = NULL;
    int rank = rank_in(node), unit;
    MPI_Win_allocate_shared(3L * rank, 1 + rank, info, node, &own, &win);
    MPI_Info_free(&info);
    if (rank)
        memset(own, rank, 3L * rank);
    MPI_Win_fence(0, win);
    MPI_Aint size;
    for (int other = 0; other < size_of(node); other++, end = base + size) {
        MPI_Win_shared_query(win, other, &size, &unit, &base);
        CHECK(size == 3L * other && unit == 1 + other && (!size || base[size - 1] == other));
        CHECK(gaps || !other ? (uintptr_t)base % 1048576 == 0 : base == end);
    }
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &base);
    CHECK_EQ(size, size_of(node) > 1 ? 3 : 0);
    MPI_Win_free(&win);
}

static void no_rank_means_the_first_with_memory(void)
{
    int rank = rank_in(MPI_COMM_WORLD), unit;
    struct window window = window_open(CREATE, SIZE + rank);
    MPI_Aint size;
    void *base;
    MPI_Win_shared_query(window.win, MPI_PROC_NULL, &size, &unit, &base);
    CHECK_EQ(size, rank ? 0 : SIZE);
    window_close(&window);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for_each_flavor(describes_itself, SIZE);
    calls_back();
    no_rank_means_the_first_with_memory();
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    shares_memory(node, false);
    shares_memory(node, true);
    MPI_Comm_free(&node);
    MPI_Finalize();
}
