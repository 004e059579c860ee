/* SPDX-License-Identifier: BSD-3-Clause */
/* The compiled form of a datatype: strided loops over runs of bytes. Loops are immutable, and a
 * type shares the bodies of the types that it was made from, so nesting does not multiply them.
 */
#pragma once

#include "opal/util/compiler.h"

/* Turn i lies at offset + i * stride, or at offset + places[i]. It is one run of size bytes, or
 * else the loops of its body, one after the other. Only the loop of an empty type has no data.
 */
struct ompi_loop {
    int64_t offset, stride;
    int64_t turns;
    int64_t size;  /* packed bytes in one turn */
    int64_t start; /* packed bytes before this loop, in the body that it is part of */
    const int64_t *places;
    const struct ompi_loop *body;
    int64_t parts; /* loops in the body */
};

static inline int64_t ompi_loop_place(const struct ompi_loop *loop, int64_t turn)
{
    return loop->offset + (loop->places ? loop->places[turn] : turn * loop->stride);
}

static inline bool ompi_loop_is_run(const struct ompi_loop *loop)
{
    return !loop->body && loop->turns == 1;
}

/* Make loop repeat itself, if that needs no further level. */
static inline bool ompi_loop_fold(struct ompi_loop *loop, int64_t turns, int64_t stride)
{
    int64_t reach;
    if (turns == 1)
        return true;
    if (ompi_loop_is_run(loop) && stride == loop->size) {
        loop->size *= turns;
        return true;
    }
    if (loop->turns == 1)
        loop->stride = stride;
    else if (loop->places || __builtin_mul_overflow(loop->turns, loop->stride, &reach) ||
             reach != stride)
        return false;
    loop->turns *= turns;
    return true;
}

/* The loop of the body that holds the given packed byte of a turn. */
const struct ompi_loop *ompi_loop_part_at(const struct ompi_loop *loop, int64_t byte);
