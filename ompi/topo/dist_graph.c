/* SPDX-License-Identifier: BSD-3-Clause */
/* Distributed graph topologies, of which a process keeps only its own edges. */
#include "ompi/communicator/calls.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/topo/build.h"
#include "ompi/topo/calls.h"

#include <limits.h>
#include <stdlib.h>

/* One end of an edge, as it is told to the process there. */
struct edge_end {
    int outgoing;
    int neighbour;
    int weight;
};

/* Edge ends in the order of the ranks that they go to or came from. */
struct parcels {
    struct edge_end *ends;
    int64_t count;
    int64_t *sizes, *offsets; /* in bytes, by rank */
};

/* The edges that one process gives to MPI_Dist_graph_create. */
struct edges {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
};

static struct ompi_topo *graph_create(int indegree, int outdegree, bool weighted)
{
    size_t ends = (size_t)indegree + outdegree;
    struct ompi_topo *topo = ompi_topo_create(MPI_DIST_GRAPH, weighted ? 2 * ends : ends);
    if (!topo)
        return NULL;
    int *ranks = topo->storage;
    topo->weighted = weighted;
    topo->sources = (struct ompi_neighbours){indegree, ranks};
    topo->destinations = (struct ompi_neighbours){outdegree, ranks + indegree};
    if (weighted) {
        topo->sources.weights = ranks + ends;
        topo->destinations.weights = ranks + ends + indegree;
    }
    return topo;
}

static int attach(struct ompi_comm *comm, uint64_t id, struct ompi_topo *topo,
                  const struct ompi_info *hints, struct ompi_comm **graph)
{
    int status = ompi_topo_attach_to_group(comm, id, comm->group, topo, graph);
    return ompi_comm_with_hints(status, graph, hints);
}

static int check_ranks(const struct ompi_comm *comm, const char *name, const int *ranks, int count)
{
    return ompi_topo_check_array(name, ranks, count, comm->size, MPI_ERR_RANK);
}

static int check_naturals(const char *name, const int *values, int count)
{
    return ompi_topo_check_array(name, values, count, INT_MAX + INT64_C(1), MPI_ERR_ARG);
}

static int check_weights(const char *name, const int *weights, int count)
{
    if (count && (weights == MPI_WEIGHTS_EMPTY || weights == MPI_UNWEIGHTED))
        return opal_fail(MPI_ERR_ARG, "%s has no weights, but %d edges need them", name, count);
    return check_naturals(name, weights, count);
}

static void fill(struct ompi_neighbours *neighbours, const int *ranks, const int *weights)
{
    ompi_copy_ints(neighbours->ranks, ranks, neighbours->count);
    if (neighbours->weights)
        ompi_copy_ints(neighbours->weights, weights, neighbours->count);
}

int ompi_dist_graph_create_adjacent(struct ompi_comm *comm, int indegree, const int *sources,
                                    const int *source_weights, int outdegree,
                                    const int *destinations, const int *destination_weights,
                                    const struct ompi_info *hints, struct ompi_comm **graph)
{
    uint64_t id = ompi_id_next(comm);
    bool unweighted = source_weights == MPI_UNWEIGHTED || destination_weights == MPI_UNWEIGHTED;
    bool weighted = !unweighted || (indegree && source_weights != MPI_UNWEIGHTED) ||
                    (outdegree && destination_weights != MPI_UNWEIGHTED);
    int status = check_ranks(comm, "sources", sources, indegree);
    if (!status)
        status = check_ranks(comm, "destinations", destinations, outdegree);
    if (!status && weighted)
        status = check_weights("sourceweights", source_weights, indegree);
    if (!status && weighted)
        status = check_weights("destweights", destination_weights, outdegree);
    if (status)
        return status;
    struct ompi_topo *topo = graph_create(indegree, outdegree, weighted);
    if (!topo)
        return opal_fail_memory();
    fill(&topo->sources, sources, source_weights);
    fill(&topo->destinations, destinations, destination_weights);
    return attach(comm, id, topo, hints, graph);
}

static int check_edges(const struct ompi_comm *comm, const struct edges *edges)
{
    int status = check_ranks(comm, "sources", edges->sources, edges->source_count);
    if (!status)
        status = check_naturals("degrees", edges->degrees, edges->source_count);
    int total = 0;
    for (int i = 0; i < edges->source_count && !status; i++) {
        if (__builtin_add_overflow(total, edges->degrees[i], &total))
            return opal_fail(MPI_ERR_ARG, "the degrees add up to more than %d", INT_MAX);
    }
    if (!status)
        status = check_ranks(comm, "destinations", edges->destinations, total);
    if (!status && edges->weights != MPI_UNWEIGHTED)
        status = check_weights("weights", edges->weights, total);
    return status;
}

/* Count an end towards a rank's parcel, and store it if there is room yet. */
static void add_end(struct parcels *parcels, int rank, struct edge_end end)
{
    if (parcels->ends)
        parcels->ends[(parcels->offsets[rank] + parcels->sizes[rank]) / sizeof end] = end;
    parcels->sizes[rank] += sizeof end;
}

