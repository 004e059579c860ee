/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives and communicators. Roots take turns, so that no rank can run ahead. The size is that
 * of one rank's block.
 */
#include "../harness.h"

static int root(const struct bench *b)
{
    return (int)(b->turn % b->size);
}

static int doubles(const struct bench *b)
{
    return b->bytes / (int)sizeof(double);
}

static void write_own(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
}

/* Each block differs by its destination. */
static void write_blocks(struct bench *b)
{
    for (int to = 0; to < b->size; to++)
        bench_write(b->out + (size_t)to * b->bytes, b->bytes,
                    bench_seed(b, b->rank) + to * b->size);
}

static void check_blocks(const struct bench *b, int extra)
{
    for (int from = 0; from < b->size; from++)
        bench_check(b->in + (size_t)from * b->bytes, b->bytes, bench_seed(b, from) + extra);
}

static void barrier(struct bench *b)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void bcast(struct bench *b)
{
    if (b->rank == root(b))
        write_own(b);
    MPI_Bcast(b->rank == root(b) ? b->out : b->in, b->bytes, MPI_BYTE, root(b), MPI_COMM_WORLD);
    if (b->rank != root(b))
        bench_check(b->in, b->bytes, bench_seed(b, root(b)));
}

static void reduce(struct bench *b)
{
    write_own(b);
    MPI_Reduce(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, root(b), MPI_COMM_WORLD);
    if (b->rank == root(b))
        bench_check_sum(b, b->in, b->bytes, 0);
}

static void allreduce(struct bench *b)
{
    write_own(b);
    MPI_Allreduce(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, 0);
}

static void iallreduce(struct bench *b)
{
    MPI_Request request;
    write_own(b);
    MPI_Iallreduce(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    bench_check_sum(b, b->in, b->bytes, 0);
}

static void reduce_scatter(struct bench *b)
{
    write_blocks(b);
    MPI_Reduce_scatter_block(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, b->rank * b->size);
}

static void gather(struct bench *b)
{
    write_own(b);
    MPI_Gather(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, root(b), MPI_COMM_WORLD);
    if (b->rank == root(b))
        check_blocks(b, 0);
}

static void scatter(struct bench *b)
{
    if (b->rank == root(b))
        write_blocks(b);
    MPI_Scatter(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, root(b), MPI_COMM_WORLD);
    bench_check(b->in, b->bytes, bench_seed(b, root(b)) + b->rank * b->size);
}

static void allgather(struct bench *b)
{
    write_own(b);
    MPI_Allgather(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, MPI_COMM_WORLD);
    check_blocks(b, 0);
}

static void alltoall(struct bench *b)
{
    write_blocks(b);
    MPI_Alltoall(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

static void comm_dup(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void comm_split(struct bench *b)
{
    MPI_Comm comm;
    int rank;
    MPI_Comm_split(MPI_COMM_WORLD, b->rank % 2, b->rank, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank != b->rank / 2)
        bench_fail("WRONG DATA");
    MPI_Comm_free(&comm);
}

const struct bench_case bench_cases[] = {
    {"barrier", barrier},
    {"bcast", bcast, .blocks = 1},
    {"reduce", reduce, .blocks = 1},
    {"allreduce", allreduce, .blocks = 1},
    {"iallreduce", iallreduce, .blocks = 1},
    {"reduce_scatter", reduce_scatter},
    {"gather", gather},
    {"scatter", scatter},
    {"allgather", allgather},
    {"alltoall", alltoall},
    {"comm_dup", comm_dup},
    {"comm_split", comm_split},
    {0},
};
