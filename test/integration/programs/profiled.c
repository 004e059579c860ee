/* SPDX-License-Identifier: BSD-3-Clause */
/* A portable program with a profiling layer of its own. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int main(int argc, char **argv)
{
    int rank, count = 0, length;
    double values[3] = {1, 2, 3};
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Send(values, 3, MPI_DOUBLE, 0, 5, MPI_COMM_WORLD);
    } else if (rank == 0) {
        MPI_Recv(values, 3, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_DOUBLE, &count);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sends, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    if (rank == 0)
        printf("%.8s: %d send, from %d with tag %d, of %d values up to %g\n", version, sends,
               status.MPI_SOURCE, status.MPI_TAG, count, values[2]);
    return MPI_Finalize();
}
