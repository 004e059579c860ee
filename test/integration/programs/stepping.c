/* SPDX-License-Identifier: BSD-3-Clause */
/* Says "started" once all ranks are ready for USR1, and reports steps on stderr until it comes. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t stopped;

static void stop(int number)
{
    stopped = 1;
}

int main(int argc, char **argv)
{
    int rank;

    signal(SIGUSR1, stop);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        dprintf(STDOUT_FILENO, "started\n");
    for (int step = 0; !stopped; step++) {
        fprintf(stderr, "step %d\n", step);
        usleep(20000);
    }
    return MPI_Finalize();
}
