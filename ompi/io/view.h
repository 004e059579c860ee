/* SPDX-License-Identifier: BSD-3-Clause */
/* A view: the bytes of a file that a rank sees, as one stream. */
#pragma once

#include "ompi/datatype/cursor.h"
#include "ompi/io/datarep.h"

struct ompi_view {
    int64_t displacement;
    struct ompi_datatype *etype, *filetype; /* as the program gave them */
    struct ompi_datatype *layout;           /* the filetype as it lies in the file */
    int64_t unit;                           /* the bytes of an etype there */
    bool ascending;                         /* each byte of the stream lies behind the one before */
    const struct ompi_datarep *datarep;
    char datarep_name[MPI_MAX_DATAREP_STRING];
};

#define OMPI_VIEW_OF_BYTES \
    ((struct ompi_view){0, ompi_byte, ompi_byte, ompi_byte, 1, true, NULL, "native"})

void ompi_view_clear(struct ompi_view *view);

/* List the runs of the stream from *at up to end, with their offsets in the file, and advance *at
 * past them. Returns how many there are, up to capacity.
 */
size_t ompi_view_runs(const struct ompi_view *view, int64_t *at, int64_t end, struct ompi_run *runs,
                      size_t capacity);

/* The stream from at up to end, in an image of the file's bytes from the offset on. */
struct ompi_cursor ompi_view_cursor(const struct ompi_view *view, int64_t at, int64_t end,
                                    const char *image, int64_t offset);

/* Where a byte of the stream lies in the file. */
int64_t ompi_view_locate(const struct ompi_view *view, int64_t at);

/* The first byte of the stream, from first up to end, that lies at the offset or behind it. */
int64_t ompi_view_search(const struct ompi_view *view, int64_t first, int64_t end, int64_t offset);

/* Fails unless the stream has these bytes, at offsets that a file can have. */
OPAL_MUST_CHECK int ompi_view_check_range(const struct ompi_view *view, int64_t etypes,
                                          size_t size);
