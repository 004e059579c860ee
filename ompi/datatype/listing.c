/* SPDX-License-Identifier: BSD-3-Clause */
/* Listing where a cursor's bytes lie, for those who move them by other means. */
#include "ompi/datatype/blocks.h"
#include "ompi/datatype/cursor.h"

/* Of runs, or else of stripes. */
struct listing {
    struct ompi_run *runs;
    struct ompi_stripes *stripes;
    size_t count, capacity;
    size_t left; /* bytes still wanted */
};

/* These two return whether there was room. */
static inline bool add_run(struct listing *listing, int64_t offset, size_t size)
{
    struct ompi_run *runs = listing->runs;
    size_t count = listing->count;
    if (count && runs[count - 1].offset + (int64_t)runs[count - 1].size == offset)
        runs[count - 1].size += size;
    else if (count < listing->capacity)
        runs[listing->count++] = (struct ompi_run){offset, size};
    else
        return false;
    return true;
}

static inline bool add_stripe(struct listing *listing, int64_t offset, size_t size)
{
    struct ompi_stripes *last = listing->count ? &listing->stripes[listing->count - 1] : NULL;
    int64_t distance = last ? offset - last->offset : 0;
    if (last && last->count == 1 && distance == last->size)
        last->size += (uint32_t)size;
    else if (last && last->size == size &&
             (last->count == 1 || distance == last->count * last->stride))
        last->stride = last->count++ == 1 ? distance : last->stride;
    else if (listing->count < listing->capacity)
        listing->stripes[listing->count++] = (struct ompi_stripes){offset, 0, (uint32_t)size, 1};
    else
        return false;
    return true;
}

/* This and list_loop() return whether there is a use for more. */
static inline bool list_run(struct listing *listing, int64_t offset, size_t size)
{
    size = OPAL_MIN(size, listing->left);
    if (!(listing->runs ? add_run(listing, offset, size) : add_stripe(listing, offset, size)))
        return false;
    listing->left -= size;
    return listing->left > 0;
}

/* After a turn of a vector: if the last stripes keep its step, they take the turns that follow.
 * Returns how many.
 */
static inline int64_t continue_stripes(struct listing *listing, const struct ompi_loop *loop,
                                       int64_t turns)
{
    if (listing->runs || loop->places)
        return 0;
    struct ompi_stripes *last = &listing->stripes[listing->count - 1];
    if (last->count == 1 || last->size != loop->size || last->stride != loop->stride)
        return 0;
    turns = OPAL_MIN(turns, (int64_t)(listing->left - 1) / loop->size);
    last->count += (uint32_t)turns;
    listing->left -= (size_t)(turns * loop->size);
    return turns;
}

static bool list_loop(struct listing *listing, const struct ompi_loop *loop, int64_t origin,
                      int64_t skip)
{
    int64_t turn = skip / loop->size;
    for (skip %= loop->size; turn < loop->turns; turn++, skip = 0) {
        int64_t place = origin + ompi_loop_place(loop, turn);
        if (!loop->body) {
            if (!list_run(listing, place + skip, loop->size - skip))
                return false;
            turn += continue_stripes(listing, loop, loop->turns - 1 - turn);
            continue;
        }
        const struct ompi_loop *part = ompi_loop_part_at(loop, skip);
        for (skip -= part->start; part < loop->body + loop->parts; part++, skip = 0)
            if (!list_loop(listing, part, place, skip))
                return false;
    }
    return true;
}

static size_t list(struct ompi_cursor *cursor, struct listing *listing)
{
    size_t size = listing->left;
    if (!size)
        return 0;
    if (cursor->type) {
        struct ompi_loop loop = ompi_cursor_loop(cursor, size);
        list_loop(listing, &loop, 0, (int64_t)cursor->offset);
    } else {
        list_run(listing, (int64_t)cursor->offset, size);
    }
    cursor->offset += size - listing->left;
    return listing->count;
}

size_t ompi_cursor_list_runs(struct ompi_cursor *cursor, size_t size, struct ompi_run *runs,
                             size_t capacity)
{
    return list(cursor, &(struct listing){.runs = runs, .capacity = capacity, .left = size});
}

size_t ompi_cursor_list_stripes(struct ompi_cursor *cursor, size_t size,
                                struct ompi_stripes *stripes, size_t capacity)
{
    return list(cursor, &(struct listing){.stripes = stripes, .capacity = capacity, .left = size});
}

size_t ompi_stripes_copy(const struct ompi_stripes *stripes, uintptr_t base, bool unpack,
                         char *packed)
{
    char *memory = (char *)(base + (uintptr_t)stripes->offset);
    size_t size = stripes->size, count = stripes->count;
    if (count == 1)
        ompi_copy_block(unpack ? memory : packed, unpack ? packed : memory, size);
    else if (unpack)
        ompi_copy_strided(memory, stripes->stride, packed, (int64_t)size, count, size);
    else
        ompi_copy_strided(packed, (int64_t)size, memory, stripes->stride, count, size);
    return count * size;
}
