/* SPDX-License-Identifier: BSD-3-Clause */
/* Does the collective of argument 2 after argument 1's number of barriers. Each rank then says so.
 */
#include "test/support/check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int value = 1, result = 0;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(argv[2], "allreduce"))
        MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    printf("through %d\n", result);
    return MPI_Finalize();
}
