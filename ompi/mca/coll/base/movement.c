/* SPDX-License-Identifier: BSD-3-Clause */
/* The collectives that move data without combining it, from their arguments to a call. */
#include "ompi/mca/coll/base/arguments.h"
#include "ompi/topo/topo.h"

#define SEND(...) (&(struct ompi_coll_arguments){&ompi_coll_send_names, sendbuf, __VA_ARGS__})
#define RECV(...) (&(struct ompi_coll_arguments){&ompi_coll_recv_names, recvbuf, __VA_ARGS__})
#define ARRAY(counts)                  \
    {                                  \
        (counts).values, (counts).wide \
    } /* as a whole, it would stall the copy */
#define V(counts, displacements, type) (type), 0, OMPI_COLL_V, ARRAY(counts), ARRAY(displacements)
#define W(counts, displacements, types) \
    NULL, 0, OMPI_COLL_W, ARRAY(counts), ARRAY(displacements), (types)

int ompi_barrier(struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, OMPI_COLL_BARRIER, comm, form);
    if (status)
        return status;
    call.bytes = 0;
    return ompi_coll_finish(&call);
}

int ompi_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, struct ompi_comm *comm,
               struct ompi_coll_form form)
{
    static const struct ompi_coll_names names = {"buffer", "count", .type = "datatype"};
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, OMPI_COLL_BCAST, comm, form);
    if (status)
        return status;
    if (ompi_coll_take_root(&call, root)) {
        ompi_coll_take_data(&call, &call.send.first, &names, buffer, 0, count,
                            ompi_coll_check_type(&call, names.type, type));
        call.recv.first = call.send.first;
        call.bytes = call.send.first.size;
    }
    call.schedule->exact = true;
    return ompi_coll_finish(&call);
}

/* A gather or scatter, between a side with each rank's block at the root and one with its own. */
static OPAL_ALWAYS_INLINE int rooted(enum ompi_coll_kind kind,
                                     const struct ompi_coll_arguments *each,
                                     const struct ompi_coll_arguments *own, int root,
                                     struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, kind, comm, form);
    if (status)
        return status;
    bool gathers = kind == OMPI_COLL_GATHER || kind == OMPI_COLL_GATHERV;
    struct ompi_coll_side *each_side = gathers ? &call.recv : &call.send;
    struct ompi_coll_side *own_side = gathers ? &call.send : &call.recv;
    unsigned roles = ompi_coll_take_root(&call, root);
    bool both = roles == (OMPI_COLL_AS_ROOT | OMPI_COLL_AS_MEMBER);

    if (roles & OMPI_COLL_AS_ROOT)
        ompi_coll_take_each(&call, each_side, each, comm->peer_count);
    if (both && own->buffer == MPI_IN_PLACE) {
        ompi_cursor_set(&own_side->first, ompi_coll_block(each_side, root));
    } else if (roles & OMPI_COLL_AS_MEMBER) {
        ompi_coll_take_one(&call, own_side, own);
        if (both)
            ompi_coll_check_apart(&call, own_side->first, ompi_coll_block(each_side, root));
    }
    if (roles && each->shape == OMPI_COLL_EVEN)
        call.bytes = roles & OMPI_COLL_AS_ROOT ? each_side->stride : own_side->first.size;
    return ompi_coll_finish(&call);
}

int ompi_gather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                int64_t recvcount, MPI_Datatype recvtype, int root, struct ompi_comm *comm,
                struct ompi_coll_form form)
{
    return rooted(OMPI_COLL_GATHER, RECV(recvtype, recvcount), SEND(sendtype, sendcount), root,
                  comm, form);
}

int ompi_gatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                 struct ompi_counts recvcounts, struct ompi_counts displs, MPI_Datatype recvtype,
                 int root, struct ompi_comm *comm, struct ompi_coll_form form)
{
    return rooted(OMPI_COLL_GATHERV, RECV(V(recvcounts, displs, recvtype)),
                  SEND(sendtype, sendcount), root, comm, form);
}

