/* SPDX-License-Identifier: BSD-3-Clause */
/* A caller's array of counts or displacements, read in place whichever width it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ompi_counts {
    const void *values;
    bool wide;
};

/* From an array of int, MPI_Aint, MPI_Count or int64_t. */
#define OMPI_COUNTS(array) ((struct ompi_counts){(array), sizeof *(array) == sizeof(int64_t)})

static inline int64_t ompi_counts_at(struct ompi_counts counts, int64_t index)
{
    return counts.wide ? ((const int64_t *)counts.values)[index]
                       : ((const int *)counts.values)[index];
}
