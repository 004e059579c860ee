/* SPDX-License-Identifier: BSD-3-Clause */
/* The osc framework: carrying out one-sided operations and their synchronisation.
 *
 * One component serves a window in all its ranks. Calls come checked, in the right epoch, and never
 * for MPI_PROC_NULL or for no data. Only ranges in dynamic windows are left to the component.
 */
#pragma once

#include "ompi/op/op.h"
#include "ompi/win/win.h"
#include "opal/mca/base/mca.h"

#define OMPI_OSC_VERSION 2

enum ompi_rma_kind { OMPI_RMA_PUT, OMPI_RMA_GET, OMPI_RMA_ACCUMULATE, OMPI_RMA_SWAP };

enum { OMPI_RMA_LARGEST_SWAP = 16 };

/* One operation. The origin and the result have either as many bytes left as the target, or none.
 * But the origin of a swap is one run with two values: the new one, and the one to compare with.
 */
struct ompi_rma {
    enum ompi_rma_kind kind;
    int rank;
    struct ompi_cursor target; /* from the base of the rank's part */
    struct ompi_cursor origin, result;
    struct ompi_reducer reducer; /* of an accumulate */
};

/* An operation on one aligned integer of 4 or 8 bytes, in memory that is mapped here. */
struct ompi_rma_word {
    enum ompi_word_action {
        OMPI_WORD_READ,
        OMPI_WORD_ADD,
        OMPI_WORD_REPLACE,
        OMPI_WORD_SWAP
    } action;
    int rank;
    void *memory;
    size_t size;
    uint64_t operand;
    uint64_t old; /* what was there; before a swap, what to compare with */
};

struct ompi_osc_component {
    struct opal_component base;
    bool needs_progress; /* of the target, for operations on it to complete */

    /* Collective. OPAL_ERR_UNSUPPORTED, at every rank, lets the next component try. */
    int (*open)(struct ompi_win *win);
    /* Not collective. Also follows an open that failed, if that has set win->module. */
    void (*close)(struct ompi_win *win);

    /* Start an operation, which it may change. If request is not NULL and the operation still needs
     * its buffers, replace *request with one that completes when it no longer does.
     */
    int (*issue)(struct ompi_win *win, struct ompi_rma *rma, struct ompi_request **request);

    /* The next three also take OMPI_WIN_ALL. Flushing completes the operations on a rank: at the
     * origin, or remotely too. Unlocking does the latter.
     */
    int (*flush)(struct ompi_win *win, int rank, bool remotely);
    int (*lock)(struct ompi_win *win, int rank, int type);
    int (*unlock)(struct ompi_win *win, int rank, int type);

    /* Count a signal in the rank's win->signals, once the earlier operations on it are complete. */
    int (*signal)(struct ompi_win *win, int rank, enum ompi_win_signal signal);

    /* Optional: called before and after each change of win->regions. */
    void (*before_regions_change)(struct ompi_win *win);
    void (*after_regions_change)(struct ompi_win *win);

    /* Optional, for direct windows: carry out such an operation now, or return false. */
    bool (*try_word)(struct ompi_win *win, struct ompi_rma_word *word);

    /* Optional, collective: do what a flush and a barrier would, or return false at every rank. */
    bool (*try_fence)(struct ompi_win *win);

    /* Optional. With it, lock() need only ask for one rank's lock, and this waits until it is held.
     */
    void (*await_lock)(struct ompi_win *win, int rank);
};

extern struct opal_framework ompi_osc_framework;

/* Collective: open the best component that can serve the window. */
OPAL_MUST_CHECK int ompi_osc_select(struct ompi_win *win);

/* Carry out an operation whose target is in this process. The caller sees to atomicity. */
void ompi_rma_apply(struct ompi_rma *rma);

/* The reducer of an accumulate, in a form that another process understands. */
struct ompi_rma_reduction {
    uint16_t op, type; /* predefined handles */
};

/* Neither does anything for other kinds of operation. */
static inline struct ompi_rma_reduction ompi_rma_encode(const struct ompi_rma *rma)
{
    if (rma->kind != OMPI_RMA_ACCUMULATE)
        return (struct ompi_rma_reduction){0};
    const struct ompi_datatype *basic = ompi_datatype_basic(rma->reducer.type);
    return (struct ompi_rma_reduction){(uint16_t)(uintptr_t)rma->reducer.op->handle,
                                       (uint16_t)(uintptr_t)(basic ? basic->handle : MPI_BYTE)};
}

OPAL_MUST_CHECK int ompi_rma_decode(struct ompi_rma *rma, struct ompi_rma_reduction reduction);

/* The operation may be cut at multiples of this many bytes. */
static inline size_t ompi_rma_unit(const struct ompi_rma *rma)
{
    if (rma->kind == OMPI_RMA_SWAP)
        return rma->target.size;
    return rma->kind == OMPI_RMA_ACCUMULATE ? rma->reducer.unit : 1;
}

/* How many bytes of the origin go with size bytes of the target. */
static inline size_t ompi_rma_given(const struct ompi_rma *rma, size_t size)
{
    if (rma->kind == OMPI_RMA_SWAP)
        return 2 * size;
    return rma->origin.size ? size : 0;
}
