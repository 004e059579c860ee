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

/* The choices of comm's peers, to free. */
static int gather_choices(struct ompi_comm *comm, struct choice own, struct choice **choices)
{
    if (!(*choices = reallocarray(NULL, comm->peer_count, sizeof own)))
        return opal_fail_memory();
    return ompi_allgather(&own, sizeof own, MPI_BYTE, *choices, sizeof own, MPI_BYTE, comm,
                          OMPI_BLOCKING);
}

int ompi_comm_split_wide(struct ompi_comm *comm, int64_t colour, int key, struct ompi_comm **part)
{
    struct choice own = {colour, key, comm->rank};
    struct ompi_comm_plan plan =
        ompi_comm_child(comm, ompi_id_mix(ompi_id_next(comm), colour), NULL, NULL);
    bool inter = ompi_comm_is_inter(comm);
    struct choice *ours, *theirs = NULL;
    int status = gather_choices(inter ? comm->local : comm, own, &ours);
    if (!status && inter)
        status = gather_choices(comm, own, &theirs);
    status = ompi_comm_shared_step(ompi_comm_is_solitary(comm), status);
    if (!status && colour >= 0)
        status = group_of_colour(comm->group, ours, colour, &plan.group);
    if (!status && colour >= 0 && inter)
        status = group_of_colour(comm->peer_group, theirs, colour, &plan.remote);
    *part = NULL;
    if (!status && plan.group && plan.remote != &ompi_group_empty)
        status = ompi_comm_make(plan, part);
    free(ours);
    free(theirs);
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
