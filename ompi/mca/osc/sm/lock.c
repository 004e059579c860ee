/* SPDX-License-Identifier: BSD-3-Clause */
/* The locks of passive-target epochs.
 *
 * A free lock goes to whoever comes, since a queue would make every rank wait for one that has lost
 * its core. So that none starves, a rank now and then stands back for those that wait.
 *
 * While no lock is exclusive or awaited, MPI_Win_lock_all only raises a flag on its own desk. It
 * then looks at the locks, and a rank that takes one alone then looks at the flags, so one sees the
 * other.
 */
#include "ompi/mca/osc/sm/sm.h"

#include "opal/util/clock.h"

enum { COURTESY_PERIOD = 31, LONGEST_COURTESY_NS = 1000 * 1000 };

struct claim {
    struct ompi_win *win;
    struct desk *desk;
    int type;
};

/* A peer that cannot be reached wakes up by itself, only later. */
void sm_wake(struct ompi_win *win, int rank)
{
    struct ompi_peer *peer;
    if (!ompi_comm_peer(win->comm, rank, &peer))
        ompi_peer_wake(peer);
}

static void wake_waiters(struct ompi_win *win, const struct desk *desk)
{
    for (int other = 0; desk->waiters && other < win->size; other++)
        if (desk_of(win, other)->waiting)
            sm_wake(win, other);
}

static void release(struct ompi_win *win, struct desk *desk, int type)
{
    if (type == MPI_LOCK_EXCLUSIVE)
        desk->lock = 0;
    else if (--desk->lock)
        return;
    wake_waiters(win, desk);
}

static inline bool is_flag_in_the_way(const struct claim *claim)
{
    if (claim->type == MPI_LOCK_SHARED || !desk_of(claim->win, 0)->any_shared_all)
        return false;
    for (int rank = 0; rank < claim->win->size; rank++)
        if (desk_of(claim->win, rank)->shares_all)
            return true;
    return false;
}

/* It starts from a guess at the lock's state. */
static inline bool try_lock(const struct claim *claim, int32_t state)
{
    bool shared = claim->type == MPI_LOCK_SHARED, taken = false;
    while (!taken && (shared ? state >= 0 : state == 0))
        taken = atomic_compare_exchange_weak(&claim->desk->lock, &state,
                                             shared ? state + 1 : -1 - claim->win->rank);
    if (!taken || !is_flag_in_the_way(claim))
        return taken;
    release(claim->win, claim->desk, claim->type);
    return false;
}

static void describe_holder(const void *subject, struct ompi_wait_report *report)
{
    const struct claim *claim = subject;
    int32_t state = atomic_load_explicit(&claim->desk->lock, memory_order_relaxed);
    ompi_win_report(claim->win, state < 0 ? -1 - state : MPI_ANY_SOURCE, report);
}

static void await_lock(const struct claim *claim)
{
    struct desk *own = desk_of(claim->win, claim->win->rank);
    struct ompi_wait wait = {.describe = describe_holder, .subject = claim};
    own->waiting++;
    claim->desk->waiters++;
    while (is_flag_in_the_way(claim) || !try_lock(claim, claim->desk->lock))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    claim->desk->waiters--;
    claim->desk->waits_ended++;
    own->waiting--;
}

static void stand_back(const struct desk *desk)
{
    uint32_t ended = desk->waits_ended;
    uint64_t end = opal_now_ns() + LONGEST_COURTESY_NS;
    struct ompi_wait wait = {0};
    while (desk->waiters && desk->waits_ended == ended && opal_now_ns() < end)
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}

static void lock_one(struct ompi_win *win, int rank, int type)
{
    struct module *module = win->module;
    struct claim claim = {win, desk_of(win, rank), type};
    if (++module->lock_calls % COURTESY_PERIOD == 0 && claim.desk->waiters)
        stand_back(claim.desk);
    if (!try_lock(&claim, 0)) /* to look first would fetch the cache line twice */
        await_lock(&claim);
}

static void unlock_one(struct ompi_win *win, int rank, int type)
{
    release(win, desk_of(win, rank), type);
}

static void lower_flag(struct ompi_win *win)
{
    desk_of(win, win->rank)->shares_all = false;
    for (int rank = 0; rank < win->size; rank++)
        wake_waiters(win, desk_of(win, rank));
}

static bool try_flag(struct ompi_win *win)
{
    if (!desk_of(win, 0)->any_shared_all)
        desk_of(win, 0)->any_shared_all = true;
    desk_of(win, win->rank)->shares_all = true;
    for (int rank = 0; rank < win->size; rank++) {
        if (desk_of(win, rank)->lock < 0 || desk_of(win, rank)->waiters) {
            lower_flag(win);
            return false;
        }
    }
    return true;
}

static inline void for_each(void (*action)(struct ompi_win *, int, int), struct ompi_win *win,
                            int rank, int type)
{
    if (rank != OMPI_WIN_ALL)
        action(win, rank, type);
    else
        for (int each = 0; each < win->size; each++)
            action(win, each, type);
}

int sm_lock(struct ompi_win *win, int rank, int type)
{
    if (rank != OMPI_WIN_ALL || !try_flag(win))
        for_each(lock_one, win, rank, type);
    return MPI_SUCCESS;
}

int sm_unlock(struct ompi_win *win, int rank, int type)
{
    int status = sm_deliver(win);
    if (rank == OMPI_WIN_ALL && desk_of(win, win->rank)->shares_all)
        lower_flag(win);
    else
        for_each(unlock_one, win, rank, type);
    return status;
}
