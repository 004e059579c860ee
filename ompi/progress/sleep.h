/* SPDX-License-Identifier: BSD-3-Clause */
/* Sleeping in the kernel until a peer, a socket or another thread has something for this rank. */
#pragma once

#include "ompi/progress/doorbell.h"
#include "opal/util/error.h"

/* Have peers wake this process through a zeroed doorbell in shared memory; with NULL, no longer. */
void ompi_sleep_use_doorbell(struct ompi_doorbell *shared);

/* Also wake when a descriptor is readable. A transport with many gives its epoll descriptor. */
OPAL_MUST_CHECK int ompi_sleep_watch(int fd);
void ompi_sleep_unwatch(int fd);

/* Ask to be woken. The caller then tests once more what it waits for, and sleeps or disarms. */
void ompi_sleep_arm(void);
void ompi_sleep_disarm(void);

/* Sleep for at most this long, unless there is progress to make. Returns false if the time ran out.
 * Of several threads, one sleeps on the doorbell and the others behind it.
 */
bool ompi_sleep(uint64_t nanoseconds);

/* In all such sleeps so far. */
extern uint64_t ompi_nanoseconds_asleep;

/* Whether a thread sleeps on the doorbell. */
bool ompi_sleep_has_sleeper(void);

/* Wake the threads that sleep, since what they wait for may have happened. */
void ompi_sleep_interrupt(void);
