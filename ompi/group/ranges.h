/* SPDX-License-Identifier: BSD-3-Clause */
/* Building and searching groups a range at a time. */
#pragma once

#include "ompi/group/group.h"

/* Starts as all zero. It keeps its first error for ompi_group_build(). */
struct ompi_group_builder {
    struct ompi_group_range *ranges;
    int range_count, room;
    int size;
    int status;
};

/* Append the members of range, whose rank is ignored. */
void ompi_group_append(struct ompi_group_builder *builder, struct ompi_group_range range);

/* Append count members of from, whose ranks start at first and are stride apart. */
void ompi_group_append_ranks(struct ompi_group_builder *builder, const struct ompi_group *from,
                             int first, int stride, int count);

/* Consumes the builder, whatever the outcome. */
OPAL_MUST_CHECK int ompi_group_build(struct ompi_group_builder *builder,
                                     struct ompi_session *session, struct ompi_group **group);

/* The member with a valid rank, and those after it in the same range. */
struct ompi_group_range ompi_group_range_from(const struct ompi_group *group, int rank);

/* Some members at the start of a range that are all in a group, or all not in it. */
struct ompi_group_run {
    int count; /* at least 1 */
    int rank;  /* the lowest that the first has in the group, or MPI_UNDEFINED */
};

struct ompi_group_run ompi_group_search(const struct ompi_group *group,
                                        struct ompi_group_range wanted);

/* The first rank whose process has a lower rank too, or MPI_UNDEFINED, as in any valid group. */
int ompi_group_first_repeat(const struct ompi_group *group);

static inline struct opal_name ompi_group_range_member(const struct ompi_group_range *range, int i)
{
    return (struct opal_name){range->first.job, range->first.vpid + (uint32_t)i * range->stride};
}
