/* SPDX-License-Identifier: BSD-3-Clause */
/* Buffers of gigabytes that need little memory. */
#pragma once

#include "test/support/check.h"

#include <sys/mman.h>
#include <unistd.h>

/* Zeroed slices, of which the first and every real_every-th has memory of its own. The others are
 * one and the same.
 */
static inline void *map_folded(size_t slice, size_t slices, size_t real_every)
{
    int both = PROT_READ | PROT_WRITE, fd = memfd_create("slice", 0);
    char *memory =
        mmap(NULL, slice * slices, both, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED && fd >= 0 && ftruncate(fd, (off_t)slice) == 0);
    for (size_t i = 0; i < slices; i++)
        CHECK(i % real_every == 0 ||
              mmap(memory + i * slice, slice, both, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) !=
                  MAP_FAILED);
    close(fd);
    return memory;
}
