/* SPDX-License-Identifier: BSD-3-Clause */
/* A position in the packed form of a user's buffer. It can stop and resume at any byte. A cursor
 * is plain data that owns nothing: it may be copied or dropped, and its type must outlive it.
 */
#pragma once

#include "ompi/datatype/datatype.h"

#include <string.h>

struct ompi_cursor {
    char *base;                       /* the first byte of one run, else the buffer's address */
    const struct ompi_datatype *type; /* NULL when the bytes are one run */
    size_t size;                      /* of the whole packed form; may be lowered, to stop early */
    size_t offset;                    /* bytes done; may be set, to seek */
};

static inline struct ompi_cursor ompi_cursor_of_bytes(const void *bytes, size_t size)
{
    return (struct ompi_cursor){.base = (char *)bytes, .size = size};
}

static inline struct ompi_cursor ompi_cursor_of(const void *buffer, int64_t count,
                                                const struct ompi_datatype *type)
{
    size_t size = (size_t)count * (size_t)type->size;
    if (OPAL_LIKELY(type->dense) || (count == 1 && ompi_loop_is_run(&type->loop)))
        return ompi_cursor_of_bytes((const void *)((uintptr_t)buffer + type->true_lb), size);
    return (struct ompi_cursor){.base = (char *)buffer, .type = type, .size = size};
}

/* An assignment, in two wide stores. Compilers store a new cursor field by field and then copy it
 * with wide loads, and each of those waits until all earlier stores have reached the cache.
 */
static OPAL_ALWAYS_INLINE void ompi_cursor_set(struct ompi_cursor *to, struct ompi_cursor data)
{
    uintptr_t __attribute__((vector_size(2 * sizeof(uintptr_t))))
    place = {(uintptr_t)data.base, (uintptr_t)data.type},
    range = {data.size, data.offset};
    memcpy(to, &place, sizeof place);
    memcpy((char *)to + sizeof place, &range, sizeof range);
}

static_assert(offsetof(struct ompi_cursor, type) == sizeof(uintptr_t) &&
                  offsetof(struct ompi_cursor, size) == 2 * sizeof(uintptr_t) &&
                  sizeof(struct ompi_cursor) == 4 * sizeof(uintptr_t),
              "ompi_cursor_set() knows the fields of a cursor");

static inline size_t ompi_cursor_left(const struct ompi_cursor *cursor)
{
    return cursor->size - cursor->offset;
}

/* Where the remaining bytes lie if they are one run, else NULL. */
static inline char *ompi_cursor_run(const struct ompi_cursor *cursor)
{
    return cursor->type ? NULL : cursor->base + cursor->offset;
}

/* The cases with a type, which leave the offset alone. */
void ompi_cursor_gather(const struct ompi_cursor *cursor, void *to, size_t size);
void ompi_cursor_scatter(const struct ompi_cursor *cursor, const void *from, size_t size);

/* Each moves size bytes, which the cursors must have left, and advances. */
static inline void ompi_cursor_pack(struct ompi_cursor *cursor, void *to, size_t size)
{
    if (cursor->type)
        ompi_cursor_gather(cursor, to, size);
    else if (size)
        memcpy(to, cursor->base + cursor->offset, size);
    cursor->offset += size;
}

static inline void ompi_cursor_unpack(struct ompi_cursor *cursor, const void *from, size_t size)
{
    if (cursor->type)
        ompi_cursor_scatter(cursor, from, size);
    else if (size)
        memcpy(cursor->base + cursor->offset, from, size);
    cursor->offset += size;
}

void ompi_cursor_copy(struct ompi_cursor *to, struct ompi_cursor *from, size_t size);

/* The loop over as many elements as hold the cursor's next size bytes, of which there are some. */
struct ompi_loop ompi_cursor_loop(const struct ompi_cursor *cursor, size_t size);

/* Bytes that lie together, at an offset from a cursor's base. */
struct ompi_run {
    int64_t offset;
    size_t size;
};

/* List the next runs in packed order, joining those that touch, and advance past them. Stops after
 * capacity runs or size bytes, which the cursor must have left. Returns how many were listed.
 */
size_t ompi_cursor_list_runs(struct ompi_cursor *cursor, size_t size, struct ompi_run *runs,
                             size_t capacity);

/* Evenly spaced runs of equal size. */
struct ompi_stripes {
    int64_t offset, stride;
    uint32_t size, count;
};

/* The same in a shorter form, which takes a vector no time. The size is under 4 GiB. */
size_t ompi_cursor_list_stripes(struct ompi_cursor *cursor, size_t size,
                                struct ompi_stripes *stripes, size_t capacity);

/* Copy the runs at base from their packed form, or to it. Returns its size. */
size_t ompi_stripes_copy(const struct ompi_stripes *stripes, uintptr_t base, bool unpack,
                         char *packed);
