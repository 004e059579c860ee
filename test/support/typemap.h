/* SPDX-License-Identifier: BSD-3-Clause */
/* Random nested datatypes, each with its typemap spelled out as the standard defines it. */
#pragma once

#include "test/support/check.h"

#include <stdbool.h>

enum { MAX_ENTRIES = 3000, MAX_BLOCKS = 6, MAX_DIMENSIONS = 3 };

struct entry {
    MPI_Datatype type;
    int size;
    long place;
};

struct typemap {
    MPI_Datatype type;
    bool marked; /* has explicit bounds */
    long lb, ub;
    int count;
    struct entry *entries;
};

static inline long lesser(long a, long b)
{
    return a < b ? a : b;
}

static inline long greater(long a, long b)
{
    return a > b ? a : b;
}

static inline long size_in(const struct typemap *map)
{
    long size = 0;
    for (int i = 0; i < map->count; i++)
        size += map->entries[i].size;
    return size;
}

static inline void true_bounds(const struct typemap *map, long *lb, long *ub)
{
    *lb = *ub = map->count ? map->entries[0].place : 0;
    for (int i = 0; i < map->count; i++) {
        *lb = lesser(*lb, map->entries[i].place);
        *ub = greater(*ub, map->entries[i].place + map->entries[i].size);
    }
}

static inline long extent_of(const struct typemap *map)
{
    return map->ub - map->lb;
}

/* Work out the bounds of a typemap that has no explicit ones. */
static inline void settle(struct typemap *map)
{
    long alignment = 1, true_ub;
    if (map->marked)
        return;
    true_bounds(map, &map->lb, &true_ub);
    map->ub = greater(map->ub, true_ub);
    for (int i = 0; i < map->count; i++)
        alignment = greater(alignment, map->entries[i].size);
    while (extent_of(map) % alignment)
        map->ub++;
}

static inline void mark(struct typemap *map, long lb, long extent)
{
    map->marked = true;
    map->lb = lb;
    map->ub = lb + extent;
}

/* Add length copies of part, the first at place. */
static inline void append(struct typemap *map, const struct typemap *part, long place, int length)
{
    size_t room = map->count + (size_t)length * part->count + 1;
    CHECK((map->entries = realloc(map->entries, room * sizeof(struct entry))));
    for (; length > 0; length--, place += extent_of(part)) {
        if (part->count && !map->marked) /* the padding of a part counts */
            map->ub = map->count ? greater(map->ub, place + part->ub) : place + part->ub;
        for (int i = 0; i < part->count; i++) {
            map->entries[map->count] = part->entries[i];
            map->entries[map->count++].place += place;
        }
        if (part->marked) {
            map->lb = map->marked ? lesser(map->lb, place + part->lb) : place + part->lb;
            map->ub = map->marked ? greater(map->ub, place + part->ub) : place + part->ub;
            map->marked = true;
        }
    }
}

static inline void typemap_free(struct typemap *map)
{
    int integers, addresses, types, combiner = MPI_COMBINER_NAMED;
    if (map->type)
        MPI_Type_get_envelope(map->type, &integers, &addresses, &types, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&map->type);
    free(map->entries);
}

/* The typemap of count elements, without a type. */
static inline struct typemap repeated(const struct typemap *map, int count)
{
    struct typemap all = {0};
    append(&all, map, 0, count);
    return all;
}

static inline struct typemap random_named(uint64_t *seed)
{
    static const struct {
        MPI_Datatype type;
        struct entry entries[2];
    } named[] = {
        {MPI_CHAR, {{MPI_CHAR, 1, 0}}},
        {MPI_SHORT, {{MPI_SHORT, 2, 0}}},
        {MPI_INT, {{MPI_INT, 4, 0}}},
        {MPI_FLOAT, {{MPI_FLOAT, 4, 0}}},
        {MPI_DOUBLE, {{MPI_DOUBLE, 8, 0}}},
        {MPI_INTEGER16, {{MPI_INTEGER16, 16, 0}}},
        {MPI_SHORT_INT, {{MPI_SHORT, 2, 0}, {MPI_INT, 4, 4}}},
        {MPI_DOUBLE_INT, {{MPI_DOUBLE, 8, 0}, {MPI_INT, 4, 8}}},
    };
    int pick = draw(seed, sizeof named / sizeof *named);
    struct typemap map = {.type = named[pick].type, .count = named[pick].entries[1].type ? 2 : 1};
    map.entries = allocate(2, sizeof(struct entry));
    memcpy(map.entries, named[pick].entries, sizeof named[pick].entries);
    settle(&map);
    return map;
}

/* Mostly small, seldom zero, and sometimes enough for the fast loops. */
static inline int random_count(uint64_t *seed)
{
    return draw(seed, 30) == 0 ? 0 : 1 + draw(seed, draw(seed, 6) ? 4 : 20);
}

