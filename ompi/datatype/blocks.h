/* SPDX-License-Identifier: BSD-3-Clause */
/* The innermost loops of packing and unpacking: copying many blocks of one size. */
#pragma once

#include "opal/util/compiler.h"

#include <string.h>

/* Copy from width to 2 * width bytes, as two moves that may overlap. */
static OPAL_ALWAYS_INLINE void ompi_copy_ends(char *to, const char *from, size_t size, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + size - width, from + size - width, width);
}

/* memcpy of at least one byte, without a call for small sizes. */
static inline void ompi_copy_block(char *to, const char *from, size_t size)
{
    if (size > 64)
        memcpy(to, from, size);
    else if (size > 32)
        ompi_copy_ends(to, from, size, 32);
    else if (size >= 16)
        ompi_copy_ends(to, from, size, 16);
    else if (size >= 8)
        ompi_copy_ends(to, from, size, 8);
    else if (size >= 4)
        ompi_copy_ends(to, from, size, 4);
    else if (size >= 2)
        ompi_copy_ends(to, from, size, 2);
    else
        *to = *from;
}

void ompi_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       size_t count, size_t size);

/* Between packed blocks and blocks at memory + places[i]. */
void ompi_copy_from_places(char *packed, const char *memory, const int64_t *places, size_t count,
                           size_t size);
void ompi_copy_to_places(char *memory, const int64_t *places, const char *packed, size_t count,
                         size_t size);
