/* SPDX-License-Identifier: BSD-3-Clause */
/* The shortest useful MPI program. The driver times the whole command. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int one = 1, sum, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum != size;
}
