/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends and receives as requests. */
#include "ompi/p2p/calls.h"

enum { POOL_LIMIT = 8192 };

struct ompi_transfer_pool ompi_transfer_pool;

void ompi_transfer_pool_clear(void)
{
    while (ompi_transfer_pool.first)
        free(ompi_transfer_allocate());
}

static void destroy(struct ompi_request *request)
{
    struct ompi_transfer *transfer = ompi_transfer_of(request);
    ompi_transfer_clear(transfer);
    if (ompi_transfer_pool.count == POOL_LIMIT) {
        free(transfer);
        return;
    }
    request->owner = ompi_transfer_pool.first;
    ompi_transfer_pool.first = transfer;
    ompi_transfer_pool.count++;
}

static int restart(struct ompi_request *request)
{
    request->status = OMPI_STATUS_EMPTY;
    return ompi_transfer_start(ompi_transfer_of(request));
}

static int cancel(struct ompi_request *request)
{
    struct ompi_transfer *transfer = ompi_transfer_of(request);
    if (request->complete)
        return OPAL_OK;
    if (transfer->mode == OMPI_RECEIVE)
        ompi_receive_cancel(transfer);
    else
        ompi_send_cancel(transfer);
    return OPAL_OK;
}

static void explain(struct ompi_request *request)
{
    const struct ompi_transfer *receive = ompi_transfer_of(request);
    opal_error_set("the message from rank %d with tag %d on %s has %zu bytes, but the buffer has "
                   "room for %zu",
                   request->status.MPI_SOURCE, request->status.MPI_TAG,
                   ompi_comm_label(request->comm), receive->receive.message_size,
                   ompi_cursor_left(&receive->data));
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    const struct ompi_transfer *transfer = ompi_transfer_of(request);
    enum ompi_await_kind kind =
        transfer->mode == OMPI_RECEIVE ? OMPI_AWAIT_RECEIVE : OMPI_AWAIT_SEND;
    ompi_wait_report_add(report,
                         (struct ompi_await){kind, request->comm, transfer->rank, transfer->tag});
}

const struct ompi_request_ops ompi_transfer_ops = {
    .destroy = destroy,
    .cancel = cancel,
    .explain = explain,
    .describe = describe,
};

static const struct ompi_request_ops persistent_ops = {
    .destroy = destroy,
    .start = restart,
    .cancel = cancel,
    .explain = explain,
    .describe = describe,
};

static inline int find_peer(struct ompi_comm *comm, int rank, struct ompi_peer **peer)
{
    *peer = ompi_comm_cached_peer(comm, rank);
    return OPAL_LIKELY(*peer) ? OPAL_OK : ompi_comm_peer(comm, rank, peer);
}

/* Find what an initialised transfer needs before it can start. */
static inline int aim(struct ompi_transfer *transfer, enum ompi_plane plane)
{
    struct ompi_comm *comm = transfer->request.comm;
    if (transfer->mode == OMPI_RECEIVE) {
        transfer->receive.context = ompi_comm_context(comm, plane);
        return transfer->receive.context ? OPAL_OK : opal_fail_memory();
    }
    transfer->send.context = comm->endpoint.id + plane;
    if (transfer->rank == MPI_PROC_NULL)
        return OPAL_OK;
    return find_peer(comm, transfer->rank, &transfer->send.peer);
}

static OPAL_ALWAYS_INLINE int create(enum ompi_mode mode, struct ompi_comm *comm,
                                     enum ompi_plane plane, int rank, int tag,
                                     struct ompi_cursor data, struct ompi_transfer **transfer)
{
    *transfer = ompi_transfer_allocate();
    if (!*transfer)
        return opal_fail_memory();
    ompi_transfer_init(*transfer, mode, comm, rank, tag, data);
    int status = aim(*transfer, plane);
    if (status)
        destroy(&(*transfer)->request);
    return status;
}

int ompi_transfer_create(enum ompi_mode mode, struct ompi_comm *comm, enum ompi_plane plane,
                         int rank, int tag, struct ompi_cursor data,
                         struct ompi_transfer **transfer)
{
    return create(mode, comm, plane, rank, tag, data, transfer);
}

static inline bool send_run_now(const struct ompi_transfer *send, const struct ompi_cursor *run)
{
    struct ompi_envelope envelope = {send->request.comm->rank, send->tag};
    return ompi_send_now(send->send.peer, send->send.context, envelope, run);
}

