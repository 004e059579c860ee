/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking who is in a communicator. */
#pragma once

#include "test/support/check.h"

static inline MPI_Group group_of(MPI_Comm comm)
{
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    return group;
}

/* The group of the given world ranks. */
static inline MPI_Group world_subgroup(int count, const int *ranks)
{
    MPI_Group world = group_of(MPI_COMM_WORLD), group;
    MPI_Group_incl(world, count, ranks, &group);
    MPI_Group_free(&world);
    return group;
}

/* Collective: comm's peers are these world ranks, both by its group and by who answers. */
static inline void check_peers(MPI_Comm comm, int count, const int *ranks)
{
    int inter, relation, own = rank_in(MPI_COMM_WORLD), *found = allocate(count, sizeof *found);
    MPI_Group peers, expected = world_subgroup(count, ranks);
    MPI_Comm_test_inter(comm, &inter);
    (inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &peers);
    MPI_Group_compare(peers, expected, &relation);
    CHECK_EQ(relation, MPI_IDENT);
    MPI_Allgather(&own, 1, MPI_INT, found, 1, MPI_INT, comm);
    CHECK(memcmp(found, ranks, count * sizeof *found) == 0);
    MPI_Group_free(&peers);
    MPI_Group_free(&expected);
    free(found);
}

static inline int relation_of(MPI_Comm a, MPI_Comm b)
{
    int relation;
    MPI_Comm_compare(a, b, &relation);
    return relation;
}
