/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread naps while the program polls, and does not touch the lock. Once a nap passes without a
 * poll, it takes over: it serves, and sleeps on the rank's doorbell, until the program is back.
 * It is never in a wait (progress.h), so it has no part in hang reports.
 */
#include "ompi/progress/thread.h"

#include "ompi/progress/progress.h"
#include "ompi/progress/sleep.h"
#include "opal/util/clock.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* In nanoseconds. */
enum {
    SHORTEST_PAUSE = 250 * 1000,
    LONGEST_NAP = 4 * 1000 * 1000,
    LONGEST_SLEEP = 100 * 1000 * 1000,
};

enum { MOST_TURNS = 64 }; /* while it holds the lock */

struct thread {
    pthread_t id;
    sem_t alarm; /* ends a nap */
    atomic_bool parked, stopping;
};

static struct thread *running;
static atomic_int holders;

static unsigned turns(void)
{
    return atomic_load_explicit(&ompi_progress_turns, memory_order_relaxed);
}

static void nap(struct thread *thread, uint64_t nanoseconds)
{
    uint64_t end = opal_now_ns() + nanoseconds;
    struct timespec limit = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    sem_clockwait(&thread->alarm, CLOCK_MONOTONIC, &limit);
}

/* To make a thread takes far longer than to make a window, so it stays for the next. */
static void park_unless_held(struct thread *thread)
{
    thread->parked = true;
    while (!holders && !thread->stopping)
        sem_wait(&thread->alarm);
    thread->parked = false;
}

static bool drain(void)
{
    int count = 0;
    while (count < MOST_TURNS && ompi_progress())
        count++;
    if (count)
        ompi_lock_notify();
    return count > 0;
}

static void take_over(const struct thread *thread)
{
    uint64_t limit = SHORTEST_PAUSE;
    for (unsigned calls = ompi_lock_calls;
         !thread->stopping && calls == ompi_lock_calls && !ompi_sleep_has_sleeper();) {
        bool busy = drain();
        unsigned before = turns();
        if (busy) {
            ompi_lock_resume(ompi_lock_suspend());
        } else {
            ompi_sleep_arm();
            busy = ompi_sleep(limit);
            ompi_sleep_disarm();
        }
        if (turns() - before > 1) /* going to sleep takes one */
            return;
        limit = busy ? SHORTEST_PAUSE : OPAL_MIN(2 * limit, LONGEST_SLEEP);
    }
}

static void *run(void *subject)
{
    struct thread *thread = subject;
    for (uint64_t pause = SHORTEST_PAUSE; !thread->stopping;) {
        park_unless_held(thread);
        unsigned before = turns();
        if (!thread->stopping)
            nap(thread, pause);
        pause = OPAL_MIN(2 * pause, LONGEST_NAP);
        if (turns() != before || !holders)
            continue;
        ompi_lock_resume(1); /* which does not count as a call of the program */
        while (!thread->stopping && ompi_sleep_has_sleeper())
            ompi_lock_wait(LONGEST_SLEEP);
        if (turns() == before) {
            take_over(thread);
            pause = SHORTEST_PAUSE;
        }
        ompi_lock_suspend();
    }
    return NULL;
}

static int start(void)
{
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return opal_fail_memory();
    sem_init(&thread->alarm, false, 0);
    ompi_threaded = true;
    ompi_lock_catch_up();

    sigset_t all, before; /* signals are for the program's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread->id, NULL, run, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(thread);
        return opal_fail(OPAL_ERR_NO_RESOURCE, "cannot start a thread: %s", strerror(error));
    }
    pthread_setname_np(thread->id, "starling-serve"); /* so that it excuses no deadlock */
    running = thread;
    return OPAL_OK;
}

int ompi_progress_thread_retain(void)
{
    int status = running ? OPAL_OK : start();
    if (!status && holders++ == 0 && running->parked)
        sem_post(&running->alarm);
    return status;
}

void ompi_progress_thread_release(void)
{
    holders--;
}

void ompi_progress_thread_stop(void)
{
    struct thread *thread = running;
    if (!thread)
        return;
    running = NULL;
    thread->stopping = true;
    sem_post(&thread->alarm);
    ompi_sleep_interrupt();
    ompi_lock_notify();
    int depth = ompi_lock_suspend();
    pthread_join(thread->id, NULL);
    ompi_lock_resume(depth);
    sem_destroy(&thread->alarm);
    free(thread);
}
