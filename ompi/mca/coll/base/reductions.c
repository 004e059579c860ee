/* SPDX-License-Identifier: BSD-3-Clause */
/* The collectives that combine data, from their arguments to a call. */
#include "ompi/mca/coll/base/arguments.h"

static const struct ompi_coll_names input_names = {"sendbuf", "count"};
static const struct ompi_coll_names output_names = {"recvbuf", "count"};

/* Programs repeat their reductions, so the latest of a predefined op and type is kept. */
static int find_reducer(struct ompi_reducer *reducer, const struct ompi_op *op,
                        const struct ompi_datatype *type)
{
    static struct ompi_reducer latest;
    if (latest.op == op && latest.type == type) {
        *reducer = latest;
        return MPI_SUCCESS;
    }
    int status = ompi_reducer_init(reducer, op, type);
    if (!status && op->predefined && type->predefined && !type->recipe)
        latest = *reducer;
    return status;
}

/* Give the schedule its reducer. Returns the type, or NULL after a refusal. */
static const struct ompi_datatype *take_operation(const struct ompi_coll_call *call,
                                                  MPI_Datatype type_handle, MPI_Op op_handle)
{
    struct ompi_coll_schedule *schedule = call->schedule;
    const struct ompi_datatype *type = ompi_coll_check_type(call, "datatype", type_handle);
    struct ompi_op *op = ompi_op_from(op_handle);
    if (!op)
        ompi_coll_refuse(call, MPI_ERR_OP, "op is %s, which is not a valid operation",
                         ompi_handle_text(op_handle));
    if (!op || !type)
        return NULL;
    int status = find_reducer(&schedule->reducer, op, type);
    if (status) {
        schedule->reducer.op = NULL;
        ompi_coll_fail(schedule, status);
        return NULL;
    }
    ompi_op_retain(op);
    schedule->exact = true;
    return type;
}

static struct ompi_cursor scratch_like(const struct ompi_coll_call *call, struct ompi_cursor data)
{
    return ompi_cursor_of_bytes(ompi_coll_scratch(call, data.size), data.size);
}

/* Algorithms take their operand as one run of bytes. */
static void pack_input(struct ompi_coll_call *call)
{
    if (!call->send.first.type)
        return;
    struct ompi_cursor input = call->send.first;
    call->send.first = scratch_like(call, input);
    ompi_coll_copy(call, call->send.first, input);
}

/* Finish with the result in scratch memory, from where a last step moves it. */
static int finish_indirectly(struct ompi_coll_call *call)
{
    struct ompi_cursor output = call->recv.first;
    call->recv.first = scratch_like(call, output);
    ompi_coll_accept(call);
    if (call->kind != OMPI_COLL_EXSCAN || call->team->rank > 0)
        ompi_coll_copy(call, output, call->recv.first);
    return ompi_coll_schedule_submit(call->schedule);
}

/* All but the reduce-scatters. root matters only to OMPI_COLL_REDUCE. */
static int reduce_vectors(enum ompi_coll_kind kind, const void *sendbuf, void *recvbuf,
                          int64_t count, MPI_Datatype datatype, MPI_Op op, int root,
                          struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, kind, comm, form);
    if (status)
        return status;
    unsigned roles = kind == OMPI_COLL_REDUCE ? ompi_coll_take_root(&call, root)
                                              : OMPI_COLL_AS_ROOT | OMPI_COLL_AS_MEMBER;
    if (!roles)
        return ompi_coll_finish(&call);
    if (roles & OMPI_COLL_AS_ROOT && ompi_coll_take_in_place(&call, sendbuf))
        sendbuf = recvbuf;
    if (kind == OMPI_COLL_EXSCAN && comm->rank == 0 && sendbuf != recvbuf)
        roles = OMPI_COLL_AS_MEMBER; /* it gets no result */

    const struct ompi_datatype *type = take_operation(&call, datatype, op);
    if (roles & OMPI_COLL_AS_ROOT)
        ompi_coll_take_data(&call, &call.recv.first, &output_names, recvbuf, 0, count, type);
    if (roles & OMPI_COLL_AS_MEMBER)
        ompi_coll_take_data(&call, &call.send.first, &input_names, sendbuf, 0, count, type);
    ompi_coll_check_apart(&call, call.send.first, call.recv.first);
    call.bytes = OPAL_MAX(call.send.first.size, call.recv.first.size);
    pack_input(&call);
    return call.recv.first.type ? finish_indirectly(&call) : ompi_coll_finish(&call);
}

int ompi_reduce(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                int root, struct ompi_comm *comm, struct ompi_coll_form form)
{
    return reduce_vectors(OMPI_COLL_REDUCE, sendbuf, recvbuf, count, type, op, root, comm, form);
}

