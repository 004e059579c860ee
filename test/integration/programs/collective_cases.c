/* SPDX-License-Identifier: BSD-3-Clause */
/* Does the collective of argument 2 after argument 1's number of barriers. Rank 0 does that of
 * argument 3 instead, if there is one. A rank that gets through says so.
 */
#include "test/support/check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD), value = 1, result = 0;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        MPI_Barrier(MPI_COMM_WORLD);
    const char *name = argv[rank == 0 && argc > 3 ? 3 : 2];
    if (!strcmp(name, "barrier"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (!strcmp(name, "allreduce"))
        MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    printf("through %d\n", result);
    fflush(stdout);
    return MPI_Finalize();
}
