/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying long data through a ring in shared memory.
 *
 * The fastest way depends on the processor and on the two cores. The C library's copy wins on many.
 * On others it crawls when the lines are in another core's cache, and plain vector moves win, or,
 * between cores that share no cache, stores that bypass it. Virtual machines misreport their caches
 * and move their cores, so writers and readers time each way now and then.
 */
#pragma once

#include "opal/util/compiler.h"

enum { OMPI_COPIER_SAMPLES = 11 };

/* For one kind of destination. Starts zeroed. */
struct ompi_copier {
    unsigned way, best_way;
    uint32_t round, bytes; /* and what was copied in that round */
    uint32_t best_cost;
    uint32_t timed, costs[OMPI_COPIER_SAMPLES]; /* of chunks in this round */
};

/* The parameter btl_base_streaming. */
extern int ompi_streaming;
enum { OMPI_STREAMING_AUTO, OMPI_STREAMING_NEVER, OMPI_STREAMING_ALWAYS };

/* Copy a chunk to the start of a cache line in a ring of up to 256 KiB. */
void ompi_copy_to_shared(struct ompi_copier *copier, void *to, const void *from, size_t size);

void ompi_copy_from_shared(void *to, const void *from, size_t size);
