/* SPDX-License-Identifier: BSD-3-Clause */
/* Making groups, and finding a member by its rank. */
#include "ompi/group/ranges.h"
#include "ompi/runtime/rte.h"

#include <limits.h>
#include <stdlib.h>

struct ompi_group ompi_group_empty = {.object = {OMPI_KIND_GROUP}, .rank = MPI_UNDEFINED};

static void start_range(struct ompi_group_builder *builder, struct opal_name name)
{
    if (builder->range_count == builder->room) {
        int room = builder->room + OPAL_MAX(builder->room / 2, 1);
        struct ompi_group_range *ranges = reallocarray(builder->ranges, room, sizeof *ranges);
        if (!ranges) {
            builder->status = opal_fail_memory();
            return;
        }
        builder->ranges = ranges;
        builder->room = room;
    }
    builder->ranges[builder->range_count++] =
        (struct ompi_group_range){.first = name, .stride = 1, .count = 1, .rank = builder->size};
}

static bool extend_range(struct ompi_group_range *range, struct opal_name name)
{
    if (!opal_jobid_equal(range->first.job, name.job))
        return false;
    if (range->count == 1 && name.vpid != range->first.vpid)
        range->stride = (int32_t)(name.vpid - range->first.vpid);
    if (name.vpid != ompi_group_range_member(range, range->count).vpid)
        return false;
    range->count++;
    return true;
}

/* Members go in one by one until the last range has their stride, which takes three at most. */
void ompi_group_append(struct ompi_group_builder *builder, struct ompi_group_range range)
{
    if (!builder->status && range.count > INT_MAX - builder->size)
        builder->status = opal_fail(MPI_ERR_GROUP, "a group cannot have over %d members", INT_MAX);
    for (int i = 0; i < range.count && !builder->status; i++) {
        struct opal_name name = ompi_group_range_member(&range, i);
        struct ompi_group_range *last =
            builder->range_count ? &builder->ranges[builder->range_count - 1] : NULL;
        if (!last || !extend_range(last, name)) {
            start_range(builder, name);
        } else if (last->stride == range.stride) {
            last->count += range.count - i - 1;
            builder->size += range.count - i;
            return;
        }
        builder->size++;
    }
}

static const struct ompi_group_range *range_with(const struct ompi_group *group, int rank)
{
    int low = 0, high = group->range_count - 1;
    while (low < high) {
        int middle = low + (high - low + 1) / 2;
        if (group->ranges[middle].rank <= rank)
            low = middle;
        else
            high = middle - 1;
    }
    return &group->ranges[low];
}

struct ompi_group_range ompi_group_range_from(const struct ompi_group *group, int rank)
{
    const struct ompi_group_range *range = range_with(group, rank);
    int skipped = rank - range->rank;
    return (struct ompi_group_range){.first = ompi_group_range_member(range, skipped),
                                     .stride = range->stride,
                                     .count = range->count - skipped,
                                     .rank = rank};
}

struct opal_name ompi_group_name(const struct ompi_group *group, int rank)
{
    return ompi_group_range_from(group, rank).first;
}

void ompi_group_append_ranks(struct ompi_group_builder *builder, const struct ompi_group *from,
                             int first, int stride, int count)
{
    for (int done = 0; done < count;) {
        int rank = first + done * stride;
        const struct ompi_group_range *range = range_with(from, rank);
        int at = rank - range->rank;
        int further = (stride > 0 ? range->count - 1 - at : -at) / stride;
        struct ompi_group_range part = {.first = ompi_group_range_member(range, at),
                                        .count = OPAL_MIN(further + 1, count - done)};
        part.stride = part.count > 1 ? range->stride * stride : 1;
        ompi_group_append(builder, part);
        done += part.count;
    }
}

/* Range by range, so that a group which is never searched never makes its index. */
static int own_rank(const struct ompi_group *group)
{
    for (int i = 0; i < group->range_count; i++) {
        struct ompi_group part = {.ranges = &group->ranges[i], .range_count = 1};
        int rank = ompi_group_find(&part, ompi_rte.name);
        if (rank != MPI_UNDEFINED)
            return rank;
    }
    return MPI_UNDEFINED;
}

int ompi_group_build(struct ompi_group_builder *builder, struct ompi_session *session,
                     struct ompi_group **group)
{
    if (!builder->status && builder->size == 0) {
        *group = &ompi_group_empty;
        return OPAL_OK;
    }
    struct ompi_group *made = builder->status ? NULL : malloc(sizeof *made);
    if (!made) {
        free(builder->ranges);
        return builder->status ? builder->status : opal_fail_memory();
    }
    *made = (struct ompi_group){.object = {OMPI_KIND_GROUP},
                                .refs = 1,
                                .size = builder->size,
                                .session = session,
                                .ranges = builder->ranges,
                                .range_count = builder->range_count};
    made->rank = own_rank(made);
    *group = made;
    return OPAL_OK;
}

int ompi_group_create(struct ompi_session *session, struct opal_name first, int count,
                      struct ompi_group **group)
{
    struct ompi_group_builder builder = {0};
    ompi_group_append(&builder, (struct ompi_group_range){first, .stride = 1, .count = count});
    return ompi_group_build(&builder, session, group);
}

int ompi_group_select(const struct ompi_group *from, int count, const int *ranks,
                      struct ompi_group **group)
{
    struct ompi_group_builder builder = {0};
    for (int i = 0; i < count; i++)
        ompi_group_append_ranks(&builder, from, ranks[i], 1, 1);
    return ompi_group_build(&builder, from->session, group);
}

void ompi_group_destroy(struct ompi_group *group)
{
    ompi_object_retire(&group->object);
    free(group->index);
    free(group->ranges);
    free(group);
}

static void range_codec(struct opal_dss *dss, struct ompi_group_range *range)
{
    opal_dss_name(dss, &range->first);
    opal_dss_i32(dss, &range->stride);
    opal_dss_i32(dss, &range->count);
    int64_t last = range->first.vpid + ((int64_t)range->count - 1) * range->stride;
    bool valid = range->count > 0 && range->stride != 0 && range->first.vpid <= INT_MAX &&
                 last >= 0 && last <= INT_MAX;
    if (!valid && !opal_dss_status(dss))
        opal_dss_reject(dss, opal_fail(OPAL_ERR_BAD_MESSAGE, "a group has a malformed range"));
}

static void unpack_group(struct opal_dss *dss, struct ompi_session *session,
                         struct ompi_group **group)
{
    struct ompi_group_builder builder = {0};
    uint32_t count = 0;
    opal_dss_u32(dss, &count);
    builder.status = opal_dss_status(dss);
    for (uint32_t i = 0; i < count && !builder.status; i++) {
        struct ompi_group_range range = {0};
        range_codec(dss, &range);
        builder.status = opal_dss_status(dss);
        ompi_group_append(&builder, range);
    }
    *group = NULL;
    int status = ompi_group_build(&builder, session, group);
    if (status)
        opal_dss_reject(dss, status);
}

void ompi_group_codec(struct opal_dss *dss, struct ompi_session *session, struct ompi_group **group)
{
    if (opal_dss_unpacking(dss)) {
        unpack_group(dss, session, group);
        return;
    }
    uint32_t count = (*group)->range_count;
    opal_dss_u32(dss, &count);
    for (uint32_t i = 0; i < count; i++)
        range_codec(dss, &(*group)->ranges[i]);
}
