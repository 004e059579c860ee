/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding processes in a group. A few ranges are compared whole; many get an index. */
#include "ompi/group/ranges.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_RANGES = 16 };

/* The rank that range gives to a process, or MPI_UNDEFINED. */
static int rank_within(const struct ompi_group_range *range, struct opal_name name)
{
    int distance = (int32_t)(name.vpid - range->first.vpid);
    int at = distance / range->stride;
    bool inside = at >= 0 && at < range->count && distance % range->stride == 0;
    return inside && opal_jobid_equal(range->first.job, name.job) ? range->rank + at
                                                                  : MPI_UNDEFINED;
}

/* How many of wanted's members, from the first on, are certain to share its being in range or not.
 */
static int64_t count_alike(const struct ompi_group_range *range,
                           const struct ompi_group_range *wanted)
{
    if (!opal_jobid_equal(range->first.job, wanted->first.job))
        return wanted->count;

    /* The distances to range's two ends, in the direction that wanted goes. */
    int64_t sign = wanted->stride > 0 ? 1 : -1, step = sign * wanted->stride;
    int64_t to_first = sign * ((int64_t)range->first.vpid - wanted->first.vpid);
    int64_t to_last = to_first + sign * (range->count - 1) * range->stride;
    int64_t near = OPAL_MIN(to_first, to_last), far = OPAL_MAX(to_first, to_last);
    if (far < 0)
        return wanted->count;
    if (near > 0)
        return (near + step - 1) / step;
    return step % range->stride == 0 ? far / step + 1 : 1;
}

static struct ompi_group_run scan(const struct ompi_group *group,
                                  const struct ompi_group_range *wanted)
{
    struct ompi_group_run run = {wanted->count, MPI_UNDEFINED};
    for (int i = 0; i < group->range_count && run.rank == MPI_UNDEFINED; i++) {
        run.rank = rank_within(&group->ranges[i], wanted->first);
        if (run.count > 1) {
            int64_t alike = count_alike(&group->ranges[i], wanted);
            run.count = (int)OPAL_MIN(run.count, alike);
        }
    }
    return run;
}

/* The index has two slots for each member. A slot is 0, or counts from 1 to the member's range. */
static size_t slot_count(const struct ompi_group *group)
{
    return 2 * (size_t)group->size;
}

static size_t first_slot(const struct ompi_group *group, struct opal_name name)
{
    uint64_t key = name.job.family + ((uint64_t)name.job.local << 32) + name.vpid;
    return ((key * 0x9e3779b97f4a7c15U >> 32) * slot_count(group)) >> 32;
}

static size_t next_slot(const struct ompi_group *group, size_t slot)
{
    return slot + 1 == slot_count(group) ? 0 : slot + 1;
}

static int *make_index(const struct ompi_group *group)
{
    int *index = calloc(slot_count(group), sizeof *index);
    for (int i = 0; index && i < group->range_count; i++) {
        for (int at = 0; at < group->ranges[i].count; at++) {
            size_t slot = first_slot(group, ompi_group_range_member(&group->ranges[i], at));
            while (index[slot])
                slot = next_slot(group, slot);
            index[slot] = i + 1;
        }
    }
    return index;
}

static int look_up(const struct ompi_group *group, struct opal_name name)
{
    for (size_t slot = first_slot(group, name); group->index[slot]; slot = next_slot(group, slot)) {
        int rank = rank_within(&group->ranges[group->index[slot] - 1], name);
        if (rank != MPI_UNDEFINED)
            return rank;
    }
    return MPI_UNDEFINED;
}

/* The index is only a cache: without memory for it, scanning gives the same answers. */
struct ompi_group_run ompi_group_search(const struct ompi_group *group,
                                        struct ompi_group_range wanted)
{
    if (group->range_count > FEW_RANGES && !group->index)
        ((struct ompi_group *)group)->index = make_index(group);
    if (!group->index)
        return scan(group, &wanted);
    return (struct ompi_group_run){1, look_up(group, wanted.first)};
}

int ompi_group_find(const struct ompi_group *group, struct opal_name name)
{
    return ompi_group_search(group, (struct ompi_group_range){name, .stride = 1, .count = 1}).rank;
}

int ompi_group_first_repeat(const struct ompi_group *group)
{
    for (int rank = 0; rank < group->size;) {
        struct ompi_group_run run = ompi_group_search(group, ompi_group_range_from(group, rank));
        if (run.rank != rank)
            return rank;
        rank += run.count;
    }
    return MPI_UNDEFINED;
}

int ompi_group_count_common(const struct ompi_group *a, const struct ompi_group *b)
{
    int common = 0;
    for (int rank = 0; rank < a->size;) {
        struct ompi_group_run run = ompi_group_search(b, ompi_group_range_from(a, rank));
        if (run.rank != MPI_UNDEFINED)
            common += run.count;
        rank += run.count;
    }
    return common;
}

int ompi_group_relation(const struct ompi_group *a, const struct ompi_group *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    if (a == b || (a->range_count == b->range_count &&
                   memcmp(a->ranges, b->ranges, a->range_count * sizeof *a->ranges) == 0))
        return MPI_IDENT;
    return ompi_group_count_common(a, b) == a->size ? MPI_SIMILAR : MPI_UNEQUAL;
}
