/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing through a mapping, which changes many short runs of a local file and nothing between
 * them.
 */
#pragma once

#include "ompi/io/file.h"

enum {
    OMPI_FEWEST_MAPPED_RUNS = 16, /* a call for each of fewer is cheaper */
    OMPI_HUGE_PAGE = 2 << 20,
};

struct ompi_mapping {
    char *bytes; /* those that were asked for */
    void *pages;
    size_t size;
};

/* Make the bytes from start up to end ready for stores; the file grows to hold them. Returns false
 * if they cannot be had, and a plain write then meets the reason.
 */
bool ompi_mapping_open(struct ompi_mapping *mapping, const struct ompi_file *file, int64_t start,
                       int64_t end);
void ompi_mapping_close(const struct ompi_mapping *mapping);

/* Copy data to all that a cursor into a mapping has left, which is under 4 GiB. */
void ompi_mapping_store(struct ompi_cursor *image, struct ompi_cursor *data);

/* Whether runs of that size, which begin that far apart, are better stored than written one by one.
 */
bool ompi_mapping_suits(const struct ompi_file *file, uint64_t size, uint64_t stride);
