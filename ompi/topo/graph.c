/* SPDX-License-Identifier: BSD-3-Clause */
/* Graph topologies, which every process knows in full. */
#include "ompi/topo/build.h"
#include "ompi/topo/calls.h"

/* The number of edges of the nodes before the given one. */
static int edges_before(const int *index, int node)
{
    return node ? index[node - 1] : 0;
}

static struct ompi_neighbours neighbours_of(const struct ompi_topo *topo, int rank)
{
    int first = edges_before(topo->graph.index, rank);
    return (struct ompi_neighbours){topo->graph.index[rank] - first, topo->graph.edges + first};
}

static int check_graph(const struct ompi_comm *comm, int nodes, const int *index, const int *edges)
{
    if (nodes > comm->size)
        return opal_fail(MPI_ERR_ARG, "nnodes is %d, but %s has %d processes", nodes,
                         ompi_comm_label(comm), comm->size);
    for (int i = 0; i < nodes; i++) {
        if (index[i] < edges_before(index, i))
            return opal_fail(MPI_ERR_ARG, "index[%d] is %d, but the index cannot fall below %d", i,
                             index[i], edges_before(index, i));
    }
    return ompi_topo_check_array("edges", edges, edges_before(index, nodes), nodes, MPI_ERR_RANK);
}

int ompi_graph_map(const struct ompi_comm *comm, int nodes, const int *index, const int *edges,
                   int *rank)
{
    int status = check_graph(comm, nodes, index, edges);
    if (!status)
        *rank = comm->rank < nodes ? comm->rank : MPI_UNDEFINED;
    return status;
}

int ompi_graph_create(struct ompi_comm *comm, int nodes, const int *index, const int *edges,
                      struct ompi_comm **graph)
{
    uint64_t id = ompi_id_next(comm);
    int status = check_graph(comm, nodes, index, edges);
    if (status || comm->rank >= nodes)
        return status;
    int edge_count = edges_before(index, nodes);
    struct ompi_topo *topo = ompi_topo_create(MPI_GRAPH, (size_t)nodes + edge_count);
    if (!topo)
        return opal_fail_memory();
    topo->graph.nodes = nodes;
    topo->graph.index = topo->storage;
    topo->graph.edges = ompi_copy_ints(topo->graph.index, index, nodes);
    ompi_copy_ints(topo->graph.edges, edges, edge_count);
    topo->sources = topo->destinations = neighbours_of(topo, comm->rank);
    return ompi_topo_attach(comm, id, nodes, topo, graph);
}

int ompi_graph_dims(const struct ompi_comm *graph, int *nodes, int *edges)
{
    *nodes = graph->topo->graph.nodes;
    *edges = edges_before(graph->topo->graph.index, *nodes);
    return OPAL_OK;
}

int ompi_graph_get(const struct ompi_comm *graph, int index_room, int edge_room, int *index,
                   int *edges)
{
    const struct ompi_topo *topo = graph->topo;
    int edge_count = edges_before(topo->graph.index, topo->graph.nodes);
    ompi_copy_ints(index, topo->graph.index, OPAL_MIN(index_room, topo->graph.nodes));
    ompi_copy_ints(edges, topo->graph.edges, OPAL_MIN(edge_room, edge_count));
    return OPAL_OK;
}

int ompi_graph_count_neighbours(const struct ompi_comm *graph, int rank, int *count)
{
    *count = neighbours_of(graph->topo, rank).count;
    return OPAL_OK;
}

int ompi_graph_neighbours(const struct ompi_comm *graph, int rank, int room, int *neighbours)
{
    struct ompi_neighbours all = neighbours_of(graph->topo, rank);
    ompi_copy_ints(neighbours, all.ranks, OPAL_MIN(room, all.count));
    return OPAL_OK;
}
