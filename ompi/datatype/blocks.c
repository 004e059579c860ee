/* SPDX-License-Identifier: BSD-3-Clause */
/* Everything here is inlined into the three public functions, which leaves one loop for each class
 * of block size with nothing in it but loads and stores.
 */
#include "ompi/datatype/blocks.h"

#include <stdlib.h>

enum { FAR_STRIDE = 512, FEW_BLOCKS = 256 };

enum spacing { STRIDED, FROM_PLACES, TO_PLACES };

struct blocks {
    enum spacing spacing;
    char *to;
    const char *from;
    int64_t to_stride, from_stride;
    const int64_t *places;
    size_t count, size;
};

/* How a block is copied, with moves of some width. Stores are scarcer than loads, so words that
 * come to lie together are stored in pairs.
 */
enum method { PAIRED, ONE_MOVE, TWO_MOVES, MANY_MOVES, LIBRARY };

static OPAL_ALWAYS_INLINE const char *source(const struct blocks *blocks, int64_t index)
{
    return blocks->from +
           (blocks->spacing == FROM_PLACES ? blocks->places[index] : index * blocks->from_stride);
}

static OPAL_ALWAYS_INLINE void copy_one(const struct blocks *blocks, int64_t index,
                                        enum method method, size_t width)
{
    char *to = blocks->to +
               (blocks->spacing == TO_PLACES ? blocks->places[index] : index * blocks->to_stride);
    const char *from = source(blocks, index);
    if (method <= ONE_MOVE) {
        memcpy(to, from, width);
    } else if (method == TWO_MOVES) {
        ompi_copy_ends(to, from, blocks->size, width);
    } else if (method == MANY_MOVES) {
        for (size_t at = 0; at < blocks->size - width; at += width)
            memcpy(to + at, from + at, width);
        memcpy(to + blocks->size - width, from + blocks->size - width, width);
    } else {
        memcpy(to, from, blocks->size);
    }
}

static OPAL_ALWAYS_INLINE void copy_two(const struct blocks *blocks, int64_t index,
                                        enum method method, size_t width)
{
    if (method == PAIRED) {
        uint64_t first, second;
        memcpy(&first, source(blocks, index), sizeof first);
        memcpy(&second, source(blocks, index + 1), sizeof second);
        uint64_t __attribute__((vector_size(16))) pair = {first, second};
        memcpy(blocks->to + index * sizeof first, &pair, sizeof pair);
    } else {
        copy_one(blocks, index, method, width);
        copy_one(blocks, index + 1, method, width);
    }
}

static OPAL_ALWAYS_INLINE void advance(struct blocks *blocks, int64_t count)
{
    blocks->to += count * blocks->to_stride;
    blocks->from += count * blocks->from_stride;
    if (blocks->spacing != STRIDED)
        blocks->places += count;
    blocks->count -= count;
}

/* Small blocks go four at a time, or stepping the addresses would take longer than the moves. Many
 * that are far apart wait for memory instead, and the processor prefetches best for a plain loop.
 */
static OPAL_ALWAYS_INLINE void copy_all(struct blocks blocks, enum method method, size_t width)
{
    bool near = llabs(blocks.to_stride) < FAR_STRIDE && llabs(blocks.from_stride) < FAR_STRIDE;
    bool by_fours = method <= TWO_MOVES && (near || blocks.count <= FEW_BLOCKS);
    for (; by_fours && blocks.count >= 4; advance(&blocks, 4)) {
        copy_two(&blocks, 0, method, width);
        copy_two(&blocks, 2, method, width);
    }
    for (; blocks.count > 0; advance(&blocks, 1))
        copy_one(&blocks, 0, method, width);
}

static OPAL_ALWAYS_INLINE void copy_by_size(struct blocks blocks)
{
    size_t size = blocks.size;
    if (size == 8 && blocks.to_stride == 8)
        copy_all(blocks, PAIRED, 8);
    else if (size == 8)
        copy_all(blocks, ONE_MOVE, 8);
    else if (size == 4)
        copy_all(blocks, ONE_MOVE, 4);
    else if (size == 16)
        copy_all(blocks, ONE_MOVE, 16);
    else if (size == 1)
        copy_all(blocks, ONE_MOVE, 1);
    else if (size < 4)
        copy_all(blocks, TWO_MOVES, 2);
    else if (size < 8)
        copy_all(blocks, TWO_MOVES, 4);
    else if (size < 16)
        copy_all(blocks, TWO_MOVES, 8);
    else if (size <= 32)
        copy_all(blocks, TWO_MOVES, 16);
    else if (size <= 64)
        copy_all(blocks, TWO_MOVES, 32);
    else if (size <= 256)
        copy_all(blocks, MANY_MOVES, 32);
    else
        copy_all(blocks, LIBRARY, 0);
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
