/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread that has the right to run callbacks is the driver. Threads that wait while another
 * drives are woken by the driver, which alone may look at their flags. The progress thread is
 * just a waiter whose flag is set by the last close.
 */
#include "opal/event/loop.h"

#include "opal/util/clock.h"

#include <event2/thread.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct task {
    void (*function)(void *arg);
    void *arg;
    STAILQ_ENTRY(task) link;
};

STAILQ_HEAD(task_queue, task);

struct waiter {
    const _Atomic bool *done;
    bool released;
    LIST_ENTRY(waiter) link;
};

static struct {
    unsigned users;
    struct event_base *base;
    struct event *wake;  /* runs the tasks, and so ends the driver's turn */
    struct event *alarm; /* ends the driver's turn at its deadline */
    struct task_queue tasks;
    LIST_HEAD(, waiter) waiters;
    bool driven;
    bool threaded; /* then only the progress thread may start to drive */
    _Atomic bool stopping;
    pthread_t thread;
} loop = {.tasks = STAILQ_HEAD_INITIALIZER(loop.tasks)};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER; /* over a whole open or close */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Thread_local bool driving;

struct timeval opal_timeval(double seconds)
{
    int64_t micros = (int64_t)(OPAL_MIN(OPAL_MAX(seconds, 0), INT32_MAX) * 1e6 + 0.5);
    return (struct timeval){.tv_sec = micros / 1000000, .tv_usec = micros % 1000000};
}

struct event_base *opal_loop_base(void)
{
    return loop.base;
}

/* Without memory for a timer, an event that comes early is better than one that never does. */
static void schedule(struct event *event, struct timeval delay)
{
    if (evtimer_add(event, &delay))
        event_active(event, EV_TIMEOUT, 0);
}

/* As a timer and not by event_active(), so that tasks which post tasks cannot starve descriptors.
 */
static void wake_driver(void)
{
    schedule(loop.wake, (struct timeval){0});
}

static void run_tasks(evutil_socket_t fd, short what, void *arg)
{
    struct task_queue due = STAILQ_HEAD_INITIALIZER(due);
    pthread_mutex_lock(&lock);
    STAILQ_CONCAT(&due, &loop.tasks);
    pthread_mutex_unlock(&lock);

    for (struct task *task = STAILQ_FIRST(&due), *next; task; task = next) {
        next = STAILQ_NEXT(task, link);
        task->function(task->arg);
        free(task);
    }
}

int opal_loop_post(void (*function)(void *arg), void *arg)
{
    struct task *task = malloc(sizeof *task);
    if (!task)
        return opal_fail_memory();
    *task = (struct task){function, arg};
    pthread_mutex_lock(&lock);
    STAILQ_INSERT_TAIL(&loop.tasks, task, link);
    wake_driver();
    pthread_mutex_unlock(&lock);
    return OPAL_OK;
}

/* The functions from here to opal_loop_wait() are called with the lock held. */

static bool try_to_drive(void)
{
    if (loop.driven || (loop.threaded && !pthread_equal(loop.thread, pthread_self())))
        return false;
    loop.driven = driving = true;
    return true;
}

static void stop_driving(void)
{
    loop.driven = driving = false;
    pthread_cond_broadcast(&changed);
}

static void release_waiters(void)
{
    struct waiter *waiter;
    LIST_FOREACH(waiter, &loop.waiters, link) {
        if (*waiter->done) {
            waiter->released = true;
            pthread_cond_broadcast(&changed);
        }
    }
}

static void take_turn(double seconds)
{
    bool limited = seconds > 0 && isfinite(seconds);
    pthread_mutex_unlock(&lock);
    if (limited)
        schedule(loop.alarm, opal_timeval(seconds));
    event_base_loop(loop.base,
                    EVLOOP_ONCE | (seconds > 0 ? EVLOOP_NO_EXIT_ON_EMPTY : EVLOOP_NONBLOCK));
    if (limited)
        evtimer_del(loop.alarm);
    pthread_mutex_lock(&lock);
}

static void drive(struct waiter *self, double deadline)
{
    release_waiters();
    for (bool late = false; !self->released && !late; late = opal_now() >= deadline) {
        take_turn(deadline - opal_now());
        release_waiters();
    }
}

/* False once the deadline has passed. A flag that is set by then still counts, but the waiter may
 * leave only when the callback that set it has returned.
 */
static bool await_change(const struct waiter *self, double deadline)
{
    bool late = opal_now() >= deadline;
    if (late && !*self->done)
        return false;
    struct timeval limit = opal_timeval(late ? INFINITY : deadline);
    pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC,
                           &(struct timespec){limit.tv_sec, limit.tv_usec * 1000});
    return true;
}

