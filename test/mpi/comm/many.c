/* SPDX-License-Identifier: BSD-3-Clause */
/* Only memory limits communicators, and freed ones give theirs back. */
// run: ranks=2 limit=180
#include "test/support/members.h"

#include <malloc.h>

enum { LIVE = 100000, SERIAL = 1000000, USED = 10000, SLACK = 256 << 10 };

static void exchange(MPI_Comm comm, int value)
{
    int peer = !rank_in(comm), got;
    MPI_Sendrecv(&value, 1, MPI_INT, peer, 0, &got, 1, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQ(got, value);
}

static void many_live(void)
{
    MPI_Comm *comms = allocate(LIVE, sizeof *comms);
    for (int i = 0; i < LIVE; i++)
        MPI_Comm_dup(i ? comms[i / 3] : MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < LIVE; i += 50) {
        exchange(comms[i], i);
        MPI_Barrier(comms[i]);
    }
    for (int i = 0; i < LIVE; i++)
        MPI_Comm_free(&comms[i]);
    free(comms);
}

static void make_and_free(int unused, int used)
{
    MPI_Comm comm;
    MPI_Group world = group_of(MPI_COMM_WORLD);
    for (int i = 0; i < unused; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_free(&comm);
    }
    for (int i = 0; i < used; i++) {
        if (i % 2)
            MPI_Comm_create_group(MPI_COMM_WORLD, world, i, &comm);
        else
            MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm);
        exchange(comm, i);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&world);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    make_and_free(100, 100);
    size_t before = mallinfo2().uordblks;
    make_and_free(SERIAL, USED);
    CHECK(mallinfo2().uordblks < before + SLACK);
    many_live();
    return MPI_Finalize();
}
