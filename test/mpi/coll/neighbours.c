/* SPDX-License-Identifier: BSD-3-Clause */
/* Neighbourhood collectives, also where a neighbour is absent, repeated, or the rank itself. */
// run: ranks=1,2,6
#include "forms.h"

enum { MOST = 8, UNTOUCHED = -1 };

/* For each source, its rank and which of its blocks is meant for this rank. */
struct neighbourhood {
    MPI_Comm comm;
    int sources;
    int ranks[MOST], blocks[MOST];
};

static int value(int rank, int block)
{
    return rank == MPI_PROC_NULL ? UNTOUCHED : rank * 100 + block;
}

/* The v and w forms fill the buffer backwards. */
static void check_and_clear(const struct neighbourhood *n, int *in, int own_blocks, int backwards)
{
    for (int i = 0; i < MOST; i++) {
        int *got = &in[backwards ? MOST - 1 - i : i];
        CHECK_EQ(*got, i < n->sources ? value(n->ranks[i], own_blocks * n->blocks[i]) : UNTOUCHED);
        *got = UNTOUCHED;
    }
}

static void check_all(const struct neighbourhood *n, enum form form)
{
    int out[MOST], in[MOST], ones[MOST], forwards[MOST], backwards[MOST];
    MPI_Aint out_bytes[MOST], in_bytes[MOST];
    MPI_Datatype types[MOST];
    for (int i = 0; i < MOST; i++) {
        out[i] = value(rank_in(n->comm), i);
        in[i] = UNTOUCHED;
        ones[i] = 1;
        forwards[i] = i;
        backwards[i] = MOST - 1 - i;
        out_bytes[i] = forwards[i] * (MPI_Aint)sizeof(int);
        in_bytes[i] = backwards[i] * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    RUN_IN_FORM(form, Neighbor_allgather, neighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT,
                n->comm);
    check_and_clear(n, in, 0, 0);
    RUN_IN_FORM(form, Neighbor_allgatherv, neighbor_allgatherv, out, 1, MPI_INT, in, ones,
                backwards, MPI_INT, n->comm);
    check_and_clear(n, in, 0, 1);
    RUN_IN_FORM(form, Neighbor_alltoall, neighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT,
                n->comm);
    check_and_clear(n, in, 1, 0);
    RUN_IN_FORM(form, Neighbor_alltoallv, neighbor_alltoallv, out, ones, forwards, MPI_INT, in,
                ones, backwards, MPI_INT, n->comm);
    check_and_clear(n, in, 1, 1);
    RUN_IN_FORM(form, Neighbor_alltoallw, neighbor_alltoallw, out, ones, out_bytes, types, in, ones,
                in_bytes, types, n->comm);
    check_and_clear(n, in, 1, 1);
}

static struct neighbourhood grid(int periodic)
{
    struct neighbourhood n = {.sources = 6, .blocks = {1, 0, 3, 2, 5, 4}};
    int dims[3] = {0, 0, 1};
    MPI_Dims_create(size_of(MPI_COMM_WORLD), 3, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, (int[]){periodic, periodic, periodic}, 0, &n.comm);
    for (int i = 0; i < n.sources; i += 2)
        MPI_Cart_shift(n.comm, i / 2, 1, &n.ranks[i], &n.ranks[i + 1]);
    return n;
}

/* Each rank has two edges to the next one, and the last has none. */
static struct neighbourhood chain(void)
{
    int rank = rank_in(MPI_COMM_WORLD), last = size_of(MPI_COMM_WORLD) - 1;
    struct neighbourhood n = {.sources = rank ? 2 : 0, {rank - 1, rank - 1}, {0, 1}};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, n.sources, n.ranks, (int[]){1, 1},
                                   rank < last ? 2 : 0, (int[]){rank + 1, rank + 1}, (int[]){1, 1},
                                   MPI_INFO_NULL, 0, &n.comm);
    return n;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct neighbourhood all[] = {grid(0), grid(1), chain()};
    for (int i = 0; i < 3; i++) {
        for (enum form form = 0; form < FORMS; form++)
            check_all(&all[i], form);
        MPI_Comm_free(&all[i].comm);
    }
    return MPI_Finalize();
}
