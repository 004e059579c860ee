/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/io/domain.h"

#include <stdlib.h>

enum { WORD_BITS = 64 };

static bool extend(struct ompi_stripes *stripes, uint32_t offset, uint32_t size)
{
    if (stripes->count == 1)
        stripes->stride = offset - stripes->offset;
    if (size != stripes->size || offset != stripes->offset + stripes->count * stripes->stride)
        return false;
    stripes->count++;
    return true;
}

static int add_run(struct ompi_piece *piece, uint32_t offset, uint32_t size)
{
    uint64_t count = piece->header.stripe_count;
    if (count && extend(&piece->stripes[count - 1], offset, size))
        return OPAL_OK;
    if (!(count & (count - 1))) {
        void *more = reallocarray(piece->stripes, count ? 2 * count : 1, sizeof *piece->stripes);
        if (!more)
            return opal_fail_memory();
        piece->stripes = more;
    }
    piece->stripes[piece->header.stripe_count++] = (struct ompi_stripes){offset, size, 0, 1};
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

    struct ompi_run runs[256];
    int status = OPAL_OK;
    while (!status && at < limit) {
        size_t count = ompi_view_runs(view, &at, limit, runs, OPAL_COUNT_OF(runs));
        for (size_t i = 0; !status && i < count; i++)
            status = add_run(piece, (uint32_t)(runs[i].offset - start), (uint32_t)runs[i].size);
    }
    return status;
}

static void mark(uint64_t *bits, size_t first, size_t size)
{
    size_t word = first / WORD_BITS, last_word = (first + size - 1) / WORD_BITS;
    uint64_t mask = UINT64_MAX << first % WORD_BITS;
    for (; word < last_word; mask = UINT64_MAX)
        bits[word++] |= mask;
    bits[word] |= mask & UINT64_MAX >> (WORD_BITS - 1 - (first + size - 1) % WORD_BITS);
}

/* The first bit from at on that has the value, or size. */
static size_t find_bit(const uint64_t *bits, size_t at, size_t size, bool value)
{
    for (; at < size; at = (at / WORD_BITS + 1) * WORD_BITS) {
        uint64_t word = (value ? bits[at / WORD_BITS] : ~bits[at / WORD_BITS]) >> at % WORD_BITS;
        if (word)
            return OPAL_MIN(at + (size_t)__builtin_ctzll(word), size);
    }
    return size;
}

/* With bits, from the piece into the image, marking its bytes. Without, the other way. */
static void copy_piece(const struct ompi_piece *piece, char *image, uint64_t *bits)
{
    struct ompi_cursor data = piece->data;
    for (uint64_t i = 0; i < piece->header.stripe_count; i++) {
        struct ompi_stripes stripes = piece->stripes[i];
        for (size_t at = stripes.offset; stripes.count--; at += stripes.stride) {
            if (bits) {
                ompi_cursor_pack(&data, image + at, stripes.size);
                mark(bits, at, stripes.size);
            } else {
                ompi_cursor_unpack(&data, image + at, stripes.size);
            }
        }
    }
}

int ompi_domain_write(struct ompi_file *file, int64_t start, size_t size,
                      const struct ompi_piece *pieces, size_t count)
{
    size_t room = OPAL_ROUND_UP(size, WORD_BITS);
    int status = ompi_scratch_reserve(&file->image, room + room / 8);
    if (status)
        return status;
    char *image = file->image.bytes;
    uint64_t *bits = memset(image + room, 0, room / 8);
    for (size_t i = 0; i < count; i++)
        copy_piece(&pieces[i], image, bits);
    for (size_t at = 0, end; !status && (at = find_bit(bits, at, size, true)) < size; at = end) {
        end = find_bit(bits, at, size, false);
        status = ompi_file_write(file, image + at, end - at, start + (int64_t)at);
    }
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
    for (size_t i = 0; i < count; i++)
        copy_piece(&pieces[i], file->image.bytes, NULL);
    return OPAL_OK;
}
