/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/progress/lock.h"

#include "ompi/progress/progress.h"
#include "ompi/progress/sleep.h"
#include "opal/util/clock.h"

#include <pthread.h>

bool ompi_threaded;
unsigned ompi_lock_calls;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t notified = PTHREAD_COND_INITIALIZER;

/* The initial-exec model makes these as cheap as globals. They are small enough for the room that
 * the loader keeps for libraries that are opened later, as by Python.
 */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
static THREAD_LOCAL int held;
static THREAD_LOCAL const char *suspended_call;

void ompi_lock_acquire(void)
{
    if (held++)
        return;
    pthread_mutex_lock(&mutex);
    ompi_lock_calls += ompi_threaded; /* else the caller is no thread that makes progress */
}

void ompi_lock_release(void)
{
    if (!held || --held)
        return;
    ompi_sleep_interrupt();
    pthread_mutex_unlock(&mutex);
}

void ompi_lock_catch_up(void)
{
    if (ompi_threaded && !held)
        ompi_lock_acquire();
}

int ompi_lock_suspend(void)
{
    int depth = held;
    if (depth) {
        held = 0;
        suspended_call = ompi_current_call;
        pthread_mutex_unlock(&mutex);
    }
    return depth;
}

void ompi_lock_resume(int depth)
{
    if (depth) {
        pthread_mutex_lock(&mutex);
        ompi_current_call = suspended_call;
        held = depth;
    }
}

bool ompi_lock_wait(uint64_t nanoseconds)
{
    const char *call = ompi_current_call;
    uint64_t end = opal_now_ns() + nanoseconds;
    struct timespec limit = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    if (!held) /* in a call that began before ompi_threaded was set */
        pthread_mutex_lock(&mutex);
    bool woken = pthread_cond_clockwait(&notified, &mutex, CLOCK_MONOTONIC, &limit) == 0;
    if (!held)
        pthread_mutex_unlock(&mutex);
    ompi_current_call = call;
    return woken;
}

void ompi_lock_notify(void)
{
    if (held)
        pthread_cond_broadcast(&notified);
}
