/* SPDX-License-Identifier: BSD-3-Clause */
/* Splitting a communicator by colour, with one allgather for each of its groups. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/group/ranges.h"
#include "ompi/mca/coll/coll.h"

#include <stdlib.h>

struct choice {
    int64_t colour;
    int32_t key;
    int32_t rank;
};

static int compare_choices(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->rank - b->rank;
}

/* The members of from that chose colour, in the order of their keys. Reorders choices. */
static int group_of_colour(const struct ompi_group *from, struct choice *choices, int64_t colour,
                           struct ompi_group **group)
{
    int count = 0;
    for (int i = 0; i < from->size; i++) {
        if (choices[i].colour == colour)
            choices[count++] = choices[i];
    }
    qsort(choices, count, sizeof *choices, compare_choices);
    struct ompi_group_builder builder = {0};
    for (int i = 0; i < count; i++)
        ompi_group_append_ranks(&builder, from, choices[i].rank, 1, 1);
    return ompi_group_build(&builder, from->session, group);
}

/* Those of comm's peers that have this process's colour. Leaves *group alone if it has none. */
static int find_alike(struct ompi_comm *comm, struct choice own, struct ompi_group **group)
{
    struct choice *choices = reallocarray(NULL, comm->peer_count, sizeof *choices);
    if (!choices)
        return opal_fail_memory();
    int status = ompi_allgather(&own, sizeof own, MPI_BYTE, choices, sizeof own, MPI_BYTE, comm,
                                OMPI_BLOCKING);
    if (!status && own.colour >= 0)
        status = group_of_colour(comm->peer_group, choices, own.colour, group);
    free(choices);
    return status;
}

int ompi_comm_split_wide(struct ompi_comm *comm, int64_t colour, int key, struct ompi_comm **part)
{
    struct choice own = {colour, key, comm->rank};
    struct ompi_comm_plan plan =
        ompi_comm_child(comm, ompi_id_mix(ompi_id_next(comm), colour), NULL, NULL);
    bool inter = ompi_comm_is_inter(comm);
    int status = find_alike(inter ? comm->local : comm, own, &plan.group);
    if (!status && inter)
        status = find_alike(comm, own, &plan.remote);
    *part = NULL;
    if (!status && plan.group && plan.remote != &ompi_group_empty)
        status = ompi_comm_make(plan, part);
    ompi_group_release(plan.group);
    ompi_group_release(plan.remote);
    return status;
}

int ompi_comm_split(struct ompi_comm *comm, int colour, int key, struct ompi_comm **part)
{
    if (colour < 0 && colour != MPI_UNDEFINED)
        return opal_fail(MPI_ERR_ARG, "color is %d, which is negative but not MPI_UNDEFINED",
                         colour);
    return ompi_comm_split_wide(comm, colour, key, part);
}
