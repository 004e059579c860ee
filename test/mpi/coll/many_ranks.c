/* SPDX-License-Identifier: BSD-3-Clause */
/* The rules for large communicators, and direct algorithms that take their peers in batches. */
// run: ranks=67 limit=180
#include "test/support/check.h"

static int rank, size;

static void fill(int *out, int count)
{
    for (int i = 0; i < size * count; i++)
        out[i] = rank * size + i / count;
}

/* Block i holds first + i * step. */
static void check_blocks(int *in, int blocks, int count, int first, int step)
{
    for (int i = 0; i < blocks * count; i++) {
        CHECK_EQ(in[i], first + i / count * step);
        in[i] = -1;
    }
}

static void check_all(int count)
{
    int *out = allocate((size_t)size * count, sizeof(int));
    int *in = allocate((size_t)size * count, sizeof(int));
    int root = size / 3, sum = size * (size - 1) / 2 * size;
    MPI_Comm world = MPI_COMM_WORLD;
    fill(out, count);
    MPI_Gather(out, count, MPI_INT, in, count, MPI_INT, root, world);
    check_blocks(in, rank == root ? size : 0, count, 0, size);
    MPI_Scatter(out, count, MPI_INT, in, count, MPI_INT, root, world);
    check_blocks(in, 1, count, root * size + rank, 0);
    MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, world);
    check_blocks(in, size, count, 0, size);
    MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, world);
    check_blocks(in, size, count, rank, size);
    MPI_Reduce(out, in, size * count, MPI_INT, MPI_SUM, root, world);
    check_blocks(in, rank == root ? size : 0, count, sum, size);
    MPI_Allreduce(out, in, size * count, MPI_INT, MPI_SUM, world);
    check_blocks(in, size, count, sum, size);
    MPI_Reduce_scatter_block(out, in, count, MPI_INT, MPI_SUM, world);
    check_blocks(in, 1, count, sum + rank * size, 0);
    MPI_Scan(out, in, count, MPI_INT, MPI_SUM, world);
    check_blocks(in, 1, count, rank * (rank + 1) / 2 * size, 0);
    MPI_Bcast(out, size * count, MPI_INT, root, world);
    check_blocks(out, size, count, root * size, 1);
    free(out);
    free(in);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    for (int turn = 0; turn < 2; turn++) { /* the second has a meeting place */
        check_all(1);
        check_all(1100);
    }
    return MPI_Finalize();
}
