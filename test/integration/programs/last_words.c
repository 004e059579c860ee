/* SPDX-License-Identifier: BSD-3-Clause */
/* Rank 0 prints many lines and an unfinished one, then ends as its argument says. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 50000; i++)
        printf("line %d\n", i);
    printf("last words");
    if (strcmp(argv[1], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(argv[1], "crash") == 0 && fflush(stdout) == 0)
        raise(SIGKILL);
    return 3;
}
