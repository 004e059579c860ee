/* SPDX-License-Identifier: BSD-3-Clause */
/* The waiting policy: spin, then yield, then sleep.
 *
 * Spinning is best while the peer runs on another core; yielding, when the peer needs this core;
 * and sleeping, when the wait is long or the core's other user would keep it for a whole time
 * slice. Nobody says which is the case, and it changes, so the policy learns it from its own
 * yields.
 */
#include "ompi/progress/progress.h"

#include "ompi/progress/sleep.h"
#include "opal/util/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    FULL_SPIN = 128,      /* steps: a few microseconds, which covers a reply from a running peer */
    PROBE_INTERVAL = 128, /* on a crowded core, one wait in this many tries a full spin */
    SAMPLE_YIELDS = 32,   /* between looks at whether yields give the core away */
    FEWEST_YIELDS = 8,    /* before sleeping, however long they take */
    MOST_SKIPS = 4096,
};

/* In nanoseconds. */
enum {
    YIELD_TIME = 300 * 1000,
    HOGGED_YIELD = 1000 * 1000,
    SHORTEST_SLEEP = 200 * 1000,
    LONGEST_SLEEP = 100 * 1000 * 1000,
    LONGEST_NAP = 1000 * 1000,
};

static struct {
    bool crowded;   /* recent yields let something else run */
    unsigned spin;  /* steps to spin before the first yield */
    unsigned waits; /* that went past spinning */
    unsigned yields;
    long switches;    /* the kernel's count at the last sample */
    unsigned skips;   /* how many more waits sleep without yielding */
    unsigned penalty; /* the skips that the next hogged yield earns */
} core = {.spin = FULL_SPIN};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void sample_crowding(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    core.crowded = labs(usage.ru_nivcsw - core.switches) >= SAMPLE_YIELDS / 4;
    core.switches = usage.ru_nivcsw;
    if (!core.crowded)
        core.spin = FULL_SPIN;
}

/* Returns the time after it. */
static uint64_t yield(void)
{
    int depth = ompi_lock_suspend();
    uint64_t before = opal_now_ns();
    sched_yield();
    uint64_t after = opal_now_ns();
    ompi_lock_resume(depth);

    if (after - before > HOGGED_YIELD) {
        core.skips = core.penalty;
        core.penalty = OPAL_MIN(core.penalty * 4 + 4, MOST_SKIPS);
    } else if (++core.yields % SAMPLE_YIELDS == 0) {
        core.penalty /= 2;
        sample_crowding();
    }
    return after;
}

static void enter(struct ompi_wait *wait, unsigned stage)
{
    wait->stage = stage;
    wait->steps = 0;
    if (stage == OMPI_WAIT_SLEEP)
        ompi_sleep_arm();
}

static void yield_step(struct ompi_wait *wait)
{
    /* Alone on the core, a yield only delays the answer, and serves just to notice company. */
    if (!core.crowded && !ompi_threaded && wait->steps++ % FULL_SPIN) {
        relax();
        return;
    }
    uint64_t now = yield();
    if (!wait->since)
        wait->since = now;
    if (core.skips || (++wait->yields >= FEWEST_YIELDS && now - wait->since > YIELD_TIME))
        enter(wait, OMPI_WAIT_SLEEP);
}

static void stop_spinning(struct ompi_wait *wait)
{
    if (core.crowded)
        core.spin = ++core.waits % PROBE_INTERVAL ? core.spin / 4 : FULL_SPIN;
    wait->since = 0;
    wait->yields = 0;
    if (core.skips) {
        core.skips--;
        wait->since = opal_now_ns();
        enter(wait, OMPI_WAIT_SLEEP);
    } else {
        enter(wait, OMPI_WAIT_YIELD);
        yield_step(wait);
    }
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
    uint64_t limit = OPAL_MAX(SHORTEST_SLEEP, OPAL_MIN(opal_now_ns() - wait->since, LONGEST_SLEEP));
    if (wait->calls != ompi_lock_calls) {
        wait->calls = ompi_lock_calls;
        nap(limit);
    } else if (ompi_sleep(limit)) {
        ompi_wait_finish(wait);
    }
}

void ompi_wait_finish(struct ompi_wait *wait)
{
    if (wait->stage == OMPI_WAIT_SLEEP)
        ompi_sleep_disarm();
    else if (wait->stage == OMPI_WAIT_SPIN && wait->steps)
        core.spin = OPAL_MIN(core.spin * 2, FULL_SPIN);
    wait->stage = OMPI_WAIT_FRESH;
}

OPAL_NOINLINE static void idle(struct ompi_wait *wait)
{
    if (wait->stage == OMPI_WAIT_FRESH) {
        wait->calls = ompi_lock_calls;
        enter(wait, OMPI_WAIT_SPIN);
    }
    if (wait->stage == OMPI_WAIT_SLEEP)
        sleep_step(wait);
    else if (wait->stage == OMPI_WAIT_YIELD)
        yield_step(wait);
    else if (wait->steps++ < core.spin)
        relax();
    else
        stop_spinning(wait);
}

void ompi_wait_step(struct ompi_wait *wait)
{
    if (!ompi_progress()) {
        idle(wait);
        return;
    }
    if (OPAL_UNLIKELY(ompi_threaded)) {
        ompi_sleep_interrupt();
        ompi_lock_resume(ompi_lock_suspend());
        /* The work was probably another thread's, which is no reason to stay awake. */
        if (wait->calls != ompi_lock_calls && wait->stage == OMPI_WAIT_YIELD)
            return;
    }
    ompi_wait_end(wait);
}

void ompi_progress_missed(void)
{
    static unsigned misses;
    if (++misses % FULL_SPIN == 0 || (core.crowded && !core.skips))
        yield();
    else if (core.skips)
        core.skips--;
}