int ompi_allreduce(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                   struct ompi_comm *comm, struct ompi_coll_form form)
{
    return reduce_vectors(OMPI_COLL_ALLREDUCE, sendbuf, recvbuf, count, type, op, 0, comm, form);
}

int ompi_scan(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
              struct ompi_comm *comm, struct ompi_coll_form form)
{
    return reduce_vectors(OMPI_COLL_SCAN, sendbuf, recvbuf, count, type, op, 0, comm, form);
}

int ompi_exscan(const void *sendbuf, void *recvbuf, int64_t count, MPI_Datatype type, MPI_Op op,
                struct ompi_comm *comm, struct ompi_coll_form form)
{
    return reduce_vectors(OMPI_COLL_EXSCAN, sendbuf, recvbuf, count, type, op, 0, comm, form);
}

/* The sum of the counts, or -1 after a refusal. */
static int64_t check_counts(const struct ompi_coll_call *call, struct ompi_counts counts)
{
    int64_t total = 0;
    for (int rank = 0; rank < call->team->size; rank++) {
        int64_t count = ompi_counts_at(counts, rank);
        if (count < 0 || __builtin_add_overflow(total, count, &total)) {
            ompi_coll_refuse(call, MPI_ERR_COUNT, "recvcounts[%d] is %lld, which is %s", rank,
                             (long long)count, count < 0 ? "negative" : "too large");
            return -1;
        }
    }
    return total;
}

/* Cut the packed operand into a block for each rank. */
static void divide_input(struct ompi_coll_call *call, struct ompi_counts counts, size_t unit)
{
    if (!counts.values) {
        call->bytes = call->recv.first.size;
        call->send = ompi_coll_even_blocks(ompi_coll_input(call), call->bytes);
        return;
    }
    struct ompi_cursor *blocks = ompi_coll_scratch(call, (size_t)call->team->size * sizeof *blocks);
    const char *next = ompi_coll_input(call);
    call->bytes = 0;
    for (int rank = 0; blocks && rank < call->team->size; rank++) {
        blocks[rank] = ompi_cursor_of_bytes(next, (size_t)ompi_counts_at(counts, rank) * unit);
        next += blocks[rank].size;
        call->bytes = OPAL_MAX(call->bytes, blocks[rank].size);
    }
    call->send.blocks = blocks;
}

/* Without counts, each rank gets own_count elements. */
static int reduce_scatter(const void *sendbuf, void *recvbuf, struct ompi_counts counts,
                          int64_t own_count, MPI_Datatype datatype, MPI_Op op,
                          struct ompi_comm *comm, struct ompi_coll_form form)
{
    struct ompi_coll_call call;
    int status = ompi_coll_begin(&call, OMPI_COLL_REDUCE_SCATTER, comm, form);
    if (status)
        return status;
    const struct ompi_datatype *type = take_operation(&call, datatype, op);
    int64_t total = counts.values ? check_counts(&call, counts) : own_count * comm->size;
    if (ompi_coll_take_in_place(&call, sendbuf))
        sendbuf = recvbuf;
    ompi_coll_take_data(&call, &call.recv.first, &ompi_coll_recv_names, recvbuf, 0, own_count,
                        type);
    ompi_coll_take_data(&call, &call.send.first, &input_names, sendbuf, 0, total, type);
    ompi_coll_check_apart(&call, call.send.first, call.recv.first);
    if (call.schedule->status)
        return ompi_coll_schedule_submit(call.schedule);
    pack_input(&call);
    divide_input(&call, counts, (size_t)type->size);
    /* In place, the result would overwrite other ranks' blocks. */
    return call.recv.first.type || call.in_place ? finish_indirectly(&call)
                                                 : ompi_coll_finish(&call);
}

int ompi_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                              MPI_Datatype type, MPI_Op op, struct ompi_comm *comm,
                              struct ompi_coll_form form)
{
    return reduce_scatter(sendbuf, recvbuf, (struct ompi_counts){0}, recvcount, type, op, comm,
                          form);
}

int ompi_reduce_scatter(const void *sendbuf, void *recvbuf, struct ompi_counts recvcounts,
                        MPI_Datatype type, MPI_Op op, struct ompi_comm *comm,
                        struct ompi_coll_form form)
{
    if (!recvcounts.values)
        return opal_fail(MPI_ERR_ARG, "recvcounts is a null pointer");
    return reduce_scatter(sendbuf, recvbuf, recvcounts, ompi_counts_at(recvcounts, comm->rank),
                          type, op, comm, form);
}
