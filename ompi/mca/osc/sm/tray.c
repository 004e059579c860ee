/* SPDX-License-Identifier: BSD-3-Clause */
/* Getting a tray of errands done.
 *
 * A cross-memory call costs several times what a target needs that is polling anyway. So an origin
 * first offers its tray to the target. If that has not taken it in about the time that the calls
 * would need, the origin takes the offer back and makes them.
 */
#include "ompi/mca/osc/sm/sm.h"

#include "ompi/progress/core.h"
#include "opal/util/clock.h"
#include "opal/util/copy.h"

enum { WINDOWS_IN_TURN = 8 };

/* The windows that take offers. With many, a turn of progress looks at a few. */
static TAILQ_HEAD(, module) attended = TAILQ_HEAD_INITIALIZER(attended);

bool sm_take_offer(struct ompi_win *win)
{
    struct desk *own = desk_of(win, win->rank);
    int32_t caller = atomic_load_explicit(&own->caller, memory_order_relaxed);
    if (OPAL_LIKELY(!caller))
        return false;
    struct tray *tray = tray_of(win, caller - 1);
    __builtin_prefetch(tray);
    if (atomic_exchange(&own->guard, true))
        return false;
    bool taken = atomic_compare_exchange_strong(&own->caller, &caller, 0);
    if (taken) {
        tray->status = (int16_t)sm_run_errands(tray, 0);
        atomic_store(&tray->done, true);
    }
    sm_release_guard(own);
    return taken;
}

static bool take_offers(void)
{
    bool any = false;
    struct module *module = TAILQ_FIRST(&attended);
    for (int i = 0; module && i < WINDOWS_IN_TURN; i++, module = TAILQ_NEXT(module, link))
        any |= sm_take_offer(module->win);
    for (struct module *first; module && (first = TAILQ_FIRST(&attended)) != module;) {
        TAILQ_REMOVE(&attended, first, link);
        TAILQ_INSERT_TAIL(&attended, first, link);
    }
    return any;
}

static struct ompi_poller poller = {.poll = take_offers};

void sm_attend(struct module *module)
{
    if (TAILQ_EMPTY(&attended))
        ompi_poller_add(&poller);
    TAILQ_INSERT_HEAD(&attended, module, link);
    module->attended = true;
}

void sm_leave(struct module *module)
{
    if (!module->attended)
        return;
    TAILQ_REMOVE(&attended, module, link);
    if (TAILQ_EMPTY(&attended))
        ompi_poller_remove(&poller);
}

bool sm_may_attend(const struct ompi_win *win, int rank)
{
    if (!ompi_core.crowded)
        return true;
    const struct ompi_presence *presence =
        ompi_await_presence(&(struct ompi_await){OMPI_AWAIT_RECEIVE, win->comm, rank});
    return presence && presence->running && presence->cpu != ompi_core.presence->cpu;
}

static bool swap_caller(struct desk *desk, int32_t from, int32_t to)
{
    return atomic_compare_exchange_strong(&desk->caller, &from, to);
}

/* Returns whether the target has done the errands. Ranks that wait for each other here serve each
 * other.
 */
static bool offer(struct ompi_win *win, struct tray *tray, struct desk *desk, uint64_t patience)
{
    enum { STEPS_PER_LOOK = 8 };
    atomic_store_explicit(&tray->done, false, memory_order_relaxed);
    bool offered = false;
    uint64_t end = 0;
    for (unsigned step = 1; !tray->done; step++) {
        offered = offered || swap_caller(desk, 0, 1 + win->rank);
        sm_take_offer(win);
        ompi_core_relax();
        if (step % STEPS_PER_LOOK)
            continue;
        uint64_t now = opal_now_ns();
        end = end ? end : now + patience;
        if (now > end)
            break;
    }
    if (!offered || (!tray->done && swap_caller(desk, 1 + win->rank, 0)))
        return false;
    for (unsigned steps = 0; !tray->done;)
        if (!sm_take_offer(win))
            sm_pause(&steps);
    return true;
}

static int deliver_to(struct ompi_win *win, struct tray *tray, struct target target)
{
    struct module *module = win->module;
    struct desk *desk = desk_of(win, target.rank);
    module->served = sm_may_attend(win, target.rank) && offer(win, tray, desk, target.cost);
    if (module->served)
        return tray->status;
    sm_take_guard(desk);
    int status = sm_run_errands(tray, desk->pid);
    sm_release_guard(desk);
    return status;
}

int sm_deliver(struct ompi_win *win)
{
    struct module *module = win->module;
    if (!module->used)
        return MPI_SUCCESS;
    struct tray *tray = tray_of(win, win->rank);
    tray->used = (uint32_t)module->used;
    int status = MPI_SUCCESS;
    for (int i = 0; i < module->target_count; i++) {
        tray->target = (uint8_t)i;
        int outcome = deliver_to(win, tray, module->targets[i]);
        status = outcome ? outcome : status;
    }
    for (struct fetch *fetch = module->fetches; fetch < module->fetches + module->fetch_count;
         fetch++)
        opal_copy_small(fetch->to, fetch->from, fetch->size);
    module->used = 0;
    module->target_count = module->fetch_count = 0;
    return status;
}
