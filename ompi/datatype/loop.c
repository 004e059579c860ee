/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/loop.h"

bool ompi_loop_fold(struct ompi_loop *loop, int64_t turns, int64_t stride)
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

const struct ompi_loop *ompi_loop_part_at(const struct ompi_loop *loop, int64_t byte)
{
    const struct ompi_loop *first = loop->body;
    for (int64_t parts = loop->parts; parts > 1; parts -= parts / 2)
        if (first[parts / 2].start <= byte)
            first += parts / 2;
    return first;
}
