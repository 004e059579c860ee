/* SPDX-License-Identifier: BSD-3-Clause */
/* The waiting policy: spin, then yield, then sleep.
 *
 * Spinning is best while the peer runs on another core; yielding, when the peer needs this core;
 * and sleeping, when the wait is long or the core's other user would keep it for a whole time
 * slice.
 */
#include "ompi/progress/progress.h"

#include "ompi/progress/core.h"
#include "ompi/progress/sleep.h"
#include "ompi/runtime/stall.h"
#include "opal/util/clock.h"

enum {
    SPIN = 160,        /* steps: a few microseconds, which covers a reply from a running peer */
    SPIN_REVIEW = 8,   /* on a crowded core, the steps between looks at the peers */
    FEWEST_YIELDS = 8, /* before sleeping, however long they take */
};

/* In nanoseconds. */
enum {
    YIELD_TIME = 300 * 1000,
    SHORTEST_SLEEP = 200 * 1000,
    LONGEST_SLEEP = 100 * 1000 * 1000,
    LONGEST_NAP = 1000 * 1000,
};

static void enter(struct ompi_wait *wait, unsigned stage)
{
    wait->stage = stage;
    wait->steps = 0;
    if (stage == OMPI_WAIT_SLEEP) {
        wait->since = opal_now_ns();
        ompi_sleep_arm();
    }
}

/* Spinning keeps a crowded core from others, so it must be likely to pay: each awaited rank is on
 * another core, and either runs now, or is one that this core's other ranks wait for as well.
 */
static bool is_worth_spinning(const struct ompi_wait *wait)
{
    if (!wait->describe || ompi_threaded)
        return false;
    if (wait->awaited != OMPI_ANYWHERE)
        return wait->awaited == OMPI_ON_OTHER_CORES;
    struct ompi_wait_report report;
    report.count = 0;
    report.outside = false;
    report.hurried = true;
    wait->describe(wait->subject, &report);
    if (report.outside || report.count > OMPI_WAIT_REPORT_ITEMS)
        return false;
    int cpu = atomic_load_explicit(&ompi_core.presence->cpu, memory_order_relaxed);
    for (uint64_t i = 0; i < report.count; i++) {
        const struct ompi_await *await = &report.items[i];
        const struct ompi_presence *peer = ompi_await_presence(await);
        if (!peer || atomic_load_explicit(&peer->cpu, memory_order_relaxed) == cpu)
            return false;
        if (!await->by_all && !atomic_load_explicit(&peer->running, memory_order_relaxed))
            return false;
    }
    return true;
}

static bool keeps_spinning(struct ompi_wait *wait)
{
    unsigned step = wait->steps++;
    return step < SPIN && (!ompi_core.crowded || step % SPIN_REVIEW || is_worth_spinning(wait));
}

static bool has_yielded_enough(struct ompi_wait *wait)
{
    if (wait->yields++ < FEWEST_YIELDS)
        return false;
    uint64_t now = opal_now_ns();
    if (wait->yields == FEWEST_YIELDS + 1)
        wait->since = now;
    return now - wait->since > YIELD_TIME;
}

/* While other threads make calls, they poll. This one keeps off the doorbell, which each of their
 * messages would otherwise ring.
 */
static void nap(uint64_t nanoseconds)
{
    ompi_sleep_disarm();
    ompi_lock_wait(OPAL_MIN(nanoseconds, LONGEST_NAP));
    ompi_sleep_arm();
}

static void sleep_step(struct ompi_wait *wait)
{
    uint64_t asleep = opal_now_ns() - wait->since;
    uint64_t limit = OPAL_MAX(SHORTEST_SLEEP, OPAL_MIN(asleep, LONGEST_SLEEP));
    if (ompi_stall_step(wait, asleep))
        return;
    if (wait->calls != ompi_lock_calls) {
        wait->calls = ompi_lock_calls;
        nap(limit);
    } else if (ompi_sleep(limit)) {
        ompi_wait_finish(wait);
    }
}

void ompi_wait_finish(struct ompi_wait *wait)
{
    if (wait->stage == OMPI_WAIT_SLEEP) {
        ompi_sleep_disarm();
        ompi_stall_end();
    }
    wait->stage = OMPI_WAIT_FRESH;
}

static void idle(struct ompi_wait *wait)
{
    if (wait->stage == OMPI_WAIT_FRESH) {
        wait->calls = ompi_lock_calls;
        wait->yields = 0;
        enter(wait, OMPI_WAIT_AWAKE);
    }
    if (wait->stage == OMPI_WAIT_SLEEP) {
        sleep_step(wait);
    } else if (!(ompi_threaded && wait->yields) && keeps_spinning(wait)) {
        ompi_core_relax();
    } else if (ompi_core_is_hogged() || has_yielded_enough(wait)) {
        enter(wait, OMPI_WAIT_SLEEP);
    } else {
        wait->steps = 0;
        ompi_core_yield();
    }
}

/* A rank that must give way does so at once: after a context switch, even an empty poll is slow. */
void ompi_wait_step(struct ompi_wait *wait)
{
    bool gives_way = wait->awaited == OMPI_ON_THIS_CORE && wait->stage == OMPI_WAIT_FRESH;
    if (gives_way || !ompi_progress()) {
        idle(wait);
        return;
    }
    if (OPAL_UNLIKELY(ompi_threaded)) {
        ompi_sleep_interrupt();
        ompi_lock_resume(ompi_lock_suspend());
        /* The work was probably another thread's, which is no reason to stay awake. */
        if (wait->calls != ompi_lock_calls && wait->stage == OMPI_WAIT_AWAKE)
            return;
    }
    ompi_wait_end(wait);
}

void ompi_progress_missed(void)
{
    static unsigned misses;
    if (++misses % SPIN == 0 || (ompi_core.crowded && !ompi_core_is_hogged()))
        ompi_core_yield();
}
