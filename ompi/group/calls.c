/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls on groups. */
#include "ompi/group/calls.h"

#include "ompi/group/ranges.h"

int ompi_group_free(struct ompi_group *group)
{
    ompi_group_release(group);
    return OPAL_OK;
}

static int check_rank(const struct ompi_group *group, const char *array, int index, int64_t rank)
{
    if (rank >= 0 && rank < group->size)
        return OPAL_OK;
    return opal_fail(MPI_ERR_RANK, "%s[%d] names rank %lld, but the group has %d members", array,
                     index, (long long)rank, group->size);
}

int ompi_group_translate_ranks(const struct ompi_group *from, int count, const int *ranks,
                               const struct ompi_group *to, int *translated)
{
    for (int i = 0; i < count; i++) {
        if (ranks[i] == MPI_PROC_NULL)
            translated[i] = MPI_PROC_NULL;
        else if (check_rank(from, "ranks1", i, ranks[i]) == OPAL_OK)
            translated[i] = ompi_group_find(to, ompi_group_name(from, ranks[i]));
        else
            return MPI_ERR_RANK;
    }
    return OPAL_OK;
}

/* Append the members of from that are in filter, or those that are not. */
static void append_filtered(struct ompi_group_builder *builder, const struct ompi_group *from,
                            const struct ompi_group *filter, bool in_filter)
{
    for (int rank = 0; rank < from->size;) {
        struct ompi_group_range range = ompi_group_range_from(from, rank);
        struct ompi_group_run run = ompi_group_search(filter, range);
        range.count = run.count;
        if ((run.rank != MPI_UNDEFINED) == in_filter)
            ompi_group_append(builder, range);
        rank += run.count;
    }
}

int ompi_group_union(const struct ompi_group *a, const struct ompi_group *b,
                     struct ompi_group **result)
{
    struct ompi_group_builder builder = {0};
    ompi_group_append_ranks(&builder, a, 0, 1, a->size);
    append_filtered(&builder, b, a, false);
    return ompi_group_build(&builder, a->size ? a->session : b->session, result);
}

int ompi_group_intersection(const struct ompi_group *a, const struct ompi_group *b,
                            struct ompi_group **result)
{
    struct ompi_group_builder builder = {0};
    append_filtered(&builder, a, b, true);
    return ompi_group_build(&builder, a->session, result);
}

int ompi_group_difference(const struct ompi_group *a, const struct ompi_group *b,
                          struct ompi_group **result)
{
    struct ompi_group_builder builder = {0};
    append_filtered(&builder, a, b, false);
    return ompi_group_build(&builder, a->session, result);
}

/* Build what the caller chose from group, unless it holds a rank twice. */
static int build_choice(struct ompi_group_builder *builder, const struct ompi_group *group,
                        struct ompi_group **result)
{
    struct ompi_group *choice = NULL;
    int status = ompi_group_build(builder, group->session, &choice);
    if (status)
        return status;
    int repeat = ompi_group_first_repeat(choice);
    if (repeat == MPI_UNDEFINED) {
        *result = choice;
        return OPAL_OK;
    }
    int rank = ompi_group_find(group, ompi_group_name(choice, repeat));
    ompi_group_release(choice);
    return opal_fail(MPI_ERR_RANK, "rank %d is named more than once", rank);
}

int ompi_group_incl(const struct ompi_group *group, int count, const int *ranks,
                    struct ompi_group **result)
{
    struct ompi_group_builder builder = {0};
    for (int i = 0; i < count && !builder.status; i++) {
        builder.status = check_rank(group, "ranks", i, ranks[i]);
        if (!builder.status)
            ompi_group_append_ranks(&builder, group, ranks[i], 1, 1);
    }
    return build_choice(&builder, group, result);
}

/* How many ranks a triplet names. Its "last" need not be one of them, or a rank at all. */
static int measure_triplet(const struct ompi_group *group, int index, const int triplet[3],
                           int *count)
{
    int64_t first = triplet[0], span = triplet[1] - first, stride = triplet[2];
    if (stride == 0 || span * stride < 0)
        return opal_fail(MPI_ERR_ARG, "ranges[%d] cannot get from %d to %d in steps of %d", index,
                         triplet[0], triplet[1], triplet[2]);
    int status = check_rank(group, "ranges", index, first);
    if (!status)
        status = check_rank(group, "ranges", index, first + span / stride * stride);
    if (!status)
        *count = (int)(span / stride) + 1;
    return status;
}

int ompi_group_range_incl(const struct ompi_group *group, int count, int triplets[][3],
                          struct ompi_group **result)
{
    struct ompi_group_builder builder = {0};
    /* More members than the group has must hold a repeat, so there is no need to go on. */
    for (int i = 0; i < count && !builder.status && builder.size <= group->size; i++) {
        int length = 0;
        builder.status = measure_triplet(group, i, triplets[i], &length);
        ompi_group_append_ranks(&builder, group, triplets[i][0], triplets[i][2], length);
    }
    return build_choice(&builder, group, result);
}

/* Consumes unwanted. */
static int leave_out(const struct ompi_group *group, struct ompi_group *unwanted,
                     struct ompi_group **result)
{
    int status = ompi_group_difference(group, unwanted, result);
    ompi_group_release(unwanted);
    return status;
}

int ompi_group_excl(const struct ompi_group *group, int count, const int *ranks,
                    struct ompi_group **result)
{
    struct ompi_group *unwanted = NULL;
    int status = ompi_group_incl(group, count, ranks, &unwanted);
    return status ? status : leave_out(group, unwanted, result);
}

int ompi_group_range_excl(const struct ompi_group *group, int count, int triplets[][3],
                          struct ompi_group **result)
{
    struct ompi_group *unwanted = NULL;
    int status = ompi_group_range_incl(group, count, triplets, &unwanted);
    return status ? status : leave_out(group, unwanted, result);
}
