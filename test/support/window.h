/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows of all four kinds, behind one interface. */
#pragma once

#include "test/support/check.h"

#include <stdbool.h>

enum flavor { CREATE, ALLOCATE, SHARED, DYNAMIC, FLAVORS };

struct window {
    MPI_Win win;
    enum flavor flavor;
    char *memory;
    MPI_Aint *starts; /* by rank: the displacement of its first byte */
};

static inline bool can_make(enum flavor flavor)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    bool one_node = size_of(node) == size_of(MPI_COMM_WORLD);
    MPI_Comm_free(&node);
    return flavor != SHARED || one_node;
}

/* Over MPI_COMM_WORLD, with size zero bytes at this rank and a unit of one byte. */
static inline struct window window_open(enum flavor flavor, MPI_Aint size)
{
    struct window window = {.flavor = flavor};
    MPI_Aint start = 0;
    if (flavor == ALLOCATE || flavor == SHARED) {
        (flavor == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(
            size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory, &window.win);
        memset(window.memory, 0, size);
    } else if (flavor == CREATE) {
        window.memory = allocate(size, 1);
        MPI_Win_create(window.memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
    } else {
        window.memory = allocate(size, 1);
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, size);
        MPI_Get_address(window.memory, &start);
    }
    window.starts = allocate(size_of(MPI_COMM_WORLD), sizeof start);
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, MPI_COMM_WORLD);
    return window;
}

static inline void window_close(struct window *window)
{
    MPI_Win_free(&window->win);
    if (window->flavor == CREATE || window->flavor == DYNAMIC)
        free(window->memory);
    free(window->starts);
}

/* Run a test on each kind of window that the job can have. */
static inline void for_each_flavor(void (*test)(struct window *window), MPI_Aint size)
{
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        if (!can_make(flavor))
            continue;
        struct window window = window_open(flavor, size);
        test(&window);
        window_close(&window);
    }
}
