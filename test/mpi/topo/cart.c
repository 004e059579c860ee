/* SPDX-License-Identifier: BSD-3-Clause */
/* A 2 x 1 x 3 grid with one rank left over: coordinates, shifts and subgrids. */
// run: ranks=7
#include "test/support/members.h"

static const int dims[] = {2, 1, 3}, periods[] = {0, 1, 1};
static int rank;

static void check_shape(MPI_Comm grid)
{
    int kind, found, lengths[3], wraps[3], coords[3];
    MPI_Topo_test(grid, &kind);
    CHECK_EQ(kind, MPI_CART);
    MPI_Cart_get(grid, 3, lengths, wraps, coords);
    CHECK(!memcmp(lengths, dims, sizeof dims) && !memcmp(wraps, periods, sizeof periods));
    CHECK(coords[0] == rank / 3 && coords[1] == 0 && coords[2] == rank % 3);
    MPI_Cart_rank(grid, (int[]){1, -5, -1}, &found);
    CHECK_EQ(found, 5);
    MPI_Cart_coords(grid, 4, 3, coords);
    CHECK(coords[0] == 1 && coords[1] == 0 && coords[2] == 1);
}

static void check_shift(MPI_Comm grid, int direction, int distance, int from, int to)
{
    int source, destination;
    MPI_Cart_shift(grid, direction, distance, &source, &destination);
    CHECK_EQ(source, from);
    CHECK_EQ(destination, to);
}

static void check_subgrid(MPI_Comm grid, int mask)
{
    int keep[] = {mask & 1, mask & 2, mask & 4}, members[6], count = 0, ndims;
    for (int i = 0; i < 6; i++) {
        if ((keep[0] || i / 3 == rank / 3) && (keep[2] || i % 3 == rank % 3))
            members[count++] = i;
    }
    MPI_Comm part;
    MPI_Cart_sub(grid, keep, &part);
    check_peers(part, count, members);
    MPI_Cartdim_get(part, &ndims);
    CHECK_EQ(ndims, __builtin_popcount(mask));
    int first = rank_in(part) / 3 * 3;
    if (keep[2])
        check_shift(part, ndims - 1, 1, first + (rank + 2) % 3, first + (rank + 1) % 3);
    MPI_Comm_free(&part);
}

static void check_errors(MPI_Comm grid)
{
    MPI_Comm made;
    int out[3];
    CHECK_CLASS(MPI_Cart_create(grid, 2, (int[]){65536, 65536}, periods, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_create(grid, 1, (int[]){0}, periods, 0, &made), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Cart_rank(grid, (int[]){2, 0, 0}, out), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_coords(grid, 6, 3, out), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Cart_coords(grid, 0, 2, out), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_shift(grid, 3, 1, out, out), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cartdim_get(MPI_COMM_WORLD, out), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Graphdims_get(grid, out, out), MPI_ERR_TOPOLOGY);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm original, grid;
    int mapped;
    MPI_Cart_map(MPI_COMM_WORLD, 3, dims, periods, &mapped);
    CHECK_EQ(mapped, rank < 6 ? rank : MPI_UNDEFINED);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 1, &original);
    CHECK_EQ(original == MPI_COMM_NULL, rank == 6);
    if (rank < 6) {
        MPI_Comm_dup(original, &grid);
        MPI_Comm_free(&original);
        check_shape(grid);
        check_shift(grid, 0, 1, rank < 3 ? MPI_PROC_NULL : rank - 3,
                    rank < 3 ? rank + 3 : MPI_PROC_NULL);
        check_shift(grid, 1, INT32_MIN, rank, rank);
        check_shift(grid, 2, -4, rank / 3 * 3 + (rank + 1) % 3, rank / 3 * 3 + (rank + 2) % 3);
        for (int mask = 0; mask < 8; mask++)
            check_subgrid(grid, mask);
        check_errors(grid);
        MPI_Comm_free(&grid);
    }
    return MPI_Finalize();
}
