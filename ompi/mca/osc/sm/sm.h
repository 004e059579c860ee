/* SPDX-License-Identifier: BSD-3-Clause */
/* osc/sm: an origin does all the work itself, so a target need not call MPI. Memory that the ranks
 * share is simply accessed, and any other through the kernel's cross-memory calls.
 */
#pragma once

#include "ompi/mca/osc/osc.h"

/* One for each rank, in shared memory. The rank's win->signals follow it. */
struct desk {
    /* The lock of MPI_Win_lock: how many share it, or -1 - the rank that has it alone. */
    _Alignas(OPAL_CACHE_LINE) _Atomic int32_t lock;
    _Atomic uint32_t waiters;
    _Atomic uint32_t waits_ended;

    /* Held for accumulates that the processor cannot make atomic, and for the regions. */
    _Alignas(OPAL_CACHE_LINE) atomic_bool guard;

    /* The rank as an origin: 1 + the rank that it applies atomic instructions to, or 0. */
    _Alignas(OPAL_CACHE_LINE) _Atomic int32_t visiting;
    _Atomic uint32_t waiting; /* how many of its threads wait for a lock */

    /* Addresses in the rank's own process. */
    _Alignas(OPAL_CACHE_LINE) int32_t pid;
    uintptr_t base, probe;
    uintptr_t regions;
    size_t region_count;
    _Atomic uint64_t region_changes;
};

/* A copy of another rank's regions. */
struct known_regions {
    struct ompi_regions regions;
    uint64_t changes;
};

struct module {
    struct opal_shm memory;
    size_t desk_size;
    unsigned lock_calls;
    uint64_t probe;              /* for a neighbour to try cross-memory calls on */
    struct known_regions *known; /* by rank, for a dynamic window */
};

static inline struct desk *desk_of(const struct ompi_win *win, int rank)
{
    const struct module *module = win->module;
    return (struct desk *)((char *)module->memory.base + (size_t)rank * module->desk_size);
}

/* lock.c */
int sm_lock(struct ompi_win *win, int rank, int type);
int sm_unlock(struct ompi_win *win, int rank, int type);
void sm_wake(struct ompi_win *win, int rank);

/* atomic.c */
void sm_take_guard(struct desk *desk);

static inline void sm_release_guard(struct desk *desk)
{
    atomic_store_explicit(&desk->guard, false, memory_order_release);
}

void sm_apply_mapped(struct ompi_win *win, struct ompi_rma *rma);

/* remote.c */
int sm_apply_remote(struct ompi_win *win, struct ompi_rma *rma);
int sm_try_cross_memory(const struct desk *desk);
