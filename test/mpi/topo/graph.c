/* SPDX-License-Identifier: BSD-3-Clause */
/* Graphs, and distributed graphs whose random edges are given by random ranks. */
// run: ranks=4,5
#include "test/support/check.h"

enum { EDGES = 24, ROUNDS = 12 };

/* An edge's weight is its index. */
static struct edge {
    int ends[2];
    int giver;
} edges[EDGES];

static int rank, size;
static uint64_t seed = 5;

static void whole_graph(void)
{
    const int index[] = {3, 4, 6}, links[] = {1, 2, 2, 0, 0, 0};
    int nodes, count, got_index[3], got[6];
    MPI_Comm graph;
    CHECK_CLASS(MPI_Graph_create(MPI_COMM_WORLD, 2, index, links, 0, &graph), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Graph_map(MPI_COMM_WORLD, 2, (int[]){1, 0}, links, &count), MPI_ERR_ARG);
    MPI_Graph_create(MPI_COMM_WORLD, 3, index, links, 0, &graph);
    CHECK_EQ(graph == MPI_COMM_NULL, rank >= 3);
    if (rank >= 3)
        return;
    MPI_Graphdims_get(graph, &nodes, &count);
    CHECK(nodes == 3 && count == 6);
    MPI_Graph_get(graph, 3, 6, got_index, got);
    CHECK(!memcmp(got_index, index, sizeof index) && !memcmp(got, links, sizeof links));
    MPI_Graph_neighbors_count(graph, 0, &count);
    MPI_Graph_neighbors(graph, 2, 1, got);
    CHECK(count == 3 && got[0] == 0 && got[1] == 2);
    MPI_Comm_free(&graph);
}

/* The edges that have this rank at the given end. */
static int list_own(int end, int *neighbours, int *weights)
{
    int count = 0;
    for (int i = 0; i < EDGES; i++) {
        if (edges[i].ends[end] == rank) {
            neighbours[count] = edges[i].ends[!end];
            weights[count++] = i;
        }
    }
    return count;
}

/* Sending each weight along its edge shows that both ends list parallel edges alike. */
static void check_and_free(MPI_Comm graph)
{
    int degrees[2], weighted, neighbours[2][EDGES], weights[2][EDGES], scratch[EDGES];
    MPI_Dist_graph_neighbors_count(graph, &degrees[1], &degrees[0], &weighted);
    CHECK(weighted);
    MPI_Dist_graph_neighbors(graph, EDGES, neighbours[1], weights[1], EDGES, neighbours[0],
                             weights[0]);
    for (int end = 0; end < 2; end++) {
        CHECK_EQ(degrees[end], list_own(end, scratch, scratch));
        for (int i = 0; i < degrees[end]; i++) {
            CHECK_EQ(edges[weights[end][i]].ends[end], rank);
            CHECK_EQ(edges[weights[end][i]].ends[!end], neighbours[end][i]);
        }
    }
    MPI_Neighbor_alltoall(weights[0], 1, MPI_INT, scratch, 1, MPI_INT, graph);
    CHECK(memcmp(scratch, weights[1], degrees[1] * sizeof *scratch) == 0);
    MPI_Comm_free(&graph);
}

static MPI_Comm from_neighbours(void)
{
    int sources[EDGES], destinations[EDGES], in_weights[EDGES], out_weights[EDGES];
    int in = list_own(1, sources, in_weights), out = list_own(0, destinations, out_weights);
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in, sources, in ? in_weights : MPI_WEIGHTS_EMPTY,
                                   out, destinations, out ? out_weights : MPI_WEIGHTS_EMPTY,
                                   MPI_INFO_NULL, 0, &graph);
    return graph;
}

static MPI_Comm from_givers(void)
{
    int sources[EDGES], degrees[EDGES] = {0}, destinations[EDGES], weights[EDGES];
    int count = 0, total = 0;
    for (int i = 0; i < EDGES; i++) {
        if (edges[i].giver != rank)
            continue;
        if (count == 0 || sources[count - 1] != edges[i].ends[0])
            sources[count++] = edges[i].ends[0];
        degrees[count - 1]++;
        destinations[total] = edges[i].ends[1];
        weights[total++] = i;
    }
    MPI_Comm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, count, sources, degrees, destinations,
                          total ? weights : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 1, &graph);
    return graph;
}

static void unweighted_ring(void)
{
    int next = (rank + 1) % size, one = 1, in, out, weighted;
    MPI_Comm ring;
    CHECK_CLASS(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, &one, &size, MPI_UNWEIGHTED,
                                      MPI_INFO_NULL, 0, &ring),
                MPI_ERR_RANK);
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, &one, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                          &ring);
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(in == 1 && out == 1 && !weighted);
    MPI_Dist_graph_neighbors(ring, 1, &in, MPI_UNWEIGHTED, 1, &out, MPI_UNWEIGHTED);
    CHECK(in == (rank + size - 1) % size && out == next);
    MPI_Comm_free(&ring);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    whole_graph();
    unweighted_ring();
    for (int round = 0; round < ROUNDS; round++) {
        int busy = 1 + round % size;
        for (int i = 0; i < EDGES; i++) {
            edges[i].ends[0] = draw(&seed, busy);
            edges[i].ends[1] = draw(&seed, size);
            edges[i].giver = size - 1 - draw(&seed, busy);
        }
        check_and_free(from_neighbours());
        check_and_free(from_givers());
    }
    return MPI_Finalize();
}
