/* SPDX-License-Identifier: BSD-3-Clause */
/* Each way to make a communicator. A step makes one, checks this rank's place in it and frees it.
 */
#include "../harness.h"

static void check_and_free(MPI_Comm comm, int expected_rank)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank != expected_rank)
        bench_fail("WRONG DATA");
    MPI_Comm_free(&comm);
}

/* For the ways that need no message by themselves, so that no MPI can put its work off. */
static void use_and_free(MPI_Comm comm, int expected_rank)
{
    MPI_Barrier(comm);
    check_and_free(comm, expected_rank);
}

static void comm_dup(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    use_and_free(comm, b->rank);
}

static void comm_idup(struct bench *b)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(comm, b->rank);
}

/* As a library does that works on a duplicate of its caller's communicator. */
static void comm_dup_100_calls(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int call = 0; call < 100; call++) {
        int sum;
        MPI_Allreduce(&call, &sum, 1, MPI_INT, MPI_SUM, comm);
        if (sum != call * b->size)
            bench_fail("WRONG DATA");
    }
    check_and_free(comm, b->rank);
}

static void comm_split(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, b->rank % 2, b->rank, &comm);
    check_and_free(comm, b->rank / 2);
}

/* On one node. */
static void comm_split_type(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, b->rank, MPI_INFO_NULL, &comm);
    use_and_free(comm, b->rank);
}

static MPI_Group reversed;

static void make_group(struct bench *b)
{
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{b->size - 1, 0, -1}}, &reversed);
    MPI_Group_free(&world);
}

static void free_group(struct bench *b)
{
    MPI_Group_free(&reversed);
}

static void comm_create(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, reversed, &comm);
    use_and_free(comm, b->size - 1 - b->rank);
}

static void comm_create_group(struct bench *b)
{
    MPI_Comm comm;
    MPI_Comm_create_group(MPI_COMM_WORLD, reversed, 0, &comm);
    use_and_free(comm, b->size - 1 - b->rank);
}

static void cart_create(struct bench *b)
{
    MPI_Comm grid, row;
    int dims[2] = {0};
    MPI_Dims_create(b->size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    check_and_free(row, b->rank % dims[1]);
    use_and_free(grid, b->rank);
}

static void graph_adjacent(struct bench *b)
{
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &b->previous, MPI_UNWEIGHTED, 1, &b->next,
                                   MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    use_and_free(comm, b->rank);
}

static void graph_create(struct bench *b)
{
    MPI_Comm comm;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &b->rank, (int[]){1}, &b->next, MPI_UNWEIGHTED,
                          MPI_INFO_NULL, 0, &comm);
    use_and_free(comm, b->rank);
}

/* Join the lower and the upper half of the ranks again. */
static void intercomm_merge(struct bench *b)
{
    MPI_Comm half, inter, whole;
    int middle = b->size / 2, upper = b->rank >= middle;
    MPI_Comm_split(MPI_COMM_WORLD, upper, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, upper ? 0 : middle, 0, &inter);
    MPI_Intercomm_merge(inter, upper, &whole);
    use_and_free(whole, b->rank);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

const struct bench_case bench_cases[] = {
    {"comm_dup", comm_dup},
    {"comm_idup", comm_idup},
    {"comm_dup_100_calls", comm_dup_100_calls},
    {"comm_split", comm_split},
    {"comm_split_type", comm_split_type},
    {"comm_create", comm_create, .setup = make_group, .teardown = free_group},
    {"comm_create_group", comm_create_group, .setup = make_group, .teardown = free_group},
    {"cart_create", cart_create},
    {"graph_adjacent", graph_adjacent},
    {"graph_create", graph_create},
    {"intercomm_merge", intercomm_merge},
    {0},
};
