/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's lock. The bindings hold it for the length of each call, so the code under them is
 * written as if for one thread, except that others may run wherever it waits (progress.h). It is
 * recursive, for callbacks that call MPI. Programs without MPI_THREAD_MULTIPLE pay one branch.
 */
#pragma once

#include "opal/util/compiler.h"

/* Set before a second thread can call MPI, and never cleared. */
extern bool ompi_threaded;

void ompi_lock_acquire(void);
void ompi_lock_release(void);

static inline void ompi_enter(void)
{
    if (OPAL_UNLIKELY(ompi_threaded))
        ompi_lock_acquire();
}

static inline void ompi_leave(void)
{
    if (OPAL_UNLIKELY(ompi_threaded))
        ompi_lock_release();
}

/* Take the lock if ompi_threaded has been set since the current call began. That can happen in any
 * callback of the program, so this follows each.
 */
void ompi_lock_catch_up(void);

/* Let other threads in, around something that blocks outside MPI. Resume takes what suspend gave.
 */
int ompi_lock_suspend(void);
void ompi_lock_resume(int depth);

/* Let other threads in until one calls ompi_lock_notify(). Returns false if the time ran out. */
bool ompi_lock_wait(uint64_t nanoseconds);
void ompi_lock_notify(void);

/* How many calls have taken the lock. */
extern unsigned ompi_lock_calls;
