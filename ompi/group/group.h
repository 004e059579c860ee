/* SPDX-License-Identifier: BSD-3-Clause */
/* Groups: ordered sets of processes, from any jobs, kept as ranges. A group never changes. */
#pragma once

#include "ompi/mpi/handle.h"
#include "opal/dss/dss.h"

struct ompi_session;

/* Members of one job whose vpids are evenly spaced. */
struct ompi_group_range {
    struct opal_name first;
    int32_t stride; /* not zero, and 1 in a range of one */
    int32_t count;
    int32_t rank; /* of first */
};

struct ompi_group {
    struct ompi_object object;
    int refs;
    int size;
    int rank;                     /* of this process, or MPI_UNDEFINED */
    struct ompi_session *session; /* where it comes from, or NULL in the world model */
    /* Each range is as long as it can be, so equal groups have equal ranges. */
    struct ompi_group_range *ranges;
    int range_count;
    int *index; /* a hash table of members, which a group of many ranges makes when searched */
};

/* What every call that yields no members returns. It is never destroyed. */
extern struct ompi_group ompi_group_empty;

/* NULL for a handle that is null or not valid. */
static inline struct ompi_group *ompi_group_from(MPI_Group handle)
{
    if (!ompi_handle_is_predefined(handle))
        return ompi_object_from(handle, OMPI_KIND_GROUP);
    return handle == MPI_GROUP_EMPTY ? &ompi_group_empty : NULL;
}

static inline MPI_Group ompi_group_handle(const struct ompi_group *group)
{
    if (group == &ompi_group_empty)
        return MPI_GROUP_EMPTY;
    return group ? (MPI_Group)group : MPI_GROUP_NULL;
}

/* The count processes from first on, such as a whole job. */
OPAL_MUST_CHECK int ompi_group_create(struct ompi_session *session, struct opal_name first,
                                      int count, struct ompi_group **group);

/* The members of from with the given ranks, which are valid and distinct. */
OPAL_MUST_CHECK int ompi_group_select(const struct ompi_group *from, int count, const int *ranks,
                                      struct ompi_group **group);

void ompi_group_destroy(struct ompi_group *group);

static inline struct ompi_group *ompi_group_retain(struct ompi_group *group)
{
    if (group != &ompi_group_empty)
        group->refs++;
    return group;
}

/* Accepts NULL. */
static inline void ompi_group_release(struct ompi_group *group)
{
    if (group && group != &ompi_group_empty && --group->refs == 0)
        ompi_group_destroy(group);
}

/* The member with a valid rank. */
struct opal_name ompi_group_name(const struct ompi_group *group, int rank);

/* The rank of a process, or MPI_UNDEFINED. */
int ompi_group_find(const struct ompi_group *group, struct opal_name name);

/* How many processes are in both groups. */
int ompi_group_count_common(const struct ompi_group *a, const struct ompi_group *b);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int ompi_group_relation(const struct ompi_group *a, const struct ompi_group *b);

/* Unpacking makes a group of the given session, or NULL on an error. */
void ompi_group_codec(struct opal_dss *dss, struct ompi_session *session,
                      struct ompi_group **group);
