/* SPDX-License-Identifier: BSD-3-Clause */
/* Bad arguments to the calls on groups and communicators give the right classes. */
// run: ranks=4
#include "test/support/members.h"

static void bad_groups(MPI_Group world)
{
    MPI_Group made, none = MPI_GROUP_NULL;
    int ranks[2];
    CHECK_CLASS(MPI_Group_free(&none), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Group_incl(world, -1, ranks, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_incl(world, 1, (int[]){4}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(world, 3, (int[]){1, 2, 1}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, 0}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{3, 0, 1}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_excl(world, 1, (int[][3]){{0, 4, 2}}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_translate_ranks(world, 1, (int[]){-9}, world, ranks), MPI_ERR_RANK);

    /* These only look wrong. */
    CHECK_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{1, 4, 2}}, &made), MPI_SUCCESS);
    MPI_Group_translate_ranks(world, 2, (int[]){MPI_PROC_NULL, 2}, made, ranks);
    CHECK(ranks[0] == MPI_PROC_NULL && ranks[1] == MPI_UNDEFINED);
    MPI_Group_free(&made);
    MPI_Group_difference(world, world, &made);
    CHECK(made == MPI_GROUP_EMPTY);
    CHECK_CLASS(MPI_Group_free(&made), MPI_SUCCESS);
}

static void bad_communicators(MPI_Group world)
{
    MPI_Comm made, self = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Comm_free(&self), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_dup(MPI_COMM_NULL, &made), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_dup(self, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_split(self, -1, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_split_type(self, 12345, 0, MPI_INFO_NULL, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_create(self, world, &made), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Comm_create_group(self, world, 0, &made), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Comm_create_group(MPI_COMM_WORLD, world, MPI_ANY_TAG, &made), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Comm_remote_size(self, &(int){0}), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_merge(self, 0, &made), MPI_ERR_COMM);
}

/* Only the leaders can see these faults, but everyone hears of them. */
static void bad_leaders(void)
{
    int rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm half, made;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    CHECK_CLASS(MPI_Intercomm_create(half, 2, MPI_COMM_WORLD, 0, 0, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(half, 0, MPI_COMM_NULL, 0, 0, &made), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 4, 0, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank, 0, &made), MPI_ERR_RANK);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Group world = group_of(MPI_COMM_WORLD);
    CHECK_CLASS(
        MPI_Comm_create_from_group(world, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &(MPI_Comm){0}),
        MPI_ERR_ARG);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    bad_groups(world);
    bad_communicators(world);
    bad_leaders();
    MPI_Group_free(&world);
    return MPI_Finalize();
}
