/* SPDX-License-Identifier: BSD-3-Clause */
/* Reasons why a rank that is blocked in MPI may yet go on without its job's other ranks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* A transport's reason: packets that it has taken may still be on their way. Once a rank has ended,
 * the counts of packets cannot tell that. Hold the lock.
 */
struct ompi_excuse {
    bool (*holds)(void);
    LIST_ENTRY(ompi_excuse) link;
};

void ompi_excuse_add(struct ompi_excuse *excuse);
void ompi_excuse_remove(struct ompi_excuse *excuse);

/* Whether there is any, given how many threads are blocked in MPI. */
bool ompi_is_excused(size_t blocked_threads);
