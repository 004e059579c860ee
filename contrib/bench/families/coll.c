/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives and communicators. Roots take turns, so that no rank can run ahead. The size is that
 * of one rank's block.
 */
#include "../harness.h"

#include <stdlib.h>

/* What the setup of a case has made. */
static struct {
    int *counts, *displs;
    MPI_Datatype *types;
    MPI_Comm comm;
    MPI_Op op;
    MPI_Request request;
} made;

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

/* The sum of the ranks before end. */
static void check_prefix(const struct bench *b, int end)
{
    struct bench lower = *b;
    lower.size = end;
    if (end)
        bench_check_sum(&lower, b->in, b->bytes, 0);
}

static void scan(struct bench *b)
{
    write_own(b);
    MPI_Scan(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_prefix(b, b->rank + 1);
}

static void exscan(struct bench *b)
{
    write_own(b);
    MPI_Exscan(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_prefix(b, b->rank);
}

static void make_arrays(struct bench *b)
{
    made.counts = calloc(b->size, sizeof(int));
    made.displs = calloc(b->size, sizeof(int));
    made.types = calloc(b->size, sizeof(MPI_Datatype));
    if (!made.counts || !made.displs || !made.types)
        bench_fail("out of memory");
    for (int rank = 0; rank < b->size; rank++) {
        made.counts[rank] = b->bytes;
        made.displs[rank] = rank * b->bytes;
        made.types[rank] = MPI_BYTE;
    }
}

static void free_arrays(struct bench *b)
{
    free(made.counts);
    free(made.displs);
    free(made.types);
}

static void gatherv(struct bench *b)
{
    write_own(b);
    MPI_Gatherv(b->out, b->bytes, MPI_BYTE, b->in, made.counts, made.displs, MPI_BYTE, root(b),
                MPI_COMM_WORLD);
    if (b->rank == root(b))
        check_blocks(b, 0);
}

static void scatterv(struct bench *b)
{
    if (b->rank == root(b))
        write_blocks(b);
    MPI_Scatterv(b->out, made.counts, made.displs, MPI_BYTE, b->in, b->bytes, MPI_BYTE, root(b),
                 MPI_COMM_WORLD);
    bench_check(b->in, b->bytes, bench_seed(b, root(b)) + b->rank * b->size);
}

static void allgatherv(struct bench *b)
{
    write_own(b);
    MPI_Allgatherv(b->out, b->bytes, MPI_BYTE, b->in, made.counts, made.displs, MPI_BYTE,
                   MPI_COMM_WORLD);
    check_blocks(b, 0);
}

static void alltoallv(struct bench *b)
{
    write_blocks(b);
    MPI_Alltoallv(b->out, made.counts, made.displs, MPI_BYTE, b->in, made.counts, made.displs,
                  MPI_BYTE, MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

static void alltoallw(struct bench *b)
{
    write_blocks(b);
    MPI_Alltoallw(b->out, made.counts, made.displs, made.types, b->in, made.counts, made.displs,
                  made.types, MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

static void ibarrier(struct bench *b)
{
    MPI_Ibarrier(MPI_COMM_WORLD, &made.request);
    MPI_Wait(&made.request, MPI_STATUS_IGNORE);
}

static void ibcast(struct bench *b)
{
    if (b->rank == root(b))
        write_own(b);
    MPI_Ibcast(b->rank == root(b) ? b->out : b->in, b->bytes, MPI_BYTE, root(b), MPI_COMM_WORLD,
               &made.request);
    MPI_Wait(&made.request, MPI_STATUS_IGNORE);
    if (b->rank != root(b))
        bench_check(b->in, b->bytes, bench_seed(b, root(b)));
}

static void ialltoall(struct bench *b)
{
    write_blocks(b);
    MPI_Ialltoall(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, MPI_COMM_WORLD,
                  &made.request);
    MPI_Wait(&made.request, MPI_STATUS_IGNORE);
    check_blocks(b, b->rank * b->size);
}

#if MPI_VERSION < 4 /* some have the call all the same; the driver deals with the others */
int MPI_Allreduce_init(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                       MPI_Request *);
#endif

static void make_request(struct bench *b)
{
    MPI_Allreduce_init(b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &made.request);
}

static void free_request(struct bench *b)
{
    MPI_Request_free(&made.request);
}

static void persistent_allreduce(struct bench *b)
{
    write_own(b);
    MPI_Start(&made.request);
    MPI_Wait(&made.request, MPI_STATUS_IGNORE);
    bench_check_sum(b, b->in, b->bytes, 0);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((double *)inout)[i] += ((double *)in)[i];
}

static void make_op(struct bench *b)
{
    MPI_Op_create(add, 0, &made.op);
}

static void free_op(struct bench *b)
{
    MPI_Op_free(&made.op);
}

static void user_allreduce(struct bench *b)
{
    write_own(b);
    MPI_Allreduce(b->out, b->in, doubles(b), MPI_DOUBLE, made.op, MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, 0);
}

static void make_ring(struct bench *b)
{
    MPI_Cart_create(MPI_COMM_WORLD, 1, &b->size, (int[]){1}, 0, &made.comm);
}

static void free_comm(struct bench *b)
{
    MPI_Comm_free(&made.comm);
}

static void neighbor_allgather(struct bench *b)
{
    write_own(b);
    MPI_Neighbor_allgather(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, made.comm);
    bench_check(b->in, b->bytes, bench_seed(b, b->previous));
    bench_check(b->in + b->bytes, b->bytes, bench_seed(b, b->next));
}

/* Between the even and the odd ranks. */
static void make_intercomm(struct bench *b)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, b->rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - b->rank % 2, 0, &made.comm);
    MPI_Comm_free(&half);
}

static void inter_allgather(struct bench *b)
{
    write_own(b);
    MPI_Allgather(b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, made.comm);
    for (int from = 1 - b->rank % 2; from < b->size; from += 2)
        bench_check(b->in + (size_t)(from / 2) * b->bytes, b->bytes, bench_seed(b, from));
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
    {"scan", scan, .blocks = 1},
    {"exscan", exscan, .blocks = 1},
    {"gatherv", gatherv, .setup = make_arrays, .teardown = free_arrays},
    {"scatterv", scatterv, .setup = make_arrays, .teardown = free_arrays},
    {"allgatherv", allgatherv, .setup = make_arrays, .teardown = free_arrays},
    {"alltoallv", alltoallv, .setup = make_arrays, .teardown = free_arrays},
    {"alltoallw", alltoallw, .setup = make_arrays, .teardown = free_arrays},
    {"ibarrier", ibarrier},
    {"ibcast", ibcast, .blocks = 1},
    {"ialltoall", ialltoall},
    {"persistent_allreduce", persistent_allreduce, .blocks = 1, .setup = make_request,
     .teardown = free_request},
    {"user_allreduce", user_allreduce, .blocks = 1, .setup = make_op, .teardown = free_op},
    {"neighbor_allgather", neighbor_allgather, .setup = make_ring, .teardown = free_comm},
    {"inter_allgather", inter_allgather, .setup = make_intercomm, .teardown = free_comm},
    {"comm_dup", comm_dup},
    {"comm_split", comm_split},
    {0},
};
