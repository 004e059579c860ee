/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/loop.h"

const struct ompi_loop *ompi_loop_part_at(const struct ompi_loop *loop, int64_t byte)
{
    const struct ompi_loop *first = loop->body;
    for (int64_t parts = loop->parts; parts > 1; parts -= parts / 2)
        if (first[parts / 2].start <= byte)
            first += parts / 2;
    return first;
}