static void add_edges(struct parcels *parcels, const struct edges *edges)
{
    for (int i = 0, at = 0; i < edges->source_count; i++) {
        for (int end = at + edges->degrees[i]; at < end; at++) {
            int from = edges->sources[i], to = edges->destinations[at];
            int weight = edges->weights == MPI_UNWEIGHTED ? 0 : edges->weights[at];
            add_end(parcels, from, (struct edge_end){true, to, weight});
            add_end(parcels, to, (struct edge_end){false, from, weight});
        }
    }
}

/* Once the sizes are known. */
static int make_room(struct parcels *parcels, int ranks)
{
    int64_t bytes = 0;
    for (int i = 0; i < ranks; i++) {
        parcels->offsets[i] = bytes;
        bytes += parcels->sizes[i];
    }
    parcels->count = bytes / (int64_t)sizeof *parcels->ends;
    parcels->ends = calloc(parcels->count + 1, sizeof *parcels->ends);
    return parcels->ends ? OPAL_OK : opal_fail_memory();
}

static int deliver(struct ompi_comm *comm, const struct edges *edges, struct parcels *out,
                   struct parcels *in)
{
    add_edges(out, edges);
    int status = make_room(out, comm->size);
    if (status)
        return status;
    memset(out->sizes, 0, comm->size * sizeof *out->sizes);
    add_edges(out, edges);
    status =
        ompi_alltoall(out->sizes, 1, MPI_INT64_T, in->sizes, 1, MPI_INT64_T, comm, OMPI_BLOCKING);
    if (!status)
        status = make_room(in, comm->size);
    if (status)
        return status;
    if (in->count > INT_MAX)
        return opal_fail(MPI_ERR_TOPOLOGY, "this process would have over %d edges", INT_MAX);
    return ompi_alltoallv(out->ends, OMPI_COUNTS(out->sizes), OMPI_COUNTS(out->offsets), MPI_BYTE,
                          in->ends, OMPI_COUNTS(in->sizes), OMPI_COUNTS(in->offsets), MPI_BYTE,
                          comm, OMPI_BLOCKING);
}

/* Both ends of parallel edges list them in the same order, that of the ranks that gave them. */
static struct ompi_topo *graph_of_ends(const struct parcels *in, bool weighted)
{
    int degrees[2] = {0}, filled[2] = {0};
    for (int64_t i = 0; i < in->count; i++)
        degrees[in->ends[i].outgoing != 0]++;
    struct ompi_topo *topo = graph_create(degrees[0], degrees[1], weighted);
    for (int64_t i = 0; topo && i < in->count; i++) {
        const struct edge_end *end = &in->ends[i];
        struct ompi_neighbours *side = end->outgoing ? &topo->destinations : &topo->sources;
        int at = filled[end->outgoing != 0]++;
        side->ranks[at] = end->neighbour;
        if (weighted)
            side->weights[at] = end->weight;
    }
    return topo;
}

int ompi_dist_graph_create(struct ompi_comm *comm, int count, const int *sources,
                           const int *degrees, const int *destinations, const int *weights,
                           const struct ompi_info *hints, struct ompi_comm **graph)
{
    uint64_t id = ompi_id_next(comm);
    struct edges edges = {count, sources, degrees, destinations, weights};
    int status = check_edges(comm, &edges);
    if (status)
        return status;
    size_t ranks = comm->size;
    int64_t *tables = calloc(4 * ranks, sizeof *tables);
    if (!tables)
        return ompi_comm_shared_step(ranks == 1, opal_fail_memory());
    struct parcels out = {.sizes = tables, .offsets = tables + ranks};
    struct parcels in = {.sizes = tables + 2 * ranks, .offsets = tables + 3 * ranks};
    status = ompi_comm_shared_step(ranks == 1, deliver(comm, &edges, &out, &in));
    if (!status)
        status = attach(comm, id, graph_of_ends(&in, weights != MPI_UNWEIGHTED), hints, graph);
    free(in.ends);
    free(out.ends);
    free(tables);
    return status;
}

int ompi_dist_graph_count_neighbours(const struct ompi_comm *graph, int *indegree, int *outdegree,
                                     int *weighted)
{
    *indegree = graph->topo->sources.count;
    *outdegree = graph->topo->destinations.count;
    *weighted = graph->topo->weighted;
    return OPAL_OK;
}

static void report(const struct ompi_neighbours *neighbours, int room, int *ranks, int *weights)
{
    int count = OPAL_MIN(room, neighbours->count);
    ompi_copy_ints(ranks, neighbours->ranks, count);
    if (neighbours->weights && weights && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY)
        ompi_copy_ints(weights, neighbours->weights, count);
}

int ompi_dist_graph_neighbours(const struct ompi_comm *graph, int in_room, int *sources,
                               int *source_weights, int out_room, int *destinations,
                               int *destination_weights)
{
    report(&graph->topo->sources, in_room, sources, source_weights);
    report(&graph->topo->destinations, out_room, destinations, destination_weights);
    return OPAL_OK;
}
