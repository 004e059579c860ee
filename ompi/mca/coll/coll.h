/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives, for the bindings and for the rest of the library.
 *
 * Arguments are the standard's, in its order, and MPI_IN_PLACE and intercommunicators work as it
 * says. Which of them matter depends on the rank, so they come undecoded and are checked here.
 * Arrays of counts, displacements and types are read before the call returns.
 */
#pragma once

#include "ompi/mpi/counts.h"
#include "opal/util/error.h"

#include <mpi.h>

struct ompi_comm;
struct ompi_coll_state;
struct ompi_request;

/* Read the parameters; plugins wait for the first collective. Close before ompi_p2p_close(). */
OPAL_MUST_CHECK int ompi_coll_open(void);
void ompi_coll_close(void);

/* A communicator's coll starts as NULL. Pass it here when the communicator is destroyed. */
void ompi_coll_state_destroy(struct ompi_coll_state *state);

/* Which of its three forms a collective takes. A request holds the communicator, types and op. It
 * is one word because a pair, passed on the stack, stalls each function that hands it on.
 */
struct ompi_coll_form {
    uintptr_t word; /* where to put the request, if there is one; plus 1 if that is persistent */
};

#define OMPI_BLOCKING ((struct ompi_coll_form){0})
#define OMPI_NONBLOCKING(request) ((struct ompi_coll_form){(uintptr_t)(request)})
#define OMPI_PERSISTENT(request) ((struct ompi_coll_form){(uintptr_t)(request) + 1})

int ompi_barrier(struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, struct ompi_comm *comm,
               struct ompi_coll_form form);

int ompi_gather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                int64_t recvcount, MPI_Datatype recvtype, int root, struct ompi_comm *comm,
                struct ompi_coll_form form);
int ompi_gatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                 struct ompi_counts recvcounts, struct ompi_counts displs, MPI_Datatype recvtype,
                 int root, struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_scatter(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int64_t recvcount, MPI_Datatype recvtype, int root, struct ompi_comm *comm,
                 struct ompi_coll_form form);
int ompi_scatterv(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts displs,
                  MPI_Datatype sendtype, void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                  int root, struct ompi_comm *comm, struct ompi_coll_form form);

int ompi_allgather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int64_t recvcount, MPI_Datatype recvtype, struct ompi_comm *comm,
                   struct ompi_coll_form form);
int ompi_allgatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                    struct ompi_counts recvcounts, struct ompi_counts displs, MPI_Datatype recvtype,
                    struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_alltoall(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int64_t recvcount, MPI_Datatype recvtype, struct ompi_comm *comm,
                  struct ompi_coll_form form);
int ompi_alltoallv(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts sdispls,
                   MPI_Datatype sendtype, void *recvbuf, struct ompi_counts recvcounts,
                   struct ompi_counts rdispls, MPI_Datatype recvtype, struct ompi_comm *comm,
                   struct ompi_coll_form form);
int ompi_alltoallw(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts sdispls,
                   const MPI_Datatype *sendtypes, void *recvbuf, struct ompi_counts recvcounts,
                   struct ompi_counts rdispls, const MPI_Datatype *recvtypes,
                   struct ompi_comm *comm, struct ompi_coll_form form);

int ompi_reduce(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                int root, struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_allreduce(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                   struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                              MPI_Datatype type, MPI_Op op, struct ompi_comm *comm,
                              struct ompi_coll_form form);
int ompi_reduce_scatter(const void *sendbuf, void *recvbuf, struct ompi_counts recvcounts,
                        MPI_Datatype type, MPI_Op op, struct ompi_comm *comm,
                        struct ompi_coll_form form);
int ompi_scan(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
              struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_exscan(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                struct ompi_comm *comm, struct ompi_coll_form form);

int ompi_neighbor_allgather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                            void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                            struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                             void *recvbuf, struct ompi_counts recvcounts,
                             struct ompi_counts displs, MPI_Datatype recvtype,
                             struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_neighbor_alltoall(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                           void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                           struct ompi_comm *comm, struct ompi_coll_form form);
int ompi_neighbor_alltoallv(const void *sendbuf, struct ompi_counts sendcounts,
                            struct ompi_counts sdispls, MPI_Datatype sendtype, void *recvbuf,
                            struct ompi_counts recvcounts, struct ompi_counts rdispls,
                            MPI_Datatype recvtype, struct ompi_comm *comm,
                            struct ompi_coll_form form);
int ompi_neighbor_alltoallw(const void *sendbuf, struct ompi_counts sendcounts,
                            struct ompi_counts sdispls, const MPI_Datatype *sendtypes,
                            void *recvbuf, struct ompi_counts recvcounts,
                            struct ompi_counts rdispls, const MPI_Datatype *recvtypes,
                            struct ompi_comm *comm, struct ompi_coll_form form);
