/* SPDX-License-Identifier: BSD-3-Clause */
/* Epochs: which calls may follow which, and the active-target protocols. */
#include "ompi/instance/instance.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/win/calls.h"

#include <stdlib.h>

/* A fence opens an epoch only if operations follow it. */
static int check_no_access(const struct ompi_win *win)
{
    static const char *const closers[] = {
        [OMPI_EPOCH_START] = "MPI_Win_complete",
        [OMPI_EPOCH_LOCK] = "MPI_Win_unlock",
        [OMPI_EPOCH_LOCK_ALL] = "MPI_Win_unlock_all",
        [OMPI_EPOCH_FENCE] = "MPI_Win_fence",
    };
    if (win->epoch == OMPI_EPOCH_NONE || (win->epoch == OMPI_EPOCH_FENCE && !win->accessed))
        return MPI_SUCCESS;
    return opal_fail(MPI_ERR_RMA_SYNC, "an epoch is still open: call %s first",
                     closers[win->epoch]);
}

static int check_not_exposed(const struct ompi_win *win)
{
    if (win->exposed)
        return opal_fail(MPI_ERR_RMA_SYNC, "an epoch is still open: call MPI_Win_wait first");
    return MPI_SUCCESS;
}

int ompi_win_check_closed(const struct ompi_win *win)
{
    int status = check_no_access(win);
    return status ? status : check_not_exposed(win);
}

static OPAL_COLD int refuse_without(const char *opener)
{
    return opal_fail(MPI_ERR_RMA_SYNC, "no epoch of %s is open", opener);
}

static OPAL_COLD int refuse_unlocked(int rank)
{
    return opal_fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
}

static OPAL_NOINLINE void give_others_a_turn(struct ompi_win *win)
{
    if (!ompi_progress() && win->polling)
        ompi_progress_missed();
    win->polls = 0;
    win->polling = true;
}

/* Programs wait for each other by repeating calls that have nothing to wait for themselves. Now and
 * then those let messages move, and on a crowded core the other ranks run, unless the program is
 * plainly getting work done.
 */
static inline void count_poll(struct ompi_win *win, unsigned weight)
{
    enum { PERIOD = 1024 };
    if (OPAL_UNLIKELY((win->polls += weight) >= PERIOD))
        give_others_a_turn(win);
}

static inline int flush(struct ompi_win *win, int rank, bool remotely)
{
    if (!win->direct)
        return win->osc->flush(win, rank, remotely);
    if (remotely)
        atomic_thread_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_acquire);
    return MPI_SUCCESS;
}

/* Active targets */

static int meet_at_fence(struct ompi_win *win)
{
    if (win->osc->try_fence && win->osc->try_fence(win))
        return MPI_SUCCESS;
    int status = flush(win, OMPI_WIN_ALL, true);
    int met = ompi_barrier(win->comm, OMPI_BLOCKING);
    return met ? met : status;
}

int ompi_win_fence(int assertions, struct ompi_win *win)
{
    int status =
        win->epoch == OMPI_EPOCH_FENCE ? check_not_exposed(win) : ompi_win_check_closed(win);
    if (status)
        return status;
    status = meet_at_fence(win);
    win->epoch = assertions & MPI_MODE_NOSUCCEED ? OMPI_EPOCH_NONE : OMPI_EPOCH_FENCE;
    win->accessed = false;
    return status;
}

static int translate(const struct ompi_win *win, const struct ompi_group *group,
                     struct ompi_win_ranks *ranks)
{
    if (group->size > ranks->capacity) {
        int *items = reallocarray(ranks->items, (size_t)group->size, sizeof *items);
        if (!items)
            return opal_fail_memory();
        *ranks = (struct ompi_win_ranks){.items = items, .capacity = group->size};
    }
    for (int i = 0; i < group->size; i++) {
        ranks->items[i] = ompi_group_find(win->comm->group, ompi_group_name(group, i));
        if (ranks->items[i] == MPI_UNDEFINED)
            return opal_fail(MPI_ERR_GROUP, "rank %d of the group is not in the window", i);
    }
    ranks->count = group->size;
    return MPI_SUCCESS;
}