int ompi_scatter(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int64_t recvcount, MPI_Datatype recvtype, int root, struct ompi_comm *comm,
                 struct ompi_coll_form form)
{
    return rooted(OMPI_COLL_SCATTER, SEND(sendtype, sendcount), RECV(recvtype, recvcount), root,
                  comm, form);
}

int ompi_scatterv(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts displs,
                  MPI_Datatype sendtype, void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                  int root, struct ompi_comm *comm, struct ompi_coll_form form)
{
    return rooted(OMPI_COLL_SCATTERV, SEND(V(sendcounts, displs, sendtype)),
                  RECV(recvtype, recvcount), root, comm, form);
}

static size_t largest_block(const struct ompi_coll_side *side, int count)
{
    size_t largest = side->stride;
    for (int i = 0; side->blocks && i < count; i++)
        largest = OPAL_MAX(largest, ompi_coll_block_size(side, i));
    return largest;
}

/* Check this rank's block to itself, which an intercommunicator does not have. */
static inline void check_own_block(const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    ompi_coll_check_apart(call, ompi_coll_block(&call->send, rank),
                          ompi_coll_block(&call->recv, rank));
}

static OPAL_ALWAYS_INLINE int allgather(const struct ompi_coll_arguments *send,
                                        const struct ompi_coll_arguments *recv,
                                        struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, OMPI_COLL_ALLGATHER, comm, form);
    if (status)
        return status;
    ompi_coll_take_each(&call, &call.recv, recv, comm->peer_count);
    if (ompi_coll_take_in_place(&call, send->buffer))
        ompi_cursor_set(&call.send.first, ompi_coll_block(&call.recv, comm->rank));
    else
        ompi_coll_take_one(&call, &call.send, send);
    if (!ompi_comm_is_inter(comm)) {
        check_own_block(&call);
        call.bytes = largest_block(&call.recv, comm->size);
    }
    return ompi_coll_finish(&call);
}

int ompi_allgather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int64_t recvcount, MPI_Datatype recvtype, struct ompi_comm *comm,
                   struct ompi_coll_form form)
{
    return allgather(SEND(sendtype, sendcount), RECV(recvtype, recvcount), comm, form);
}

int ompi_allgatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                    struct ompi_counts recvcounts, struct ompi_counts displs, MPI_Datatype recvtype,
                    struct ompi_comm *comm, struct ompi_coll_form form)
{
    return allgather(SEND(sendtype, sendcount), RECV(V(recvcounts, displs, recvtype)), comm, form);
}

static OPAL_ALWAYS_INLINE int alltoall(const struct ompi_coll_arguments *send,
                                       const struct ompi_coll_arguments *recv,
                                       struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    bool even = recv->shape == OMPI_COLL_EVEN;
    int status =
        ompi_coll_begin(&call, even ? OMPI_COLL_ALLTOALL : OMPI_COLL_ALLTOALLV, comm, form);
    if (status)
        return status;
    ompi_coll_take_each(&call, &call.recv, recv, comm->peer_count);
    if (ompi_coll_take_in_place(&call, send->buffer))
        call.send = call.recv;
    else
        ompi_coll_take_each(&call, &call.send, send, comm->peer_count);
    if (!ompi_comm_is_inter(comm)) {
        check_own_block(&call);
        call.bytes = even ? call.send.stride : OMPI_COLL_UNKNOWN_BYTES;
    }
    return ompi_coll_finish(&call);
}

int ompi_alltoall(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int64_t recvcount, MPI_Datatype recvtype, struct ompi_comm *comm,
                  struct ompi_coll_form form)
{
    return alltoall(SEND(sendtype, sendcount), RECV(recvtype, recvcount), comm, form);
}

int ompi_alltoallv(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts sdispls,
                   MPI_Datatype sendtype, void *recvbuf, struct ompi_counts recvcounts,
                   struct ompi_counts rdispls, MPI_Datatype recvtype, struct ompi_comm *comm,
                   struct ompi_coll_form form)
{
    return alltoall(SEND(V(sendcounts, sdispls, sendtype)), RECV(V(recvcounts, rdispls, recvtype)),
                    comm, form);
}

