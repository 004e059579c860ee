/* SPDX-License-Identifier: BSD-3-Clause */
/* Reasons why a rank that is blocked in MPI may yet go on without its job's other ranks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Between these calls, which nest, the rank is never taken to be deadlocked. They are for work in
 * flight that is no packet and that no request describes, and for a tie to other processes that is
 * no communicator. One that has a member of another job is an excuse by itself. Hold the lock.
 */
void ompi_excuse_begin(void);
void ompi_excuse_end(void);

/* Whether there is any, given how many threads are blocked in MPI. */
bool ompi_is_excused(size_t blocked_threads);