static int signal_all(struct ompi_win *win, const struct ompi_win_ranks *ranks,
                      enum ompi_win_signal signal)
{
    int status = MPI_SUCCESS;
    for (int i = 0; i < ranks->count; i++) {
        int outcome = win->osc->signal(win, ranks->items[i], signal);
        status = outcome ? outcome : status;
    }
    return status;
}

/* One signal from each of some ranks. */
struct expectation {
    struct ompi_win *win;
    const struct ompi_win_ranks *ranks;
    enum ompi_win_signal signal;
    int come; /* this many of the first are known to have */
};

static bool has_come(const struct expectation *expected, int index)
{
    const struct ompi_win *win = expected->win;
    int rank = expected->ranks->items[index];
    return atomic_load(&win->signals[rank].count[expected->signal]) !=
           win->parts[rank].signals_taken[expected->signal];
}

static bool have_all_come(void *subject)
{
    struct expectation *expected = subject;
    while (expected->come < expected->ranks->count && has_come(expected, expected->come))
        expected->come++;
    return expected->come == expected->ranks->count;
}

static void describe_missing(const void *subject, struct ompi_wait_report *report)
{
    const struct expectation *expected = subject;
    for (int i = expected->come; i < expected->ranks->count; i++)
        if (!has_come(expected, i))
            ompi_win_report(expected->win, expected->ranks->items[i], report);
}

static void take_signals(struct expectation expected)
{
    struct ompi_wait wait = {.describe = describe_missing, .subject = &expected};
    while (!have_all_come(&expected))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    for (int i = 0; i < expected.ranks->count; i++)
        expected.win->parts[expected.ranks->items[i]].signals_taken[expected.signal]++;
}

static void set_targets_open(struct ompi_win *win, bool open)
{
    win->epoch = open ? OMPI_EPOCH_START : OMPI_EPOCH_NONE;
    for (int i = 0; i < win->targets.count; i++)
        win->parts[win->targets.items[i]].open = open;
}

int ompi_win_start(const struct ompi_group *group, int assertions, struct ompi_win *win)
{
    int status = check_no_access(win);
    if (status || (status = translate(win, group, &win->targets)))
        return status;
    set_targets_open(win, true);
    if (!(assertions & MPI_MODE_NOCHECK))
        take_signals((struct expectation){win, &win->targets, OMPI_WIN_POSTED});
    return MPI_SUCCESS;
}

int ompi_win_complete(struct ompi_win *win)
{
    if (win->epoch != OMPI_EPOCH_START)
        return refuse_without("MPI_Win_start");
    int status = signal_all(win, &win->targets, OMPI_WIN_COMPLETED);
    /* Only the target can tell whether an operation on a dynamic window was in range. */
    int flushed = flush(win, OMPI_WIN_ALL, win->flavor == MPI_WIN_FLAVOR_DYNAMIC);
    set_targets_open(win, false);
    return flushed ? flushed : status;
}

int ompi_win_post(const struct ompi_group *group, int assertions, struct ompi_win *win)
{
    int status = check_not_exposed(win);
    if (status || (status = translate(win, group, &win->origins)))
        return status;
    win->exposed = true;
    if (assertions & MPI_MODE_NOCHECK)
        return MPI_SUCCESS;
    return signal_all(win, &win->origins, OMPI_WIN_POSTED);
}

int ompi_win_wait(struct ompi_win *win)
{
    if (!win->exposed)
        return refuse_without("MPI_Win_post");
    take_signals((struct expectation){win, &win->origins, OMPI_WIN_COMPLETED});
    win->exposed = false;
    return MPI_SUCCESS;
}

int ompi_win_test(struct ompi_win *win, int *flag)
{
    struct expectation expected = {win, &win->origins, OMPI_WIN_COMPLETED};
    *flag = !win->exposed || ompi_progress_test(have_all_come, &expected);
    return *flag ? ompi_win_wait(win) : MPI_SUCCESS;
}

/* Passive targets */

/* The one lock that may have been asked for and not yet granted. */
static struct {
    struct ompi_win *win; /* or NULL */
    int rank;
} asked;