int ompi_alltoallw(const void *sendbuf, struct ompi_counts sendcounts, struct ompi_counts sdispls,
                   const MPI_Datatype *sendtypes, void *recvbuf, struct ompi_counts recvcounts,
                   struct ompi_counts rdispls, const MPI_Datatype *recvtypes,
                   struct ompi_comm *comm, struct ompi_coll_form form)
{
    return alltoall(SEND(W(sendcounts, sdispls, sendtypes)),
                    RECV(W(recvcounts, rdispls, recvtypes)), comm, form);
}

static OPAL_ALWAYS_INLINE int neighbours(enum ompi_coll_kind kind,
                                         const struct ompi_coll_arguments *send,
                                         const struct ompi_coll_arguments *recv,
                                         struct ompi_comm *comm, struct ompi_coll_form form)
{
    const struct ompi_topo *topo = comm->topo;
    if (!topo)
        return opal_fail(MPI_ERR_TOPOLOGY, "comm is %s, which has no topology",
                         ompi_comm_label(comm));
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, kind, comm, form);
    if (status)
        return status;
    if (kind == OMPI_COLL_NEIGHBOR_ALLTOALL)
        ompi_coll_take_each(&call, &call.send, send, topo->destinations.count);
    else if (topo->destinations.count)
        ompi_coll_take_one(&call, &call.send, send);
    ompi_coll_take_each(&call, &call.recv, recv, topo->sources.count);
    return ompi_coll_finish(&call);
}

int ompi_neighbor_allgather(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                            void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                            struct ompi_comm *comm, struct ompi_coll_form form)
{
    return neighbours(OMPI_COLL_NEIGHBOR_ALLGATHER, SEND(sendtype, sendcount),
                      RECV(recvtype, recvcount), comm, form);
}

int ompi_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                             void *recvbuf, struct ompi_counts recvcounts,
                             struct ompi_counts displs, MPI_Datatype recvtype,
                             struct ompi_comm *comm, struct ompi_coll_form form)
{
    return neighbours(OMPI_COLL_NEIGHBOR_ALLGATHER, SEND(sendtype, sendcount),
                      RECV(V(recvcounts, displs, recvtype)), comm, form);
}

int ompi_neighbor_alltoall(const void *sendbuf, int64_t sendcount, MPI_Datatype sendtype,
                           void *recvbuf, int64_t recvcount, MPI_Datatype recvtype,
                           struct ompi_comm *comm, struct ompi_coll_form form)
{
    return neighbours(OMPI_COLL_NEIGHBOR_ALLTOALL, SEND(sendtype, sendcount),
                      RECV(recvtype, recvcount), comm, form);
}

int ompi_neighbor_alltoallv(const void *sendbuf, struct ompi_counts sendcounts,
                            struct ompi_counts sdispls, MPI_Datatype sendtype, void *recvbuf,
                            struct ompi_counts recvcounts, struct ompi_counts rdispls,
                            MPI_Datatype recvtype, struct ompi_comm *comm,
                            struct ompi_coll_form form)
{
    return neighbours(OMPI_COLL_NEIGHBOR_ALLTOALL, SEND(V(sendcounts, sdispls, sendtype)),
                      RECV(V(recvcounts, rdispls, recvtype)), comm, form);
}

int ompi_neighbor_alltoallw(const void *sendbuf, struct ompi_counts sendcounts,
                            struct ompi_counts sdispls, const MPI_Datatype *sendtypes,
                            void *recvbuf, struct ompi_counts recvcounts,
                            struct ompi_counts rdispls, const MPI_Datatype *recvtypes,
                            struct ompi_comm *comm, struct ompi_coll_form form)
{
    return neighbours(OMPI_COLL_NEIGHBOR_ALLTOALL, SEND(W(sendcounts, sdispls, sendtypes)),
                      RECV(W(recvcounts, rdispls, recvtypes)), comm, form);
}