static void await(struct waiter *self, double deadline)
{
    if (loop.driven)
        wake_driver(); /* the flag may be set already */
    while (!self->released) {
        if (try_to_drive()) {
            drive(self, deadline);
            stop_driving();
            return;
        }
        if (!await_change(self, deadline))
            return;
    }
}

int opal_loop_wait(const _Atomic bool *done, double seconds)
{
    if (driving)
        return *done ? OPAL_OK : opal_fail(OPAL_ERR_UNSUPPORTED, "a loop callback cannot wait");
    struct waiter self = {done};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&loop.waiters, &self, link);
    await(&self, seconds < 0 ? INFINITY : opal_now() + seconds);
    LIST_REMOVE(&self, link);
    pthread_mutex_unlock(&lock);
    return self.released ? OPAL_OK : opal_fail(OPAL_ERR_TIMEOUT, "no answer within %g s", seconds);
}

struct call {
    int (*function)(void *arg);
    void *arg;
    int status;
    char *explanation;
    _Atomic bool done;
};

static void run_call(void *arg)
{
    struct call *call = arg;
    call->status = call->function(call->arg);
    call->explanation = call->status ? strdup(opal_error_text()) : NULL;
    call->done = true;
}

static int call_through_driver(struct call call)
{
    int status = opal_loop_post(run_call, &call);
    if (!status)
        status = opal_loop_wait(&call.done, -1);
    if (!status && call.status)
        status =
            opal_fail(call.status, "%s", call.explanation ? call.explanation : "out of memory");
    free(call.explanation);
    return status;
}

int opal_loop_call(int (*function)(void *arg), void *arg)
{
    if (driving)
        return function(arg);
    pthread_mutex_lock(&lock);
    bool direct = STAILQ_EMPTY(&loop.tasks) && try_to_drive();
    pthread_mutex_unlock(&lock);
    if (!direct)
        return call_through_driver((struct call){function, arg});

    int status = function(arg);
    pthread_mutex_lock(&lock);
    stop_driving();
    pthread_mutex_unlock(&lock);
    return status;
}

static void *run_thread(void *arg)
{
    pthread_setname_np(pthread_self(), "starling-loop");
    return (void *)(intptr_t)opal_loop_wait(&loop.stopping, -1);
}

int opal_loop_start_thread(void)
{
    int error = 0;
    pthread_mutex_lock(&lock);
    if (!loop.threaded) {
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        error = pthread_create(&loop.thread, NULL, run_thread, NULL);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        loop.threaded = !error;
    }
    pthread_mutex_unlock(&lock);
    if (error)
        return opal_fail(OPAL_ERR_NO_RESOURCE, "cannot start a thread: %s", strerror(error));
    return OPAL_OK;
}

static void request_stop(evutil_socket_t fd, short what, void *arg)
{
    loop.stopping = true;
}

static void stop_thread(void)
{
    /* The progress thread has no deadline, so the alarm is free, and this cannot fail. */
    evtimer_assign(loop.alarm, loop.base, request_stop, NULL);
    event_active(loop.alarm, EV_TIMEOUT, 0);
    pthread_join(loop.thread, NULL);
    loop.threaded = false;
    loop.stopping = false;
}

static void destroy_loop(void)
{
    if (loop.threaded)
        stop_thread();
    for (struct task *task = STAILQ_FIRST(&loop.tasks), *next; task; task = next) {
        next = STAILQ_NEXT(task, link);
        free(task);
    }
    STAILQ_INIT(&loop.tasks);
    if (loop.wake)
        event_free(loop.wake);
    if (loop.alarm)
        event_free(loop.alarm);
    event_base_free(loop.base);
    loop.base = NULL;
}

static int create_loop(void)
{
    if (evthread_use_pthreads() < 0 || !(loop.base = event_base_new()))
        return opal_fail_errno("cannot make an event loop");
    loop.wake = evtimer_new(loop.base, run_tasks, NULL);
    loop.alarm = evtimer_new(loop.base, run_tasks, NULL);
    if (!loop.wake || !loop.alarm) {
        destroy_loop();
        return opal_fail_memory();
    }
    return OPAL_OK;
}

int opal_loop_open(void)
{
    pthread_mutex_lock(&open_lock);
    int status = loop.users ? OPAL_OK : create_loop();
    if (!status)
        loop.users++;
    pthread_mutex_unlock(&open_lock);
    return status;
}

void opal_loop_close(void)
{
    pthread_mutex_lock(&open_lock);
    if (loop.users && --loop.users == 0)
        destroy_loop();
    pthread_mutex_unlock(&open_lock);
}
