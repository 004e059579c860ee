/* SPDX-License-Identifier: BSD-3-Clause */
/* A domain: the part of a file that one aggregator handles in one round, and the ranks' pieces of
 * it. */
#pragma once

#include "ompi/io/access.h"

/* One rank's piece of one domain. */
struct ompi_piece {
    int rank; /* the other party */
    struct {
        uint64_t stripe_count, bytes;
    } header;
    struct ompi_stripes *stripes; /* from the domain's start */
    struct ompi_cursor data;
};

/* The piece that an access has in the bytes of the file from start up to end. */
OPAL_MUST_CHECK int ompi_piece_cut(struct ompi_piece *piece, const struct ompi_access *access,
                                   int64_t start, int64_t end);

/* Between the pieces' data and the domain that begins at start. Holes are not written. */
OPAL_MUST_CHECK int ompi_domain_write(struct ompi_file *file, int64_t start, size_t size,
                                      const struct ompi_piece *pieces, size_t count);
OPAL_MUST_CHECK int ompi_domain_read(struct ompi_file *file, int64_t start, size_t size,
                                     const struct ompi_piece *pieces, size_t count);
