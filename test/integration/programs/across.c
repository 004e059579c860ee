/* SPDX-License-Identifier: BSD-3-Clause */
/* Passes a message round the ranks and prints the job's size, a sum and its number of nodes. Then,
 * as its argument says, all "sleep", or the last rank does "abort" or "vanish" without finalizing.
 */
#include "test/support/check.h"

#include <unistd.h>

enum { LENGTH = 50000 };

static void pass_round(int rank, int size)
{
    static int values[LENGTH];
    int previous = (rank + size - 1) % size;

    for (int i = 0; i < LENGTH; i++)
        values[i] = rank + i;
    MPI_Sendrecv_replace(values, LENGTH, MPI_INT, (rank + 1) % size, 0, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    for (int i = 0; i < LENGTH; i++)
        CHECK_EQ(values[i], previous + i);
}

static void report(int rank, int size)
{
    MPI_Comm node;
    int local_rank;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);
    int sums[] = {rank, local_rank == 0};
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == size - 1)
        printf("size %d sum %d nodes %d\n", size, sums[0], sums[1]);
}

int main(int argc, char **argv)
{
    const char *then = argc > 1 ? argv[1] : "";
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    pass_round(rank, size);
    report(rank, size);
    if (rank == size - 1 && strcmp(then, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == size - 1 && strcmp(then, "vanish") == 0)
        return 0;
    fflush(stdout);
    while (*then)
        pause();
    MPI_Finalize();
    return 0;
}
