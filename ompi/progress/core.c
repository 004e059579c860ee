/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/progress/core.h"

#include "ompi/progress/lock.h"
#include "ompi/runtime/rte.h"
#include "opal/util/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    FIRST_SAMPLE = 8, /* yields */
    LONGEST_SAMPLE = 128,
    HOGGED_YIELDS = 3, /* in one sample */
    TIMING_STRIDE = 7,
};

/* In nanoseconds. */
enum {
    TIME_SLICE = 700 * 1000,
    SHORTEST_HOG = 10 * 1000 * 1000,
    LONGEST_HOG = 1000 * 1000 * 1000,
};

static struct ompi_presence private_presence;

struct ompi_core ompi_core = {.presence = &private_presence};

static struct {
    unsigned yields, length; /* so far, and in all */
    unsigned slow_yields;
    long switches; /* the kernel's count at its start */
} sample = {.length = FIRST_SAMPLE};

static struct {
    uint64_t until; /* or 0 */
    uint64_t time;  /* that the last one was given */
} hog;

void ompi_core_show_presence(struct ompi_presence *presence)
{
    ompi_core.presence = presence;
    ompi_core_return(0);
}

int ompi_core_leave(void)
{
    atomic_store_explicit(&ompi_core.presence->running, false, memory_order_relaxed);
    return ompi_threaded ? ompi_lock_suspend() : 0;
}

void ompi_core_return(int depth)
{
    if (depth)
        ompi_lock_resume(depth);
    atomic_store_explicit(&ompi_core.presence->cpu, sched_getcpu(), memory_order_relaxed);
    atomic_store_explicit(&ompi_core.presence->running, true, memory_order_relaxed);
}

static int nth_cpu(const cpu_set_t *cpus, int n)
{
    int cpu = 0;
    while (!CPU_ISSET(cpu, cpus) || n--)
        cpu++;
    return cpu;
}

/* The kernel is slow to balance tasks that keep yielding, and the fullest core sets the pace. So
 * with more ranks than cores, each goes to its turn among them. Its binding stays as it was.
 */
static void spread_out(void)
{
    cpu_set_t allowed, home;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
        ompi_rte.local_size <= (unsigned)CPU_COUNT(&allowed))
        return;
    int cpu = nth_cpu(&allowed, (int)ompi_rte.local_rank % CPU_COUNT(&allowed));
    if (cpu == sched_getcpu())
        return;
    CPU_ZERO(&home);
    CPU_SET(cpu, &home);
    sched_setaffinity(0, sizeof home, &home);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void end_sample(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    bool crowded = labs(usage.ru_nivcsw - sample.switches) >= (long)sample.yields / 4;
    if (crowded && !sample.slow_yields && !ompi_threaded)
        spread_out();
    if (!sample.slow_yields)
        hog.time = 0;
    sample.length =
        crowded && ompi_core.crowded ? OPAL_MIN(sample.length * 2, LONGEST_SAMPLE) : FIRST_SAMPLE;
    ompi_core.crowded = crowded;
    sample.switches = usage.ru_nivcsw;
    sample.yields = sample.slow_yields = 0;
}

/* Each time that the hog is found to be still there, it is avoided for twice as long. */
static void note_slow_yield(uint64_t now)
{
    if (++sample.slow_yields < HOGGED_YIELDS)
        return;
    hog.time = OPAL_MAX(SHORTEST_HOG, OPAL_MIN(hog.time * 2, LONGEST_HOG));
    hog.until = now + hog.time;
    end_sample();
}

/* Reading the clock adds a twentieth to a switch, so while all is well only some are timed. */
static bool is_time_to_time(void)
{
    return sample.length == FIRST_SAMPLE || sample.slow_yields || hog.time ||
           sample.yields % TIMING_STRIDE == 0;
}

void ompi_core_yield(void)
{
    bool timed = is_time_to_time();
    int depth = ompi_core_leave();
    uint64_t before = timed ? opal_now_ns() : 0;
    sched_yield();
    uint64_t after = timed ? opal_now_ns() : 0;
    ompi_core_return(depth);

    sample.yields++;
    if (after - before > TIME_SLICE + (uint64_t)ompi_rte.local_size * 20 * 1000)
        note_slow_yield(after);
    else if (sample.yields >= sample.length)
        end_sample();
}

bool ompi_core_is_hogged(void)
{
    if (hog.until && opal_now_ns() > hog.until)
        hog.until = 0;
    return hog.until != 0;
}
