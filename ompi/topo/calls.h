/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls on topologies. Ranks are never reordered. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/info/info.h"
#include "ompi/topo/topo.h"

int ompi_dims_create(int nodes, int ndims, int *dims);

int ompi_cart_create(struct ompi_comm *comm, int ndims, const int *dims, const int *periods,
                     struct ompi_comm **cart);
int ompi_cart_map(const struct ompi_comm *comm, int ndims, const int *dims, int *rank);
int ompi_cart_sub(struct ompi_comm *cart, const int *keep, struct ompi_comm **part);
int ompi_cart_get(const struct ompi_comm *cart, int room, int *dims, int *periods, int *coords);
int ompi_cart_rank(const struct ompi_comm *cart, const int *coords, int *rank);
int ompi_cart_coords(const struct ompi_comm *cart, int rank, int room, int *coords);
int ompi_cart_shift(const struct ompi_comm *cart, int direction, int distance, int *source,
                    int *destination);

int ompi_graph_create(struct ompi_comm *comm, int nodes, const int *index, const int *edges,
                      struct ompi_comm **graph);
int ompi_graph_map(const struct ompi_comm *comm, int nodes, const int *index, const int *edges,
                   int *rank);
int ompi_graph_dims(const struct ompi_comm *graph, int *nodes, int *edges);
int ompi_graph_get(const struct ompi_comm *graph, int index_room, int edge_room, int *index,
                   int *edges);
int ompi_graph_count_neighbours(const struct ompi_comm *graph, int rank, int *count);
int ompi_graph_neighbours(const struct ompi_comm *graph, int rank, int room, int *neighbours);

int ompi_dist_graph_create_adjacent(struct ompi_comm *comm, int indegree, const int *sources,
                                    const int *source_weights, int outdegree,
                                    const int *destinations, const int *destination_weights,
                                    const struct ompi_info *hints, struct ompi_comm **graph);
int ompi_dist_graph_create(struct ompi_comm *comm, int count, const int *sources,
                           const int *degrees, const int *destinations, const int *weights,
                           const struct ompi_info *hints, struct ompi_comm **graph);
int ompi_dist_graph_count_neighbours(const struct ompi_comm *graph, int *indegree, int *outdegree,
                                     int *weighted);
int ompi_dist_graph_neighbours(const struct ompi_comm *graph, int in_room, int *sources,
                               int *source_weights, int out_room, int *destinations,
                               int *destination_weights);
