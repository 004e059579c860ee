/* SPDX-License-Identifier: BSD-3-Clause */
/* Virtual topologies. One never changes, so duplicates of a communicator share it. */
#pragma once

#include <stdbool.h>

struct ompi_neighbours {
    int count;
    int *ranks;   /* may repeat, and in a Cartesian topology may be MPI_PROC_NULL */
    int *weights; /* only in a weighted distributed graph */
};

struct ompi_topo {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    int refs;

    /* This process's neighbours, in the order of a neighbourhood collective's blocks. A Cartesian
     * topology has the lower and then the upper one of each dimension, and what is sent as block i
     * arrives as block i ^ 1, even where both neighbours are the same process.
     */
    struct ompi_neighbours sources, destinations;

    union {
        struct {
            int ndims;
            int *dims, *periods;
        } cart;
        struct {
            int nodes;
            int *index, *edges;
        } graph;
        bool weighted; /* a distributed graph */
    };

    int storage[]; /* for all the arrays above */
};

/* Both accept NULL. */
struct ompi_topo *ompi_topo_retain(struct ompi_topo *topo);
void ompi_topo_release(struct ompi_topo *topo);
