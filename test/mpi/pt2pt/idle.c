/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank that waits uses under 1% of a core, whichever call it is in. */
// run: ranks=7
#include "test/support/effort.h"

#include <unistd.h>

enum { SECONDS = 2 };

static void wait_for_rank_0(int rank)
{
    MPI_Request request;
    int index;
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 2) {
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else if (rank == 3) {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 4) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    } else if (rank == 5) { /* until the transport has room again */
        for (int i = 0; i < 1000; i++)
            MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void release_the_others(void)
{
    for (int rank = 1; rank <= 4; rank++)
        if (rank != 2)
            MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 1001; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double wait_and_release(void)
{
    int rank = rank_in(MPI_COMM_WORLD);
    if (rank == 0) {
        sleep(SECONDS);
        release_the_others();
    } else {
        wait_for_rank_0(rank);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return rank == 0 ? SECONDS : 0.01 * SECONDS;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    check_cpu_time(wait_and_release);
    MPI_Finalize();
}
