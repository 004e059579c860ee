/* SPDX-License-Identifier: BSD-3-Clause */
/* Walking a type's loops from any packed byte: a division finds the turn, a search finds the part
 * of its body, and so on down. Whole turns between the two ragged ends take the fast loops.
 */
#include "ompi/datatype/cursor.h"

#include "ompi/datatype/blocks.h"

#include <stdlib.h>

enum {
    SMALL_TURN = 256,
    SMALL_TURNS_IN_TILE = 64,
    INTERLEAVED_TURNS_IN_TILE = 8,
    FEW_TURNS = 4,
    CACHED_LINES = 384,
    ALIASING_STRIDE = 512, /* such lines crowd into a few sets of the cache */
    BOUNCE_SIZE = 8192,
};

enum direction { PACK, UNPACK };

/* Addresses are integers, since MPI_BOTTOM is a null pointer. */
static char *at(uintptr_t address)
{
    return (char *)address;
}

static void move_run(enum direction direction, uintptr_t memory, char *packed, int64_t size)
{
    ompi_copy_block(direction == PACK ? packed : at(memory),
                    direction == PACK ? at(memory) : packed, (size_t)size);
}

/* Equal things, evenly spaced in memory and in the packed form. */
struct rows {
    enum direction direction;
    int64_t count;
    int64_t stride, packed_stride;
};

/* Move one turn of loop in each row, taking each run of the turn through all the rows at once. */
static void move_columns(const struct rows *rows, const struct ompi_loop *loop, uintptr_t memory,
                         char *packed)
{
    if (!loop->body) {
        if (rows->direction == PACK)
            ompi_copy_strided(packed, rows->packed_stride, at(memory), rows->stride, rows->count,
                              loop->size);
        else
            ompi_copy_strided(at(memory), rows->stride, packed, rows->packed_stride, rows->count,
                              loop->size);
        return;
    }
    for (const struct ompi_loop *part = loop->body; part < loop->body + loop->parts; part++)
        for (int64_t turn = 0; turn < part->turns; turn++, packed += part->size)
            move_columns(rows, part, memory + ompi_loop_place(part, turn), packed);
}

/* How many of count turns to move by columns at a time, or 0 if that does not pay. It pays when
 * turns are small, and when they share cache lines that do not last from one turn to the next, as
 * the columns of a large matrix do. Those of a small one are unpacked that way too, which puts the
 * stores next to each other.
 */
static int64_t tile_turns(enum direction direction, const struct ompi_loop *loop, int64_t count)
{
    if (loop->places)
        return 0;
    if (!loop->body)
        return count;
    if (count < FEW_TURNS)
        return 0;
    if (loop->size <= SMALL_TURN)
        return SMALL_TURNS_IN_TILE;
    if (llabs(loop->stride) >= OPAL_CACHE_LINE / 2)
        return 0;
    if (loop->body->turns > CACHED_LINES || loop->body->stride % ALIASING_STRIDE == 0)
        return INTERLEAVED_TURNS_IN_TILE;
    bool rows_are_long = count >= SMALL_TURNS_IN_TILE / 2;
    return direction == UNPACK && rows_are_long && loop->size % ALIASING_STRIDE ? CACHED_LINES / 2
                                                                                : 0;
}

static void move_turns(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                       int64_t first, int64_t count, char *packed);

static void move_body(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                      char *packed)
{
    const struct ompi_loop *end = loop->body + loop->parts;
    for (const struct ompi_loop *part = loop->body; part < end; part++)
        if (ompi_loop_is_run(part))
            move_run(direction, memory + part->offset, packed + part->start, part->size);
        else
            move_turns(direction, part, memory, 0, part->turns, packed + part->start);
}

static void move_turns(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                       int64_t first, int64_t count, char *packed)
{
    int64_t tile = tile_turns(direction, loop, count);
    if (tile) {
        struct rows rows = {direction, 0, loop->stride, loop->size};
        for (int64_t i = 0; i < count; i += tile) {
            rows.count = OPAL_MIN(count - i, tile);
            move_columns(&rows, loop, memory + ompi_loop_place(loop, first + i),
                         packed + i * loop->size);
        }
    } else if (loop->body) {
        for (int64_t i = 0; i < count; i++)
            move_body(direction, loop, memory + ompi_loop_place(loop, first + i),
                      packed + i * loop->size);
    } else if (direction == PACK) {
        ompi_copy_from_places(packed, at(memory + loop->offset), loop->places + first, count,
                              loop->size);
    } else {
        ompi_copy_to_places(at(memory + loop->offset), loop->places + first, packed, count,
                            loop->size);
    }
}

