/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives, each in its three forms. Roots take turns, so that no rank can run ahead, unless the
 * name says otherwise. The size is that of one rank's block.
 */
#include "../harness.h"

#include <stdlib.h>

#if MPI_VERSION < 4 /* some have the persistent calls all the same; the driver sees to the rest */
#pragma GCC diagnostic ignored "-Wimplicit-function-declaration"
#endif

enum { WINDOW = 32 }; /* calls that are under way at once */

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

/* What a case has made. */
static struct made {
    enum form form;
    MPI_Request *requests; /* by root */
    int *counts, *displs, *double_counts;
    MPI_Aint *addresses;
    MPI_Datatype *types;
    MPI_Comm comm;
    MPI_Op op;
} made;

/* Do a collective in the form of the case. A persistent request is made at its first use. */
#define RUN(root, Name, name, ...)                                  \
    do {                                                            \
        MPI_Request *request = &made.requests[root];                \
        if (made.form == BLOCKING) {                                \
            MPI_##Name(__VA_ARGS__);                                \
            break;                                                  \
        }                                                           \
        if (made.form == NONBLOCKING)                               \
            MPI_I##name(__VA_ARGS__, request);                      \
        else if (*request == MPI_REQUEST_NULL)                      \
            MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request); \
        if (made.form == PERSISTENT)                                \
            MPI_Start(request);                                     \
        MPI_Wait(request, MPI_STATUS_IGNORE);                       \
    } while (0)

