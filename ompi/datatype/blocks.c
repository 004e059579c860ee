/* SPDX-License-Identifier: BSD-3-Clause */
/* Everything here is inlined into the three public functions, which leaves one loop for each class
 * of block size with nothing in it but loads and stores.
 */
#include "ompi/datatype/blocks.h"

enum spacing { STRIDED, FROM_PLACES, TO_PLACES };

struct blocks {
    enum spacing spacing;
    char *to;
    const char *from;
    int64_t to_stride, from_stride;
    const int64_t *places;
    size_t count, size;
};

/* Each block takes one move of width bytes if exact, and two otherwise. Width 0 is for any size. */
static OPAL_ALWAYS_INLINE void copy_all(struct blocks blocks, size_t width, bool exact)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < blocks.count; i++) {
        char *to = blocks.to + (blocks.spacing == TO_PLACES ? blocks.places[i] : 0);
        const char *from = blocks.from + (blocks.spacing == FROM_PLACES ? blocks.places[i] : 0);
        if (exact)
            memcpy(to, from, width);
        else if (width)
            ompi_copy_ends(to, from, blocks.size, width);
        else
            memcpy(to, from, blocks.size);
        blocks.to += blocks.to_stride;
        blocks.from += blocks.from_stride;
    }
}

static OPAL_ALWAYS_INLINE void copy_by_size(struct blocks blocks)
{
    size_t size = blocks.size;
    if (size == 8)
        copy_all(blocks, 8, true);
    else if (size == 4)
        copy_all(blocks, 4, true);
    else if (size == 16)
        copy_all(blocks, 16, true);
    else if (size == 1)
        copy_all(blocks, 1, true);
    else if (size < 4)
        copy_all(blocks, 2, false);
    else if (size < 8)
        copy_all(blocks, 4, false);
    else if (size < 16)
        copy_all(blocks, 8, false);
    else if (size <= 32)
        copy_all(blocks, 16, false);
    else if (size <= 64)
        copy_all(blocks, 32, false);
    else
        copy_all(blocks, 0, false);
}

void ompi_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       size_t count, size_t size)
{
    copy_by_size((struct blocks){STRIDED, to, from, to_stride, from_stride, NULL, count, size});
}

void ompi_copy_from_places(char *packed, const char *memory, const int64_t *places, size_t count,
                           size_t size)
{
    copy_by_size(
        (struct blocks){FROM_PLACES, packed, memory, (int64_t)size, 0, places, count, size});
}

void ompi_copy_to_places(char *memory, const int64_t *places, const char *packed, size_t count,
                         size_t size)
{
    copy_by_size((struct blocks){TO_PLACES, memory, packed, 0, (int64_t)size, places, count, size});
}