static inline void make_contiguous(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    int count = random_count(seed);
    if (count == 1)
        MPI_Type_dup(old->type, &map->type);
    else
        MPI_Type_contiguous(count, old->type, &map->type);
    append(map, old, 0, count);
}

static inline void make_resized(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    long lb = draw(seed, 17) - 8, extent = extent_of(old) + draw(seed, 12) - 2;
    extent *= draw(seed, 8) ? 1 : -1;
    MPI_Type_create_resized(old->type, lb, extent, &map->type);
    append(map, old, 0, 1);
    mark(map, lb, extent);
}

static inline void make_vector(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    int count = random_count(seed), length = random_count(seed);
    int stride = (length + draw(seed, 3)) * (draw(seed, 5) ? 1 : -1);
    long bytes = stride * extent_of(old);
    if (draw(seed, 2))
        MPI_Type_vector(count, length, stride, old->type, &map->type);
    else
        MPI_Type_create_hvector(count, length, bytes += draw(seed, 4), old->type, &map->type);
    for (int i = 0; i < count; i++)
        append(map, old, i * bytes, length);
}

static inline void make_indexed(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    int count = random_count(seed), form = draw(seed, 4), length = random_count(seed);
    int lengths[20], indices[20], next = draw(seed, 7) - 3, gaps = 1 + draw(seed, 3);
    bool backwards = draw(seed, 5) == 0;
    MPI_Aint places[20];
    for (int i = 0; i < count; i++) {
        lengths[i] = form < 2 ? draw(seed, 4) : length;
        indices[i] = backwards ? -next - lengths[i] : next;
        next += lengths[i] + draw(seed, gaps);
        places[i] = indices[i] * extent_of(old) + form % 2 * 3;
        append(map, old, places[i], lengths[i]);
    }
    if (form == 0)
        MPI_Type_indexed(count, lengths, indices, old->type, &map->type);
    else if (form == 1)
        MPI_Type_create_hindexed(count, lengths, places, old->type, &map->type);
    else if (form == 2)
        MPI_Type_create_indexed_block(count, length, indices, old->type, &map->type);
    else
        MPI_Type_create_hindexed_block(count, length, places, old->type, &map->type);
}

/* Add the elements of an array whose every index is chosen, and give it the array's bounds. */
static inline void append_chosen(struct typemap *map, const struct typemap *old, int dimensions,
                                 const int sizes[], bool chosen[][8], int order)
{
    int total = 1;
    for (int i = 0; i < dimensions; i++)
        total *= sizes[i];
    for (int element = 0; element < total; element++) {
        bool wanted = true;
        for (int i = 0, rest = element; i < dimensions; i++) {
            int dimension = order == MPI_ORDER_C ? dimensions - 1 - i : i;
            wanted &= chosen[dimension][rest % sizes[dimension]];
            rest /= sizes[dimension];
        }
        append(map, old, element * extent_of(old), wanted);
    }
    mark(map, 0, total * extent_of(old));
}

