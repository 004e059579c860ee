/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying long data through a ring in shared memory.
 *
 * Between cores that share a cache, ordinary stores are the fastest way. Between cores that do not,
 * each line of the ring has to be fetched back from the reader first, and stores that bypass the
 * cache are up to twice as fast. Virtual machines misreport their caches and move their cores, so
 * the writer of each ring times both ways now and then.
 */
#pragma once

#include "opal/util/compiler.h"

/* Starts zeroed. */
struct ompi_copier {
    bool streaming;
    uint32_t round, bytes; /* and what was copied in that round */
    uint64_t time, cost[2];
};

/* The parameter btl_base_streaming. */
extern int ompi_streaming;
enum { OMPI_STREAMING_AUTO, OMPI_STREAMING_NEVER, OMPI_STREAMING_ALWAYS };

/* Copy a chunk to the start of a cache line in a ring of up to 256 KiB. */
void ompi_copy_to_shared(struct ompi_copier *copier, void *to, const void *from, size_t size);

void ompi_copy_from_shared(void *to, const void *from, size_t size);
