/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/io/domain.h"

#include "ompi/io/mapping.h"

#include <stdlib.h>

enum { WORD_BITS = 64, BOUNCE_SIZE = 8192 };

static int list_stripes(struct ompi_piece *piece, struct ompi_cursor stream)
{
    for (size_t count = 0, room = 8; ompi_cursor_left(&stream); room *= 4) {
        struct ompi_stripes *stripes = reallocarray(piece->stripes, room, sizeof *stripes);
        if (!stripes)
            return opal_fail_memory();
        piece->stripes = stripes;
        piece->header.stripe_count += ompi_cursor_list_stripes(&stream, ompi_cursor_left(&stream),
                                                               stripes + count, room - count);
        for (; count < piece->header.stripe_count; count++)
            stripes[count].offset += (intptr_t)stream.base;
    }
    return OPAL_OK;
}

int ompi_piece_cut(struct ompi_piece *piece, const struct ompi_access *access, int64_t start,
                   int64_t end)
{
    const struct ompi_view *view = &access->call.file->view;
    int64_t limit = access->start + (int64_t)access->data.size;
    int64_t at = ompi_view_search(view, access->start, limit, start);
    limit = ompi_view_search(view, at, limit, end);
    piece->header.bytes = (uint64_t)(limit - at);
    piece->data = access->data;
    piece->data.offset = (size_t)(at - access->start);
    piece->data.size = (size_t)(limit - access->start);
    return list_stripes(piece, ompi_view_cursor(view, at, limit, NULL, start));
}

/* Which bytes of a domain are written. */
struct coverage {
    uint64_t *bits;
    size_t count;
    int shift; /* a bit stands for 2 to this power of bytes */
};

static void mark(uint64_t *bits, size_t first, size_t size)
{
    size_t word = first / WORD_BITS, last_word = (first + size - 1) / WORD_BITS;
    uint64_t mask = UINT64_MAX << first % WORD_BITS;
    for (; word < last_word; mask = UINT64_MAX)
        bits[word++] |= mask;
    bits[word] |= mask & UINT64_MAX >> (WORD_BITS - 1 - (first + size - 1) % WORD_BITS);
}

/* The first bit from at on that has the value, or their count. */
static size_t find_bit(const struct coverage *coverage, size_t at, bool value)
{
    for (; at < coverage->count; at = (at / WORD_BITS + 1) * WORD_BITS) {
        uint64_t word = coverage->bits[at / WORD_BITS];
        if ((word = (value ? word : ~word) >> at % WORD_BITS))
            return OPAL_MIN(at + (size_t)__builtin_ctzll(word), coverage->count);
    }
    return coverage->count;
}

/* The room has a bit for each byte. */
static struct coverage cover(const struct ompi_piece *pieces, size_t count, size_t size, void *room)
{
    uint64_t figures = size;
    for (const struct ompi_piece *piece = pieces; piece < pieces + count; piece++)
        for (uint64_t i = 0; i < piece->header.stripe_count; i++)
            figures |= (uint64_t)(piece->stripes[i].offset | piece->stripes[i].stride) |
                       piece->stripes[i].size;
    int shift = __builtin_ctzll(figures);
    struct coverage coverage = {room, size >> shift, shift};
    memset(room, 0, OPAL_ROUND_UP(coverage.count, WORD_BITS) / 8);
    for (const struct ompi_piece *piece = pieces; piece < pieces + count; piece++) {
        for (uint64_t i = 0; i < piece->header.stripe_count; i++) {
            struct ompi_stripes stripes = piece->stripes[i];
            for (int64_t at = stripes.offset; stripes.count--; at += stripes.stride)
                mark(coverage.bits, (size_t)at >> shift, stripes.size >> shift);
        }
    }
    return coverage;
}

/* The next written bytes after the run, which has none at the end. */
static struct ompi_run next_run(const struct coverage *coverage, struct ompi_run run)
{
    size_t first = find_bit(coverage, ((size_t)run.offset + run.size) >> coverage->shift, true);
    size_t end = find_bit(coverage, first, false);
    return (struct ompi_run){(int64_t)first << coverage->shift, (end - first) << coverage->shift};
}

