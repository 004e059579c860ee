/* SPDX-License-Identifier: BSD-3-Clause */
/* Stalls: waits that have slept for so long that the launcher hears of them. Hold the lock. */
#pragma once

#include "ompi/progress/progress.h"

OPAL_MUST_CHECK int ompi_stall_open(void);
void ompi_stall_close(void);

/* For a thread that has just looked in vain for what it awaits, and has been idle for that many
 * nanoseconds. wait is NULL in a fence of the whole job. Returns true if the thread must look once
 * more before it sleeps.
 */
bool ompi_stall_step(const struct ompi_wait *wait, uint64_t idle);

/* The thread's wait is over, or something has happened. */
void ompi_stall_end(void);