static inline void make_subarray(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    int dimensions = 1 + draw(seed, MAX_DIMENSIONS);
    int order = draw(seed, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[MAX_DIMENSIONS], subsizes[MAX_DIMENSIONS], starts[MAX_DIMENSIONS];
    bool chosen[MAX_DIMENSIONS][8] = {0};
    for (int i = 0; i < dimensions; i++) {
        sizes[i] = 1 + draw(seed, 6);
        subsizes[i] = 1 + draw(seed, sizes[i]);
        starts[i] = draw(seed, sizes[i] - subsizes[i] + 1);
        memset(&chosen[i][starts[i]], true, subsizes[i]);
    }
    MPI_Type_create_subarray(dimensions, sizes, subsizes, starts, order, old->type, &map->type);
    append_chosen(map, old, dimensions, sizes, chosen, order);
}

static inline void make_darray(uint64_t *seed, struct typemap *map, const struct typemap *old)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int dimensions = 1 + draw(seed, MAX_DIMENSIONS), size = 1, rank = 0;
    int order = draw(seed, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[MAX_DIMENSIONS], ways[MAX_DIMENSIONS], blocks[MAX_DIMENSIONS], grid[MAX_DIMENSIONS];
    bool chosen[MAX_DIMENSIONS][8];
    for (int i = 0; i < dimensions; i++) {
        sizes[i] = 1 + draw(seed, 8);
        ways[i] = kinds[draw(seed, 3)];
        grid[i] = ways[i] == MPI_DISTRIBUTE_NONE ? 1 : 1 + draw(seed, 3);
        int extra = draw(seed, 3), mine = draw(seed, grid[i]);
        int block = extra + (ways[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[i] - 1) / grid[i] + 1);
        blocks[i] = extra ? block : MPI_DISTRIBUTE_DFLT_DARG;
        for (int j = 0; j < sizes[i]; j++)
            chosen[i][j] = j / block % grid[i] == mine;
        size *= grid[i];
        rank = rank * grid[i] + mine;
    }
    MPI_Type_create_darray(size, rank, dimensions, sizes, ways, blocks, grid, order, old->type,
                           &map->type);
    append_chosen(map, old, dimensions, sizes, chosen, order);
}

static inline struct typemap random_typemap(uint64_t *seed, int depth);

static inline void make_struct(uint64_t *seed, struct typemap *map, int depth)
{
    int count = draw(seed, MAX_BLOCKS + 1), lengths[MAX_BLOCKS];
    struct typemap parts[MAX_BLOCKS];
    MPI_Datatype types[MAX_BLOCKS];
    MPI_Aint places[MAX_BLOCKS], next = draw(seed, 9) - 4;
    for (int i = 0; i < count; i++) {
        parts[i] = random_typemap(seed, draw(seed, depth));
        types[i] = parts[i].type;
        lengths[i] = draw(seed, 4);
        places[i] = next - parts[i].lb;
        next += lengths[i] * extent_of(&parts[i]) + draw(seed, 2) * draw(seed, 9);
        append(map, &parts[i], places[i], lengths[i]);
    }
    MPI_Type_create_struct(count, lengths, places, types, &map->type);
    for (int i = 0; i < count; i++)
        typemap_free(&parts[i]);
}

/* A committed type, nested depth levels deep, whose parts have all been freed. */
static inline struct typemap random_typemap(uint64_t *seed, int depth)
{
    static void (*const makers[])(uint64_t *, struct typemap *, const struct typemap *) = {
        make_contiguous, make_resized, make_vector,   make_vector,
        make_indexed,    make_indexed, make_subarray, make_darray};
    if (depth == 0)
        return random_named(seed);
    for (;;) {
        struct typemap map = {0};
        if (draw(seed, 4) == 0) {
            make_struct(seed, &map, depth);
        } else {
            struct typemap old = random_typemap(seed, depth - 1);
            makers[draw(seed, sizeof makers / sizeof *makers)](seed, &map, &old);
            typemap_free(&old);
        }
        long lb, ub;
        settle(&map);
        true_bounds(&map, &lb, &ub);
        MPI_Type_commit(&map.type);
        if (map.count <= MAX_ENTRIES && ub - lb < 50000 && labs(extent_of(&map)) < 50000)
            return map;
        typemap_free(&map);
    }
}

/* Random bytes for a typemap's data and a margin around it. */
struct buffer {
    char *memory;
    size_t size;
    char *origin; /* what to pass to MPI */
};

static inline struct buffer buffer_for(const struct typemap *map, uint64_t seed)
{
    enum { MARGIN = 40 };
    long lb, ub;
    true_bounds(map, &lb, &ub);
    struct buffer buffer = {.size = ub - lb + 2L * MARGIN};
    buffer.memory = allocate(buffer.size, 1);
    buffer.origin = buffer.memory + MARGIN - lb;
    for (size_t i = 0; i < buffer.size; i++)
        buffer.memory[i] = (char)draw(&seed, 256);
    return buffer;
}

/* Where each byte of the packed form lies. */
static inline long *byte_places(const struct typemap *map)
{
    long *places = allocate(size_in(map), sizeof *places), *next = places;
    for (int i = 0; i < map->count; i++)
        for (int j = 0; j < map->entries[i].size; j++)
            *next++ = map->entries[i].place + j;
    return places;
}

static inline char *model_pack(const struct typemap *map, const struct buffer *buffer)
{
    long size = size_in(map), *places = byte_places(map);
    char *packed = allocate(size, 1);
    for (long i = 0; i < size; i++)
        packed[i] = buffer->origin[places[i]];
    free(places);
    return packed;
}

/* Data cannot be received into a typemap that names a byte twice. */
static inline bool overlaps(const struct typemap *map)
{
    long lb, ub, size = size_in(map), *places = byte_places(map);
    true_bounds(map, &lb, &ub);
    bool *seen = allocate(ub - lb, sizeof *seen), twice = false;
    for (long i = 0; i < size; i++) {
        twice |= seen[places[i] - lb];
        seen[places[i] - lb] = true;
    }
    free(seen);
    free(places);
    return twice;
}

/* Check that a buffer made with seed has received size packed bytes, and is otherwise untouched. */
static inline void check_unpacked(const struct typemap *map, const struct buffer *buffer,
                                  uint64_t seed, const char *packed, long size)
{
    struct buffer want = buffer_for(map, seed);
    long *places = byte_places(map);
    for (long i = 0; i < size; i++)
        want.origin[places[i]] = packed[i];
    CHECK(memcmp(buffer->memory, want.memory, want.size) == 0);
    free(places);
    free(want.memory);
}
