/* SPDX-License-Identifier: BSD-3-Clause */
/* Windows. This layer checks calls and keeps track of epochs; an osc component moves the data. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/info/info.h"
#include "ompi/win/regions.h"
#include "opal/util/shm.h"

#include <stdatomic.h>

/* In place of a rank. */
enum { OMPI_WIN_ALL = MPI_ANY_SOURCE };

/* What MPI_Win_post tells an origin, and MPI_Win_complete a target. */
enum ompi_win_signal { OMPI_WIN_POSTED, OMPI_WIN_COMPLETED, OMPI_WIN_SIGNALS };

/* How many signals of each kind have come from one rank, modulo 256. */
struct ompi_win_signals {
    _Atomic uint8_t count[OMPI_WIN_SIGNALS];
};

/* What this process knows of one rank of a window. */
struct ompi_win_part {
    uintptr_t base; /* what the component wants added to displacements */
    int64_t size, unit;
    char *mapped;  /* where its memory is in this process, or NULL */
    bool open;     /* by MPI_Win_start or MPI_Win_lock */
    uint16_t lock; /* the type of the lock that was really taken, or 0 */
    uint8_t signals_taken[OMPI_WIN_SIGNALS];
};

enum ompi_win_epoch {
    OMPI_EPOCH_NONE,
    OMPI_EPOCH_START,
    OMPI_EPOCH_LOCK,
    OMPI_EPOCH_LOCK_ALL, /* from here on, every rank is open */
    OMPI_EPOCH_FENCE,
};

struct ompi_win_ranks {
    int *items;
    int count, capacity;
};

struct ompi_win {
    struct ompi_object object;
    int rank, size;
    int flavor;
    struct ompi_win_part *parts;

    /* Set by the component. */
    const struct ompi_osc_component *osc;
    void *module;
    bool direct; /* each part's base is its memory here, and a copy is all that a put or get is */
    struct ompi_win_signals *signals; /* by the rank that sends them */

    enum ompi_win_epoch epoch; /* of access */
    bool accessed;             /* since the last fence */
    bool polling;              /* the last operation may be one that the program repeats to wait */
    bool exposed;              /* by MPI_Win_post */
    bool all_locked;           /* MPI_Win_lock_all really took its locks */
    int lock_count;            /* of calls of MPI_Win_lock that are in force */
    unsigned polls;            /* counts the calls that programs repeat while they wait */
    uint64_t last_word;        /* what the last atomic instruction found */
    struct ompi_win_ranks targets, origins;

    /* A clone, whose error handler and name are the window's. */
    struct ompi_comm *comm;
    bool named;
    bool helped; /* it holds the progress thread */

    char *base;              /* this rank's memory */
    bool owns_base;          /* which is private memory that the window allocated */
    struct opal_shm segment; /* the memory of all ranks, if they share it */
    struct ompi_regions regions;

    struct ompi_info *hints;
    struct ompi_attributes attributes;
    struct ompi_attribute_value predefined[MPI_WIN_MODEL - MPI_WIN_BASE + 1];
    LIST_ENTRY(ompi_win) link;
};

/* NULL for a handle that is null or not valid. */
static inline struct ompi_win *ompi_win_from(MPI_Win handle)
{
    return ompi_handle_is_predefined(handle) ? NULL : ompi_object_from(handle, OMPI_KIND_WIN);
}

static inline MPI_Win ompi_win_handle(const struct ompi_win *win)
{
    return win ? (MPI_Win)win : MPI_WIN_NULL;
}

/* Drop the windows that the program has left. No callbacks run. Before the transports close. */
void ompi_win_close_all(void);

/* Collective: succeed only if status is 0 at every rank. */
OPAL_MUST_CHECK int ompi_win_agree(struct ompi_win *win, int status);

/* Collective: map size zero bytes in all ranks, or in none. Each pays for its own range. */
OPAL_MUST_CHECK int ompi_win_share(struct ompi_win *win, size_t size, size_t own_offset,
                                   size_t own_size, struct opal_shm *shm);

/* Give that memory up. It may be kept for a later window. Accepts a zeroed struct. */
void ompi_win_unshare(const struct ompi_win *win, struct opal_shm *shm);
void ompi_win_drop_spare_segments(void);

/* For a describe function: the wait is for this rank, or with MPI_ANY_SOURCE for some rank. */
static inline void ompi_win_report(const struct ompi_win *win, int rank,
                                   struct ompi_wait_report *report)
{
    ompi_wait_report_add(report,
                         (struct ompi_await){OMPI_AWAIT_RECEIVE, win->comm, rank, MPI_ANY_TAG});
}
