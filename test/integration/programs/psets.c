/* SPDX-License-Identifier: BSD-3-Clause */
/* The first member of each process set that the launcher made prints its name and its members. */
#include "test/support/check.h"

static void show(MPI_Group group, const char *name, int world_rank)
{
    int ranks[16];
    MPI_Comm comm;
    MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    CHECK(size_of(comm) <= 16);
    MPI_Gather(&world_rank, 1, MPI_INT, ranks, 1, MPI_INT, 0, comm);
    if (rank_in(comm) == 0) {
        printf("%s:", name);
        for (int i = 0; i < size_of(comm); i++)
            printf(" %d", ranks[i]);
        printf("\n");
    }
    MPI_Comm_free(&comm);
}

int main(void)
{
    MPI_Session session;
    int count, world_rank = 0;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int i = 0; i < count; i++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        MPI_Group group;
        int rank;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &(int){sizeof name}, name);
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Group_rank(group, &rank);
        if (!strcmp(name, "mpi://WORLD"))
            world_rank = rank;
        else if (strcmp(name, "mpi://SELF") != 0 && rank != MPI_UNDEFINED)
            show(group, name, world_rank);
        MPI_Group_free(&group);
    }
    return MPI_Session_finalize(&session);
}
