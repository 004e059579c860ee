/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's one libevent loop.
 *
 * One thread at a time runs it, and only that thread touches runtime state. In a daemon or tool
 * that is the main thread. In a rank it is whichever thread is in opal_loop_call() or
 * opal_loop_wait(), until something needs events at all times and starts the progress thread.
 */
#pragma once

#include "opal/util/error.h"

#include <event2/event.h>

/* Counted: the last close stops the progress thread and frees the loop. */
OPAL_MUST_CHECK int opal_loop_open(void);
void opal_loop_close(void);

struct event_base *opal_loop_base(void);

/* From now on a thread of its own, with all signals blocked, runs the loop. Idempotent. */
OPAL_MUST_CHECK int opal_loop_start_thread(void);

/* Run function on the loop later, in the order of posting. Any thread. */
OPAL_MUST_CHECK int opal_loop_post(void (*function)(void *arg), void *arg);

/* Run function as the loop's thread would, and return its status and explanation. Any thread. */
int opal_loop_call(int (*function)(void *arg), void *arg);

/* Block until a loop callback has set *done, running the loop unless another thread does. Gives
 * OPAL_ERR_TIMEOUT after seconds: 0 handles only what is ready, and a negative time has no limit.
 * Not from a loop callback.
 */
OPAL_MUST_CHECK int opal_loop_wait(const _Atomic bool *done, double seconds);

struct timeval opal_timeval(double seconds);
