/* SPDX-License-Identifier: BSD-3-Clause */
/* A correct program that goes down many paths, for memory checkers. Its buffers are from malloc,
 * and it tests each byte that it receives, so a checker must have seen them being written.
 */
#include "test/support/check.h"

#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;

static int *numbers(int count, int value)
{
    int *array = malloc(count * sizeof *array);
    for (int i = 0; value >= 0 && i < count; i++)
        array[i] = value;
    return array;
}

static void check_and_free(int *array, int count, int step, int value)
{
    for (int i = 0; i < count; i += step)
        CHECK_EQ(array[i], value);
    free(array);
}

/* With a step, the gaps are never written. */
static void pass_around(int count, int step)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, step, MPI_INT, &type);
    MPI_Type_commit(&type);
    int *out = numbers(count * step, -1), *in = numbers(count * step, -1);
    int before = (rank + size - 1) % size;
    for (int i = 0; i < count * step; i += step)
        out[i] = rank;
    MPI_Sendrecv(out, 1, type, (rank + 1) % size, 0, in, 1, type, before, 0, WORLD,
                 MPI_STATUS_IGNORE);
    check_and_free(in, count * step, step, before);
    free(out);
    MPI_Type_free(&type);
}

static void meet(int count, MPI_Comm comm)
{
    int *ones = numbers(count, 1), *sums = numbers(count, -1), *all = numbers(count * size, -1);
    MPI_Request request;
    MPI_Allreduce(ones, sums, count, MPI_INT, MPI_SUM, comm);
    MPI_Iallgather(sums, count, MPI_INT, all, count, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_free(all, count * size, 1, size);
    check_and_free(sums, count, 1, size);
    free(ones);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(WORLD);
    size = size_of(WORLD);
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int count = 1; count < 300000; count *= 60) {
        pass_around(count, 1);
        pass_around(count, 2);
        meet(count, reversed);
    }
    MPI_Comm_free(&reversed);
    if (rank == 0)
        usleep(500 * 1000); /* for the others to report their wait */
    MPI_Barrier(WORLD);
    MPI_Finalize();
}