/* Packed first, a few scattered bytes can take the short cuts too. */
OPAL_NOINLINE static bool send_packed_now(const struct ompi_transfer *send)
{
    char packed[40];
    size_t size = ompi_cursor_left(&send->data);
    if (size > sizeof packed)
        return false;
    ompi_cursor_gather(&send->data, packed, size);
    struct ompi_cursor run = ompi_cursor_of_bytes(packed, size);
    return send_run_now(send, &run);
}

static inline bool send_now(const struct ompi_transfer *send)
{
    return send->data.type ? send_packed_now(send) : send_run_now(send, &send->data);
}

int ompi_transfer_start(struct ompi_transfer *transfer)
{
    int status = OPAL_OK;
    if (OPAL_UNLIKELY(transfer->rank == MPI_PROC_NULL)) {
        transfer->request.status = OMPI_STATUS_NO_PROC;
    } else if (transfer->mode == OMPI_RECEIVE) {
        ompi_receive_start(transfer);
        return OPAL_OK;
    } else if (transfer->mode == OMPI_BUFFERED) {
        status = ompi_bsend(transfer->request.comm, transfer->rank, transfer->tag, transfer->data);
    } else if (transfer->mode == OMPI_SYNCHRONOUS || !send_now(transfer)) {
        ompi_send_start(transfer);
        return OPAL_OK;
    }
    ompi_request_complete(&transfer->request);
    return status;
}

int ompi_transfer_begin(enum ompi_mode mode, struct ompi_comm *comm, enum ompi_plane plane,
                        int rank, int tag, const struct ompi_cursor *data,
                        struct ompi_request **request)
{
    struct ompi_transfer *transfer;
    int status = create(mode, comm, plane, rank, tag, *data, &transfer);
    if (status)
        return status;
    if ((status = ompi_transfer_start(transfer)))
        destroy(&transfer->request);
    else
        *request = &transfer->request;
    return status;
}

int ompi_transfer_run(enum ompi_mode mode, struct ompi_comm *comm, enum ompi_plane plane, int rank,
                      int tag, const struct ompi_cursor *data, MPI_Status *result)
{
    struct ompi_transfer transfer;
    ompi_transfer_init(&transfer, mode, comm, rank, tag, *data);
    int status = aim(&transfer, plane);
    if (!status)
        status = ompi_transfer_start(&transfer);
    if (!status) {
        status = ompi_request_wait(&transfer.request);
        ompi_status_copy(result, &transfer.request.status);
    }
    ompi_transfer_clear(&transfer);
    return status;
}

int ompi_p2p_isend(struct ompi_comm *comm, enum ompi_plane plane, int dest, int tag,
                   struct ompi_cursor data, struct ompi_request **request)
{
    *request = NULL;
    if (ompi_comm_send_now(comm, plane, dest, tag, &data))
        return OPAL_OK;
    return ompi_transfer_begin(OMPI_STANDARD, comm, plane, dest, tag, &data, request);
}

int ompi_p2p_irecv(struct ompi_comm *comm, enum ompi_plane plane, int source, int tag,
                   struct ompi_cursor data, struct ompi_request **request)
{
    return ompi_receive_begin(comm, plane, source, tag, &data, request);
}

int ompi_p2p_send(struct ompi_comm *comm, enum ompi_plane plane, int dest, int tag,
                  struct ompi_cursor data)
{
    if (ompi_comm_send_now(comm, plane, dest, tag, &data))
        return OPAL_OK;
    return ompi_transfer_run(OMPI_STANDARD, comm, plane, dest, tag, &data, NULL);
}

int ompi_p2p_recv(struct ompi_comm *comm, enum ompi_plane plane, int source, int tag,
                  struct ompi_cursor data, MPI_Status *status)
{
    if (ompi_receive_now(comm, plane, source, tag, &data, ompi_patient_looks(), status))
        return OPAL_OK;
    return ompi_transfer_run(OMPI_RECEIVE, comm, plane, source, tag, &data, status);
}

int ompi_persistent_init(enum ompi_mode mode, const void *buffer, int64_t count,
                         const struct ompi_datatype *type, int rank, int tag,
                         struct ompi_comm *comm, struct ompi_request **request)
{
    struct ompi_transfer *transfer;
    int status = ompi_transfer_create(mode, comm, OMPI_PLANE_USER, rank, tag,
                                      ompi_cursor_of(buffer, count, type), &transfer);
    if (status)
        return status;
    transfer->request.ops = &persistent_ops;
    transfer->request.inactive = true;
    *request = &transfer->request;
    return OPAL_OK;
}
