/* SPDX-License-Identifier: BSD-3-Clause */
/* The algorithms of coll/tuned, which are made of messages. */
#pragma once

#include "ompi/mca/coll/base/component.h"

void ompi_tuned_barrier_direct(const struct ompi_coll_call *call);
void ompi_tuned_barrier_star(const struct ompi_coll_call *call);
void ompi_tuned_barrier_dissemination(const struct ompi_coll_call *call);

void ompi_tuned_bcast_binomial(const struct ompi_coll_call *call);
void ompi_tuned_bcast_pipeline(const struct ompi_coll_call *call);
void ompi_tuned_gather_binomial(const struct ompi_coll_call *call);
void ompi_tuned_scatter_binomial(const struct ompi_coll_call *call);

void ompi_tuned_allgather_bruck(const struct ompi_coll_call *call);
void ompi_tuned_allgather_ring(const struct ompi_coll_call *call);
void ompi_tuned_alltoall_bruck(const struct ompi_coll_call *call);
void ompi_tuned_alltoall_swap(const struct ompi_coll_call *call);
void ompi_tuned_neighbours(const struct ompi_coll_call *call);

void ompi_tuned_reduce_direct(const struct ompi_coll_call *call);
void ompi_tuned_reduce_binomial(const struct ompi_coll_call *call);
void ompi_tuned_halving(const struct ompi_coll_call *call);
void ompi_tuned_allreduce_direct(const struct ompi_coll_call *call);
void ompi_tuned_allreduce_doubling(const struct ompi_coll_call *call);
void ompi_tuned_reduce_scatter_tree(const struct ompi_coll_call *call);
void ompi_tuned_scan_doubling(const struct ompi_coll_call *call);

/* Messages from and to plain memory. */
static inline void ompi_tuned_send(const struct ompi_coll_call *call, int to, const void *bytes,
                                   size_t size)
{
    ompi_coll_send(call, to, ompi_cursor_of_bytes(bytes, size));
}

static inline void ompi_tuned_recv(const struct ompi_coll_call *call, int from, void *bytes,
                                   size_t size)
{
    ompi_coll_recv(call, from, ompi_cursor_of_bytes(bytes, size));
}

/* The rank that lies distance on from rank, round the team. The distance may be negative. */
static inline int ompi_tuned_shift(const struct ompi_coll_call *call, int rank, int distance)
{
    int size = call->team->size, shifted = rank + distance;
    return shifted < 0 ? shifted + size : shifted >= size ? shifted - size : shifted;
}
