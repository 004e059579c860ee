/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives on intercommunicators. Each group works on its own, and their ranks 0 swap results.
 */
#include "ompi/mca/coll/base/base.h"

static bool is_leader(const struct ompi_coll_call *call)
{
    return call->team->rank == 0;
}

static void swap_with_leader(const struct ompi_coll_call *call, struct ompi_cursor out,
                             struct ompi_cursor in)
{
    if (!is_leader(call))
        return;
    ompi_coll_send(call, 0, out);
    ompi_coll_recv(call, 0, in);
    ompi_coll_wait(call);
}

/* The local group's result, at its leader. */
static struct ompi_cursor reduce_locally(const struct ompi_coll_call *local, const void *input,
                                         size_t size)
{
    char *result = is_leader(local) ? ompi_coll_scratch(local, size) : NULL;
    ompi_coll_plan_reduce(local, local->team, 0, input, result, size);
    return ompi_cursor_of_bytes(result, size);
}

static void plan_barrier(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    ompi_coll_plan_barrier(local, local->team);
    swap_with_leader(call, call->send.first, call->recv.first);
    ompi_coll_plan_barrier(local, local->team);
}

static void plan_bcast(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    if (call->root == MPI_ROOT) {
        ompi_coll_send(call, 0, call->send.first);
    } else if (call->root != MPI_PROC_NULL) {
        if (is_leader(call))
            ompi_coll_recv(call, call->root, call->recv.first);
        ompi_coll_wait(call);
        ompi_coll_plan_bcast(local, local->team, 0, call->recv.first);
    }
}

static void plan_gather(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    if (call->root != MPI_PROC_NULL)
        ompi_coll_direct_gather(call);
}

static void plan_scatter(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    if (call->root != MPI_PROC_NULL)
        ompi_coll_direct_scatter(call);
}

static void plan_exchange(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    ompi_coll_direct_exchange(call);
}

static void plan_allgather(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    if (call->recv.blocks) {
        ompi_coll_direct_exchange(call);
        return;
    }
    struct ompi_coll_call gather = ompi_coll_part(local, OMPI_COLL_GATHER, local->team, 0);
    gather.bytes = ompi_cursor_left(&call->send.first);
    size_t ours = gather.bytes * (size_t)local->team->size;
    size_t theirs = call->recv.stride * (size_t)call->team->comm->peer_count;
    char *gathered = is_leader(call) ? ompi_coll_scratch(call, ours) : NULL;
    gather.send = call->send;
    gather.recv = ompi_coll_even_blocks(gathered, gather.bytes);
    ompi_coll_plan(&gather);

    struct ompi_cursor all = ompi_coll_slice(call->recv.first, 0, theirs);
    swap_with_leader(call, ompi_cursor_of_bytes(gathered, ours), all);
    ompi_coll_plan_bcast(local, local->team, 0, all);
}

static void plan_reduce(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    if (call->root == MPI_ROOT) {
        ompi_coll_recv(call, 0, call->recv.first);
    } else if (call->root != MPI_PROC_NULL) {
        struct ompi_cursor result = reduce_locally(local, ompi_coll_input(call), call->bytes);
        if (is_leader(call))
            ompi_coll_send(call, call->root, result);
    }
}

static void plan_allreduce(const struct ompi_coll_call *call, const struct ompi_coll_call *local)
{
    swap_with_leader(call, reduce_locally(local, ompi_coll_input(call), call->bytes),
                     call->recv.first);
    ompi_coll_plan_bcast(local, local->team, 0, call->recv.first);
}

static void plan_reduce_scatter(const struct ompi_coll_call *call,
                                const struct ompi_coll_call *local)
{
    size_t size = ompi_coll_run_size(local, &call->send, 0, local->team->size);
    char *theirs = is_leader(call) ? ompi_coll_scratch(call, size) : NULL;
    swap_with_leader(call, reduce_locally(local, ompi_coll_input(call), size),
                     ompi_cursor_of_bytes(theirs, size));
    ompi_coll_plan_handout(local, theirs);
}

static void (*const planners[OMPI_COLL_KINDS])(const struct ompi_coll_call *call,
                                               const struct ompi_coll_call *local) = {
    [OMPI_COLL_BARRIER] = plan_barrier,     [OMPI_COLL_BCAST] = plan_bcast,
    [OMPI_COLL_GATHER] = plan_gather,       [OMPI_COLL_GATHERV] = plan_gather,
    [OMPI_COLL_SCATTER] = plan_scatter,     [OMPI_COLL_SCATTERV] = plan_scatter,
    [OMPI_COLL_ALLGATHER] = plan_allgather, [OMPI_COLL_ALLTOALL] = plan_exchange,
    [OMPI_COLL_ALLTOALLV] = plan_exchange,  [OMPI_COLL_REDUCE] = plan_reduce,
    [OMPI_COLL_ALLREDUCE] = plan_allreduce, [OMPI_COLL_REDUCE_SCATTER] = plan_reduce_scatter,
};

void ompi_coll_plan_inter(const struct ompi_coll_call *call)
{
    struct ompi_coll_call local;
    if (!planners[call->kind])
        ompi_coll_fail(call->schedule, opal_fail(MPI_ERR_COMM, "comm is an intercommunicator"));
    else if (ompi_coll_localise(call, &local))
        planners[call->kind](call, &local);
}