/* Short runs of data that has gaps too go through a buffer, many at a time. */
static void copy_scattered(bool write, char *image, struct ompi_stripes stripes,
                           struct ompi_cursor *data)
{
    char bounce[BOUNCE_SIZE];
    uint32_t most = BOUNCE_SIZE / stripes.size;
    for (uint32_t left = stripes.count; left; left -= stripes.count) {
        stripes.count = OPAL_MIN(left, OPAL_MAX(most, 1));
        char *packed = stripes.count > 1 ? bounce : image + stripes.offset;
        size_t size = (size_t)stripes.count * stripes.size;
        if (write)
            ompi_cursor_pack(data, packed, size);
        if (stripes.count > 1)
            ompi_stripes_copy(&stripes, (uintptr_t)image, write, bounce);
        if (!write)
            ompi_cursor_unpack(data, packed, size);
        stripes.offset += stripes.count * stripes.stride;
    }
}

static void copy_pieces(bool write, char *image, const struct ompi_piece *pieces, size_t count)
{
    for (const struct ompi_piece *piece = pieces; piece < pieces + count; piece++) {
        struct ompi_cursor data = piece->data;
        for (uint64_t i = 0; i < piece->header.stripe_count; i++)
            if (data.type)
                copy_scattered(write, image, piece->stripes[i], &data);
            else
                data.offset += ompi_stripes_copy(&piece->stripes[i], (uintptr_t)image, write,
                                                 ompi_cursor_run(&data));
    }
}

/* Map the written bytes if they have many holes. *image is then where the domain would begin. */
static bool map_if_riddled(const struct ompi_file *file, int64_t start,
                           const struct coverage *coverage, struct ompi_mapping *mapping,
                           char **image)
{
    struct ompi_run first = next_run(coverage, (struct ompi_run){0});
    size_t count = 0, bytes = 0;
    int64_t end = 0;
    for (struct ompi_run run = first; run.size; run = next_run(coverage, run), count++) {
        bytes += run.size;
        end = run.offset + (int64_t)run.size;
    }
    if (count < OMPI_FEWEST_MAPPED_RUNS ||
        !ompi_mapping_suits(file, bytes / count, (uint64_t)(end - first.offset) / count) ||
        !ompi_mapping_open(mapping, file, start + first.offset, start + end))
        return false;
    *image = mapping->bytes - first.offset;
    return true;
}

int ompi_domain_write(struct ompi_file *file, int64_t start, size_t size,
                      const struct ompi_piece *pieces, size_t count)
{
    size_t room = OPAL_ROUND_UP(size, WORD_BITS);
    int status = ompi_scratch_reserve(&file->image, room + room / 8);
    if (status)
        return status;
    char *image = file->image.bytes;
    struct coverage coverage = cover(pieces, count, size, image + room);
    struct ompi_mapping mapping;
    bool mapped = map_if_riddled(file, start, &coverage, &mapping, &image);
    copy_pieces(true, image, pieces, count);
    if (mapped) {
        ompi_mapping_close(&mapping);
        return OPAL_OK;
    }
    for (struct ompi_run run = {0}; !status && (run = next_run(&coverage, run)).size;)
        status = ompi_file_write(file, image + run.offset, run.size, start + run.offset);
    return status;
}

int ompi_domain_read(struct ompi_file *file, int64_t start, size_t size,
                     const struct ompi_piece *pieces, size_t count)
{
    size_t found = size;
    int status = ompi_scratch_reserve(&file->image, size);
    if (status || (status = ompi_file_read(file, file->image.bytes, &found, start)))
        return status;
    memset(file->image.bytes + found, 0, size - found); /* if the file has shrunk meanwhile */
    copy_pieces(false, file->image.bytes, pieces, count);
    return OPAL_OK;
}
