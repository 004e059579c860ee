/* SPDX-License-Identifier: BSD-3-Clause */
/* Cutting a byte stream at line ends. */
#include "orte/mca/iof/base/lines.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_CAPACITY = 4096 };

static void release(struct orte_iof_lines *lines)
{
    free(lines->held);
    lines->held = NULL;
    lines->capacity = 0;
}

static void emit_held(struct orte_iof_lines *lines, size_t size)
{
    if (size == 0)
        return;
    lines->emit(lines, lines->held, size);
    lines->size -= size;
    lines->has_return = false;
    memmove(lines->held, lines->held + size, lines->size);
    if (lines->size == 0 && lines->capacity > KEPT_CAPACITY)
        release(lines);
}

/* Without memory the line is split, but nothing is lost. */
static void hold(struct orte_iof_lines *lines, const char *bytes, size_t size)
{
    if (lines->size + size > lines->capacity) {
        size_t capacity = OPAL_MAX(lines->size + size, 2 * lines->capacity);
        char *larger = realloc(lines->held, capacity);
        if (!larger) {
            emit_held(lines, lines->size);
            lines->emit(lines, bytes, size);
            return;
        }
        lines->held = larger;
        lines->capacity = capacity;
    }
    memcpy(lines->held + lines->size, bytes, size);
    lines->size += size;
    lines->has_return |= memchr(bytes, '\r', size) != NULL;
}

/* How many bytes at the end are only the start of a UTF-8 sequence. */
static size_t unfinished_character(const char *bytes, size_t size)
{
    for (size_t back = 1; back <= OPAL_MIN(size, 3); back++) {
        unsigned char byte = (unsigned char)bytes[size - back];
        if ((byte & 0xc0) == 0x80)
            continue;
        size_t length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        return length > back ? back : 0;
    }
    return 0;
}

void orte_iof_lines_add(struct orte_iof_lines *lines, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    const char *last = memrchr(bytes, '\n', size);

    if (last && lines->size > 0) {
        const char *second = (const char *)rawmemchr(bytes, '\n') + 1;
        hold(lines, bytes, (size_t)(second - bytes));
        emit_held(lines, lines->size);
        bytes = second;
    }
    if (last && bytes <= last) {
        lines->emit(lines, bytes, (size_t)(last + 1 - bytes));
        bytes = last + 1;
    }
    if (bytes < end)
        hold(lines, bytes, (size_t)(end - bytes));
    if (lines->size > ORTE_IOF_LINE_LIMIT)
        orte_iof_lines_flush(lines);
}

void orte_iof_lines_flush(struct orte_iof_lines *lines)
{
    size_t kept = lines->whole_characters ? unfinished_character(lines->held, lines->size) : 0;
    emit_held(lines, lines->size - kept);
}

void orte_iof_lines_end(struct orte_iof_lines *lines)
{
    emit_held(lines, lines->size);
    release(lines);
}
