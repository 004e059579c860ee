/* SPDX-License-Identifier: BSD-3-Clause */
/* Each rank integrates a share of 4 / (1 + x^2) from 0 to 1, and the sum is pi. */
#include <mpi.h>
#include <stdio.h>

enum { STRIPS = 1000000 };

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double share = 0, pi;
    for (int strip = rank; strip < STRIPS; strip += size) {
        double x = (strip + 0.5) / STRIPS;
        share += 4 / (1 + x * x) / STRIPS;
    }
    printf("rank %d of %d adds %.6f\n", rank, size, share);
    fflush(stdout);

    MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is about %.10f\n", pi);
    MPI_Finalize();
    return 0;
}
