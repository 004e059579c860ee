/* SPDX-License-Identifier: BSD-3-Clause */
/* osc/sm: an origin can do all the work itself, so a target need not call MPI. Memory that the
 * ranks share is simply accessed. Operations on any other become errands, which either the target
 * does, or the origin through the kernel's cross-memory calls.
 */
#pragma once

#include "ompi/mca/osc/osc.h"

#include <sys/types.h>

/* Of a tray. */
enum { TRAY_SIZE = 64 << 10, MOST_TARGETS = 16, MOST_FETCHES = 256 };

enum { FEW_REGIONS = 32 };

/* One for each rank, in shared memory. The rank's win->signals follow it, and then any tray. */
struct desk {
    /* The lock of MPI_Win_lock: how many share it, or -1 - the rank that has it alone. */
    _Alignas(OPAL_CACHE_LINE) _Atomic int32_t lock;
    _Atomic uint32_t waiters;
    _Atomic uint32_t waits_ended;

    /* Held for accumulates that the processor cannot make atomic, and for the regions. */
    _Alignas(OPAL_CACHE_LINE) atomic_bool guard;

    /* 1 + the rank that offers its tray, or 0. Whoever clears it does the errands. */
    _Alignas(OPAL_CACHE_LINE) _Atomic int32_t caller;

    /* The rank as an origin: 1 + the rank that it applies atomic instructions to, or 0. */
    _Alignas(OPAL_CACHE_LINE) _Atomic int32_t visiting;
    _Atomic uint32_t waiting; /* how many of its threads wait for a lock */

    /* The rank shares all the locks without being counted in them. */
    _Alignas(OPAL_CACHE_LINE) atomic_bool shares_all;

    /* What seldom changes. Addresses are in the rank's own process. */
    _Alignas(OPAL_CACHE_LINE) int32_t pid;
    atomic_bool any_shared_all; /* at rank 0: some rank has ever set shares_all */
    uintptr_t base, probe;
    uintptr_t regions;
    size_t region_count;
    _Atomic uint64_t region_changes;
    struct ompi_region few_regions[FEW_REGIONS]; /* a copy, if they fit */
};

/* A piece of an operation. Its stripes, whose offsets are addresses in the target, are followed by
 * its operands, and by room for its results.
 */
struct errand {
    uint16_t size; /* in the target */
    uint8_t stripe_count;
    uint8_t target : 4; /* an index into the origin's list of them */
    uint8_t kind : 2;
    bool gives : 1, fetches : 1;
    struct ompi_rma_reduction reduction;
    struct ompi_stripes stripes[];
};

static_assert(TRAY_SIZE - sizeof(struct errand) <= UINT16_MAX, "an errand's size fits");

static inline char *operands_of(struct errand *errand)
{
    return (char *)(errand->stripes + errand->stripe_count);
}

static inline size_t given_in(const struct errand *errand)
{
    return errand->kind == OMPI_RMA_SWAP ? 2 * errand->size : errand->gives ? errand->size : 0;
}

static inline size_t fetched_in(const struct errand *errand)
{
    return errand->fetches ? errand->size : 0;
}

static inline char *results_of(struct errand *errand)
{
    return operands_of(errand) + given_in(errand);
}

static inline size_t length_of(struct errand *errand)
{
    size_t length = (size_t)(results_of(errand) - (char *)errand) + fetched_in(errand);
    return OPAL_ROUND_UP(length, _Alignof(struct errand));
}

/* An origin's errands, in order. One of a single word is in the same cache line as the rest. */
struct tray {
    atomic_bool done;
    uint8_t target; /* whose errands are due */
    int16_t status;
    uint32_t used;
    char errands[TRAY_SIZE];
};

/* A rank that the tray has errands for. */
struct target {
    int rank;
    uint64_t cost; /* what they would take from here, in nanoseconds */
};

/* Results in the tray, and where they go. */
struct fetch {
    char *to;
    const char *from;
    size_t size;
};

/* Which way is faster for long copies: see remote.c. */
struct race {
    unsigned copies;
    bool leader;       /* true for the kernel */
    uint64_t paces[2]; /* of the tray and the kernel, in nanoseconds for a MiB */
};

/* A copy of another rank's regions. */
struct known_regions {
    struct ompi_regions regions;
    uint64_t changes;
};

struct module {
    struct opal_shm memory;
    size_t desk_size, tray_offset;
    unsigned lock_calls;
    uint64_t probe;              /* for a neighbour to try cross-memory calls on */
    struct known_regions *known; /* by rank, for a dynamic window */

    struct race puts, gets;

    /* Of this rank's tray. */
    size_t used;
    bool served; /* the last target did its errands itself */
    int target_count, fetch_count;
    struct target targets[MOST_TARGETS];
    struct fetch fetches[MOST_FETCHES];

    struct ompi_win *win;
    bool attended;
    TAILQ_ENTRY(module) link;
};

static inline struct desk *desk_of(const struct ompi_win *win, int rank)
{
    const struct module *module = win->module;
    return (struct desk *)((char *)module->memory.base + (size_t)rank * module->desk_size);
}

static inline struct tray *tray_of(const struct ompi_win *win, int rank)
{
    const struct module *module = win->module;
    return (struct tray *)((char *)desk_of(win, rank) + module->tray_offset);
}

/* lock.c */
int sm_lock(struct ompi_win *win, int rank, int type);
int sm_unlock(struct ompi_win *win, int rank, int type);
void sm_wake(struct ompi_win *win, int rank);

/* atomic.c */

/* A step of a wait for a rank that is at work and waits for nobody. No other thread gets in. */
void sm_pause(unsigned *steps);

void sm_take_guard(struct desk *desk);

static inline void sm_release_guard(struct desk *desk)
{
    atomic_store_explicit(&desk->guard, false, memory_order_release);
}

void sm_apply_mapped(struct ompi_win *win, struct ompi_rma *rma);
bool sm_try_word(struct ompi_win *win, struct ompi_rma_word *word);

/* remote.c. Unless they are wanted at once, results may come with the next delivery. */
int sm_apply_remote(struct ompi_win *win, struct ompi_rma *rma, bool at_once);

/* errand.c. A pid of 0 is this process. The caller of the second holds the target's guard. */
int sm_copy_across(pid_t pid, bool writes, struct ompi_cursor *remote, void *local);
int sm_run_errands(struct tray *tray, pid_t pid);

/* tray.c */
void sm_attend(struct module *module);
void sm_leave(struct module *module);

/* Do the errands that are offered to this rank, and return whether there were any. */
bool sm_take_offer(struct ompi_win *win);

/* False if an offer to the rank is plainly of no use. */
bool sm_may_attend(const struct ompi_win *win, int rank);

/* Get this rank's errands done, if it has any, and hand out their results. */
int sm_deliver(struct ompi_win *win);