/* Before another is asked for, so that locks are taken in the order of the calls. */
static inline void await_asked_lock(void)
{
    struct ompi_win *win = asked.win;
    if (OPAL_LIKELY(!win))
        return;
    asked.win = NULL;
    win->osc->await_lock(win, asked.rank);
}

/* The program goes on without the lock, unless it can load from the memory, or has other threads
 * that would then wait for it.
 */
static void await_lock_or_defer(struct ompi_win *win, int rank)
{
    asked.win = win;
    asked.rank = rank;
    if (rank == win->rank || win->parts[rank].mapped || ompi_instance_has_threads())
        await_asked_lock();
}

void ompi_win_forget_epochs(const struct ompi_win *win)
{
    if (asked.win == win)
        asked.win = NULL;
}

static void forget_lock(struct ompi_win *win, int rank)
{
    if (asked.win == win && asked.rank == rank)
        asked.win = NULL;
    win->parts[rank].open = false;
    if (--win->lock_count == 0)
        win->epoch = OMPI_EPOCH_NONE;
}

int ompi_win_lock(int type, int rank, int assertions, struct ompi_win *win)
{
    int status = win->epoch == OMPI_EPOCH_LOCK ? MPI_SUCCESS : check_no_access(win);
    if (status || rank == MPI_PROC_NULL)
        return status;
    struct ompi_win_part *part = &win->parts[rank];
    if (part->open)
        return opal_fail(MPI_ERR_RMA_SYNC, "this process has locked rank %d already", rank);
    win->epoch = OMPI_EPOCH_LOCK;
    win->lock_count++;
    part->open = true;
    part->lock = assertions & MPI_MODE_NOCHECK ? 0 : (uint16_t)type;
    if (!part->lock)
        return MPI_SUCCESS;
    await_asked_lock();
    if ((status = win->osc->lock(win, rank, type)))
        forget_lock(win, rank);
    else if (win->osc->await_lock)
        await_lock_or_defer(win, rank);
    return status;
}

int ompi_win_unlock(int rank, struct ompi_win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    const struct ompi_win_part *part = &win->parts[rank];
    if (win->epoch != OMPI_EPOCH_LOCK || !part->open)
        return win->epoch == OMPI_EPOCH_LOCK ? refuse_unlocked(rank)
                                             : refuse_without("MPI_Win_lock");
    int status = part->lock ? win->osc->unlock(win, rank, part->lock) : flush(win, rank, true);
    forget_lock(win, rank);
    count_poll(win, 4);
    return status;
}

int ompi_win_lock_all(int assertions, struct ompi_win *win)
{
    int status = check_no_access(win);
    if (status)
        return status;
    await_asked_lock();
    win->epoch = OMPI_EPOCH_LOCK_ALL;
    win->all_locked = !(assertions & MPI_MODE_NOCHECK);
    return win->all_locked ? win->osc->lock(win, OMPI_WIN_ALL, MPI_LOCK_SHARED) : MPI_SUCCESS;
}

int ompi_win_unlock_all(struct ompi_win *win)
{
    if (win->epoch != OMPI_EPOCH_LOCK_ALL)
        return refuse_without("MPI_Win_lock_all");
    int status = win->all_locked ? win->osc->unlock(win, OMPI_WIN_ALL, MPI_LOCK_SHARED)
                                 : flush(win, OMPI_WIN_ALL, true);
    win->epoch = OMPI_EPOCH_NONE;
    win->all_locked = false;
    count_poll(win, 4);
    return status;
}

int ompi_win_flush(struct ompi_win *win, int rank, bool remotely)
{
    if (OPAL_UNLIKELY(rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    if (win->epoch != OMPI_EPOCH_LOCK_ALL) {
        if (win->epoch != OMPI_EPOCH_LOCK)
            return refuse_without("MPI_Win_lock or MPI_Win_lock_all");
        if (rank != OMPI_WIN_ALL && !win->parts[rank].open)
            return refuse_unlocked(rank);
    }
    count_poll(win, win->direct ? 1 : 32);
    return flush(win, rank, remotely);
}

int ompi_win_sync(struct ompi_win *win)
{
    win->polling = true;
    count_poll(win, 64);
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}