static void *array(const struct bench *b, size_t size)
{
    void *memory = calloc(b->size, size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static int doubles(const struct bench *b)
{
    return b->bytes / (int)sizeof(double);
}

static void set_up(struct bench *b, enum form form)
{
    made = (struct made){.form = form,
                         .requests = array(b, sizeof(MPI_Request)),
                         .counts = array(b, sizeof(int)),
                         .displs = array(b, sizeof(int)),
                         .double_counts = array(b, sizeof(int)),
                         .addresses = array(b, sizeof(MPI_Aint)),
                         .types = array(b, sizeof(MPI_Datatype)),
                         .comm = MPI_COMM_NULL,
                         .op = MPI_OP_NULL};
    for (int rank = 0; rank < b->size; rank++) {
        made.requests[rank] = MPI_REQUEST_NULL;
        made.counts[rank] = b->bytes;
        made.addresses[rank] = made.displs[rank] = rank * b->bytes;
        made.double_counts[rank] = doubles(b);
        made.types[rank] = MPI_BYTE;
    }
}

static void blocking(struct bench *b)
{
    set_up(b, BLOCKING);
}

static void nonblocking(struct bench *b)
{
    set_up(b, NONBLOCKING);
}

static void persistent(struct bench *b)
{
    set_up(b, PERSISTENT);
}

static void tear_down(struct bench *b)
{
    for (int rank = 0; rank < b->size; rank++)
        if (made.requests[rank] != MPI_REQUEST_NULL)
            MPI_Request_free(&made.requests[rank]);
    if (made.comm != MPI_COMM_NULL)
        MPI_Comm_free(&made.comm);
    if (made.op != MPI_OP_NULL)
        MPI_Op_free(&made.op);
    free(made.requests);
    free(made.counts);
    free(made.displs);
    free(made.double_counts);
    free(made.addresses);
    free(made.types);
}

static int root(const struct bench *b)
{
    return (int)(b->turn % b->size);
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

/* Moving data */

static void barrier(struct bench *b)
{
    RUN(0, Barrier, barrier, MPI_COMM_WORLD);
}

static void bcast_from(struct bench *b, int from)
{
    if (b->rank == from)
        write_own(b);
    RUN(from, Bcast, bcast, b->rank == from ? b->out : b->in, b->bytes, MPI_BYTE, from,
        MPI_COMM_WORLD);
    if (b->rank != from)
        bench_check(b->in, b->bytes, bench_seed(b, from));
}

static void bcast(struct bench *b)
{
    bcast_from(b, root(b));
}

static void bcast_one_root(struct bench *b)
{
    bcast_from(b, 0);
}

static void gather(struct bench *b)
{
    int to = root(b);
    write_own(b);
    RUN(to, Gather, gather, b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, to,
        MPI_COMM_WORLD);
    if (b->rank == to)
        check_blocks(b, 0);
}

static void gatherv(struct bench *b)
{
    int to = root(b);
    write_own(b);
    RUN(to, Gatherv, gatherv, b->out, b->bytes, MPI_BYTE, b->in, made.counts, made.displs, MPI_BYTE,
        to, MPI_COMM_WORLD);
    if (b->rank == to)
        check_blocks(b, 0);
}

static void scatter(struct bench *b)
{
    int from = root(b);
    if (b->rank == from)
        write_blocks(b);
    RUN(from, Scatter, scatter, b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, from,
        MPI_COMM_WORLD);
    bench_check(b->in, b->bytes, bench_seed(b, from) + b->rank * b->size);
}

static void scatterv(struct bench *b)
{
    int from = root(b);
    if (b->rank == from)
        write_blocks(b);
    RUN(from, Scatterv, scatterv, b->out, made.counts, made.displs, MPI_BYTE, b->in, b->bytes,
        MPI_BYTE, from, MPI_COMM_WORLD);
    bench_check(b->in, b->bytes, bench_seed(b, from) + b->rank * b->size);
}

static void allgather(struct bench *b)
{
    write_own(b);
    RUN(0, Allgather, allgather, b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE,
        MPI_COMM_WORLD);
    check_blocks(b, 0);
}

static void allgatherv(struct bench *b)
{
    write_own(b);
    RUN(0, Allgatherv, allgatherv, b->out, b->bytes, MPI_BYTE, b->in, made.counts, made.displs,
        MPI_BYTE, MPI_COMM_WORLD);
    check_blocks(b, 0);
}

static void alltoall(struct bench *b)
{
    write_blocks(b);
    RUN(0, Alltoall, alltoall, b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE,
        MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

static void alltoallv(struct bench *b)
{
    write_blocks(b);
    RUN(0, Alltoallv, alltoallv, b->out, made.counts, made.displs, MPI_BYTE, b->in, made.counts,
        made.displs, MPI_BYTE, MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

static void alltoallw(struct bench *b)
{
    write_blocks(b);
    RUN(0, Alltoallw, alltoallw, b->out, made.counts, made.displs, made.types, b->in, made.counts,
        made.displs, made.types, MPI_COMM_WORLD);
    check_blocks(b, b->rank * b->size);
}

/* Between the even and the odd ranks. */
static void inter_allgather(struct bench *b)
{
    if (made.comm == MPI_COMM_NULL) {
        MPI_Comm half;
        MPI_Comm_split(MPI_COMM_WORLD, b->rank % 2, 0, &half);
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - b->rank % 2, 0, &made.comm);
        MPI_Comm_free(&half);
    }
    write_own(b);
    RUN(0, Allgather, allgather, b->out, b->bytes, MPI_BYTE, b->in, b->bytes, MPI_BYTE, made.comm);
    for (int from = 1 - b->rank % 2; from < b->size; from += 2)
        bench_check(b->in + (size_t)(from / 2) * b->bytes, b->bytes, bench_seed(b, from));
}

/* Reductions */

static void reduce_to(struct bench *b, int to)
{
    write_own(b);
    RUN(to, Reduce, reduce, b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, to, MPI_COMM_WORLD);
    if (b->rank == to)
        bench_check_sum(b, b->in, b->bytes, 0);
}

static void reduce(struct bench *b)
{
    reduce_to(b, root(b));
}

static void reduce_one_root(struct bench *b)
{
    reduce_to(b, 0);
}

static void allreduce_by(struct bench *b, MPI_Op op)
{
    write_own(b);
    RUN(0, Allreduce, allreduce, b->out, b->in, doubles(b), MPI_DOUBLE, op, MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, 0);
}

static void allreduce(struct bench *b)
{
    allreduce_by(b, MPI_SUM);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((double *)inout)[i] += ((double *)in)[i];
}

static void user_allreduce(struct bench *b)
{
    if (made.op == MPI_OP_NULL)
        MPI_Op_create(add, 0, &made.op);
    allreduce_by(b, made.op);
}

static void allreduce_in_place(struct bench *b)
{
    write_own(b);
    RUN(0, Allreduce, allreduce, MPI_IN_PLACE, b->out, doubles(b), MPI_DOUBLE, MPI_SUM,
        MPI_COMM_WORLD);
    bench_check_sum(b, b->out, b->bytes, 0);
}

static void iallreduce_window(struct bench *b)
{
    MPI_Request requests[WINDOW];
    for (int i = 0; i < WINDOW; i++) {
        size_t at = (size_t)i * b->bytes;
        bench_write(b->out + at, b->bytes, bench_seed(b, b->rank) + i);
        MPI_Iallreduce(b->out + at, b->in + at, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                       &requests[i]);
    }
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < WINDOW; i++)
        bench_check_sum(b, b->in + (size_t)i * b->bytes, b->bytes, i);
}

static void reduce_scatter(struct bench *b)
{
    write_blocks(b);
    RUN(0, Reduce_scatter_block, reduce_scatter_block, b->out, b->in, doubles(b), MPI_DOUBLE,
        MPI_SUM, MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, b->rank * b->size);
}

static void reduce_scatterv(struct bench *b)
{
    write_blocks(b);
    RUN(0, Reduce_scatter, reduce_scatter, b->out, b->in, made.double_counts, MPI_DOUBLE, MPI_SUM,
        MPI_COMM_WORLD);
    bench_check_sum(b, b->in, b->bytes, b->rank * b->size);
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
    RUN(0, Scan, scan, b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_prefix(b, b->rank + 1);
}

static void exscan(struct bench *b)
{
    write_own(b);
    RUN(0, Exscan, exscan, b->out, b->in, doubles(b), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_prefix(b, b->rank);
}

/* Neighbours on a ring. Both get the same data, since MPIs differ on which block is whose when the
 * two are one process.
 */

static void write_for_neighbours(struct bench *b, int blocks)
{
    if (made.comm == MPI_COMM_NULL)
        MPI_Cart_create(MPI_COMM_WORLD, 1, &b->size, (int[]){1}, 0, &made.comm);
    for (int i = 0; i < blocks; i++)
        bench_write(b->out + (size_t)i * b->bytes, b->bytes, bench_seed(b, b->rank));
}

static void check_neighbours(const struct bench *b)
{
    bench_check(b->in, b->bytes, bench_seed(b, b->previous));
    bench_check(b->in + b->bytes, b->bytes, bench_seed(b, b->next));
}

static void neighbor_allgather(struct bench *b)
{
    write_for_neighbours(b, 1);
    RUN(0, Neighbor_allgather, neighbor_allgather, b->out, b->bytes, MPI_BYTE, b->in, b->bytes,
        MPI_BYTE, made.comm);
    check_neighbours(b);
}

static void neighbor_allgatherv(struct bench *b)
{
    write_for_neighbours(b, 1);
    RUN(0, Neighbor_allgatherv, neighbor_allgatherv, b->out, b->bytes, MPI_BYTE, b->in, made.counts,
        made.displs, MPI_BYTE, made.comm);
    check_neighbours(b);
}

static void neighbor_alltoall(struct bench *b)
{
    write_for_neighbours(b, 2);
    RUN(0, Neighbor_alltoall, neighbor_alltoall, b->out, b->bytes, MPI_BYTE, b->in, b->bytes,
        MPI_BYTE, made.comm);
    check_neighbours(b);
}

static void neighbor_alltoallv(struct bench *b)
{
    write_for_neighbours(b, 2);
    RUN(0, Neighbor_alltoallv, neighbor_alltoallv, b->out, made.counts, made.displs, MPI_BYTE,
        b->in, made.counts, made.displs, MPI_BYTE, made.comm);
    check_neighbours(b);
}

static void neighbor_alltoallw(struct bench *b)
{
    write_for_neighbours(b, 2);
    RUN(0, Neighbor_alltoallw, neighbor_alltoallw, b->out, made.counts, made.addresses, made.types,
        b->in, made.counts, made.addresses, made.types, made.comm);
    check_neighbours(b);
}

// clang-format off
#define ROW(name, step, count, form) \
    {name, step, .blocks = (count), .setup = (form), .teardown = tear_down}
#define FORMS(step, blocks)                    \
    ROW(#step, step, blocks, blocking),        \
    ROW("i" #step, step, blocks, nonblocking), \
    ROW("persistent_" #step, step, blocks, persistent)
// clang-format on

const struct bench_case bench_cases[] = {
    FORMS(barrier, 0),
    FORMS(bcast, 1),
    FORMS(gather, 0),
    FORMS(gatherv, 0),
    FORMS(scatter, 0),
    FORMS(scatterv, 0),
    FORMS(allgather, 0),
    FORMS(allgatherv, 0),
    FORMS(alltoall, 0),
    FORMS(alltoallv, 0),
    FORMS(alltoallw, 0),
    FORMS(reduce, 1),
    FORMS(allreduce, 1),
    FORMS(reduce_scatter, 0),
    FORMS(reduce_scatterv, 0),
    FORMS(scan, 1),
    FORMS(exscan, 1),
    FORMS(neighbor_allgather, 2),
    FORMS(neighbor_allgatherv, 2),
    FORMS(neighbor_alltoall, 2),
    FORMS(neighbor_alltoallv, 2),
    FORMS(neighbor_alltoallw, 2),
    ROW("bcast_one_root", bcast_one_root, 1, blocking),
    ROW("reduce_one_root", reduce_one_root, 1, blocking),
    ROW("inter_allgather", inter_allgather, 0, blocking),
    ROW("user_allreduce", user_allreduce, 1, blocking),
    ROW("allreduce_in_place", allreduce_in_place, 1, blocking),
    {"iallreduce_window", iallreduce_window, .operations = WINDOW, .blocks = WINDOW},
    {0},
};
