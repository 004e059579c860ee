/* SPDX-License-Identifier: BSD-3-Clause */
/* Anonymous shared memory. It has no name in any file system, so nothing is left behind. Another
 * process of the same user attaches through /proc, with no help from the owner.
 */
#pragma once

#include "opal/util/error.h"

/* Plain bytes that lead a process on the same host to a segment while its owner holds it. */
struct opal_shm_address {
    uint64_t inode; /* tells the segment from whatever else has that pid and descriptor */
    int32_t pid;
    int32_t fd;
};

struct opal_shm {
    void *base; /* NULL when not mapped */
    size_t size;
    struct opal_shm_address address;
    bool owned;
};

/* Make and map size zero bytes. A range must be reserved before anyone touches it. */
OPAL_MUST_CHECK int opal_shm_create(struct opal_shm *shm, const char *label, size_t size);

/* Map the first size bytes of another process's segment. OPAL_ERR_UNREACHABLE if it is gone or
 * cannot be seen from here.
 */
OPAL_MUST_CHECK int opal_shm_attach(struct opal_shm *shm, struct opal_shm_address address,
                                    size_t size);

/* Back a range with memory, so that a shortage is an error now and not SIGBUS later. */
OPAL_MUST_CHECK int opal_shm_reserve(const struct opal_shm *shm, size_t offset, size_t size);

/* Unmap. The memory lasts until all have done so. Accepts a zeroed struct. */
void opal_shm_release(struct opal_shm *shm);
