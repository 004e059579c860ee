/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory that is attached to a dynamic window. */
#pragma once

#include "ompi/datatype/cursor.h"

struct ompi_region {
    uintptr_t start, end;
};

/* All zero is an empty set. */
struct ompi_regions {
    struct ompi_region *items; /* in order, and none is empty */
    size_t count, capacity;
    size_t empty_count; /* of attachments with no bytes */
};

OPAL_MUST_CHECK int ompi_regions_add(struct ompi_regions *regions, const void *base, size_t size);
OPAL_MUST_CHECK int ompi_regions_remove(struct ompi_regions *regions, const void *base);

/* Whether all the bytes that the cursor has left, of which there are some, are attached. */
bool ompi_regions_cover(const struct ompi_regions *regions, struct ompi_cursor data);

/* Explain that they are not, at this rank, and return MPI_ERR_RMA_RANGE. */
OPAL_COLD int ompi_regions_refuse(int rank);