static void move_range(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                       int64_t skip, int64_t size, char *packed);

/* Move size bytes of the turn that lies at memory, after its first skip. */
static void move_piece(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                       int64_t skip, int64_t size, char *packed)
{
    if (!loop->body) {
        move_run(direction, memory + skip, packed, size);
        return;
    }
    const struct ompi_loop *part = ompi_loop_part_at(loop, skip);
    for (skip -= part->start; size > 0; part++, skip = 0) {
        int64_t step = OPAL_MIN(size, part->turns * part->size - skip);
        if (ompi_loop_is_run(part))
            move_run(direction, memory + part->offset + skip, packed, step);
        else
            move_range(direction, part, memory, skip, step, packed);
        packed += step;
        size -= step;
    }
}

/* Move size bytes of loop, after its first skip. */
static void move_range(enum direction direction, const struct ompi_loop *loop, uintptr_t memory,
                       int64_t skip, int64_t size, char *packed)
{
    if (size == loop->turns * loop->size) { /* the usual case, which needs no division */
        move_turns(direction, loop, memory, 0, loop->turns, packed);
        return;
    }
    int64_t turn = skip / loop->size;
    skip %= loop->size;
    if (skip) {
        int64_t head = OPAL_MIN(size, loop->size - skip);
        move_piece(direction, loop, memory + ompi_loop_place(loop, turn++), skip, head, packed);
        packed += head;
        size -= head;
    }
    int64_t whole = size / loop->size, tail = size % loop->size;
    if (whole)
        move_turns(direction, loop, memory, turn, whole, packed);
    if (tail)
        move_piece(direction, loop, memory + ompi_loop_place(loop, turn + whole), 0, tail,
                   packed + size - tail);
}

struct ompi_loop ompi_cursor_loop(const struct ompi_cursor *cursor, size_t size)
{
    const struct ompi_datatype *type = cursor->type;
    int64_t count = (int64_t)(cursor->offset + size - 1) / type->size + 1;
    struct ompi_loop loop = type->loop;
    if (ompi_loop_fold(&loop, count, type->extent))
        return loop;
    return (struct ompi_loop){.stride = type->extent,
                              .turns = count,
                              .size = type->size,
                              .body = &type->loop,
                              .parts = 1};
}

static void move(enum direction direction, const struct ompi_cursor *cursor, char *packed,
                 size_t size)
{
    if (!size)
        return;
    struct ompi_loop elements;
    const struct ompi_loop *loop = &cursor->type->loop;
    if ((int64_t)(cursor->offset + size) > cursor->type->size) {
        elements = ompi_cursor_loop(cursor, size);
        loop = &elements;
    }
    move_range(direction, loop, (uintptr_t)cursor->base, (int64_t)cursor->offset, (int64_t)size,
               packed);
}

void ompi_cursor_gather(const struct ompi_cursor *cursor, void *to, size_t size)
{
    move(PACK, cursor, to, size);
}

void ompi_cursor_scatter(const struct ompi_cursor *cursor, const void *from, size_t size)
{
    move(UNPACK, cursor, (char *)from, size);
}

void ompi_cursor_copy(struct ompi_cursor *to, struct ompi_cursor *from, size_t size)
{
    if (!to->type) {
        ompi_cursor_pack(from, ompi_cursor_run(to), size);
        to->offset += size;
    } else if (!from->type) {
        ompi_cursor_unpack(to, ompi_cursor_run(from), size);
        from->offset += size;
    } else {
        char bounce[BOUNCE_SIZE];
        for (size_t step; size > 0; size -= step) {
            step = OPAL_MIN(size, sizeof bounce);
            ompi_cursor_pack(from, bounce, step);
            ompi_cursor_unpack(to, bounce, step);
        }
    }
}
