/* SPDX-License-Identifier: BSD-3-Clause */
/* The matching engine's protocol, over any transport.
 *
 * A message up to the transport's eager limit travels whole, at once, while the sender has credit.
 * Any other is offered; the receiver accepts it once it is matched, and the data then flows
 * straight into the receive's buffer. So the payload that waits at a receiver is bounded by the
 * credit it gives, and no sender is ever kept from announcing a message.
 */
#pragma once

#include "ompi/mca/btl/base/base.h"
#include "ompi/p2p/context.h"
#include "ompi/p2p/message.h"

#include <stdlib.h>

enum ompi_mode { OMPI_RECEIVE, OMPI_STANDARD, OMPI_SYNCHRONOUS, OMPI_BUFFERED };

/* One send or receive. */
struct ompi_transfer {
    struct ompi_request request;
    struct ompi_cursor data;
    enum ompi_mode mode;
    int rank, tag; /* as the caller gave them */
    union {
        struct {
            uint64_t context;
            struct ompi_peer *peer;
            struct ompi_packet packet;
            bool unanswered; /* an ACCEPT is to come */
            bool leaving;    /* the packet is with the transport */
        } send;
        struct {
            struct ompi_context *context;
            struct ompi_entry entry;
            bool posted;
            size_t message_size;
        } receive;
    };
};

static inline struct ompi_transfer *ompi_transfer_of(const struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct ompi_transfer, request);
}

/* Transfers */

extern const struct ompi_request_ops ompi_transfer_ops;

/* Freed transfers are kept for reuse, up to a limit. */
extern struct ompi_transfer_pool {
    struct ompi_transfer *first; /* linked through request.owner */
    size_t count;
} ompi_transfer_pool;

void ompi_transfer_pool_clear(void);

static inline struct ompi_transfer *ompi_transfer_allocate(void)
{
    struct ompi_transfer *transfer = ompi_transfer_pool.first;
    if (OPAL_UNLIKELY(!transfer))
        return malloc(sizeof *transfer);
    ompi_transfer_pool.first = transfer->request.owner;
    ompi_transfer_pool.count--;
    return transfer;
}

/* The transfer holds the communicator and the datatype until it is cleared or destroyed. */
static inline void ompi_transfer_init(struct ompi_transfer *transfer, enum ompi_mode mode,
                                      struct ompi_comm *comm, int rank, int tag,
                                      struct ompi_cursor data)
{
    transfer->request =
        (struct ompi_request){.ops = &ompi_transfer_ops, .comm = comm, .status = OMPI_STATUS_EMPTY};
    ompi_cursor_set(&transfer->data, data);
    transfer->mode = mode;
    transfer->rank = rank;
    transfer->tag = tag;
    ompi_comm_retain(comm);
    if (data.type)
        ompi_datatype_retain((struct ompi_datatype *)data.type);
}

static inline void ompi_transfer_clear(struct ompi_transfer *transfer)
{
    if (transfer->data.type)
        ompi_datatype_release((struct ompi_datatype *)transfer->data.type);
    ompi_comm_release(transfer->request.comm);
}

/* Sending */

/* What a whole message takes of its sender's credit. */
static inline int64_t ompi_credit_cost(size_t size)
{
    return (int64_t)(size + sizeof(struct ompi_message));
}

/* The credit that each peer starts with. */
extern int64_t ompi_credit_window;

/* Send a whole message without a transfer, if that can be done at once. */
static inline bool ompi_send_now(struct ompi_peer *peer, uint64_t context,
                                 struct ompi_envelope envelope, const struct ompi_cursor *data)
{
    size_t size = ompi_cursor_left(data);
    int64_t cost = ompi_credit_cost(size);
    if (data->type || size > *peer->btl->eager_limit || cost > peer->credit ||
        !STAILQ_EMPTY(&peer->backlog) ||
        !peer->btl->send_now(peer, context, envelope, ompi_cursor_run(data), size))
        return false;
    peer->credit -= cost;
    peer->bytes_sent += size;
    ompi_packet_counts.sent++;
    return true;
}

static inline bool ompi_comm_send_now(struct ompi_comm *comm, enum ompi_plane plane, int dest,
                                      int tag, const struct ompi_cursor *data)
{
    struct ompi_peer *peer = ompi_comm_cached_peer(comm, dest);
    return peer && ompi_send_now(peer, comm->endpoint.id + plane,
                                 (struct ompi_envelope){comm->rank, tag}, data);
}

/* Start a standard or synchronous send whose send.context and send.peer are set. */
void ompi_send_start(struct ompi_transfer *send);
void ompi_send_cancel(struct ompi_transfer *send);

/* The receiver's answers. */
void ompi_send_accepted(const struct ompi_header *header);
void ompi_send_cancelled(const struct ompi_header *header);

/* Copy a message into a buffer that the program attached, and send it from there. */
OPAL_MUST_CHECK int ompi_bsend(struct ompi_comm *comm, int dest, int tag, struct ompi_cursor data);

/* One such message that is still under way in a session, or with NULL in the world. */
const struct ompi_request *ompi_bsend_find_pending(const struct ompi_session *session);

/* The one from MPI_Buffer_attach, or NULL. */
extern struct ompi_bsend_buffer *ompi_process_buffer;

/* Receiving */

void ompi_return_credit(struct ompi_peer *peer);

static inline void ompi_owe_credit(struct ompi_peer *peer, size_t size)
{
    peer->owed += ompi_credit_cost(size);
    if (OPAL_UNLIKELY(peer->owed > ompi_credit_window / 4))
        ompi_return_credit(peer);
}

/* Receive a message without a transfer, if it is the next from its sender, and is here or comes
 * within so many looks. Queued receives and messages go first, and a run of such short cuts is
 * broken now and then, so that the other peers get their turn. status may be NULL.
 */
static inline bool ompi_receive_now(struct ompi_comm *comm, enum ompi_plane plane, int source,
                                    int tag, const struct ompi_cursor *data, unsigned looks,
                                    MPI_Status *status)
{
    enum { LONGEST_RUN = 128 };
    struct ompi_peer *peer = ompi_comm_cached_peer(comm, source);
    if (!peer || !peer->btl->receive_now || data->type || !ompi_comm_is_quiet(comm, plane) ||
        ompi_packet_counts.arrived % LONGEST_RUN == 0)
        return false;
    struct ompi_wanted wanted = {comm->endpoint.id + plane, tag, looks, ompi_cursor_run(data),
                                 ompi_cursor_left(data)};
    if (!peer->btl->receive_now(peer, &wanted))
        return false;
    ompi_packet_counts.arrived++;
    ompi_owe_credit(peer, wanted.size);
    ompi_status_set(status, source, wanted.tag, wanted.size);
    return true;
}

/* For a call that blocks: about a microsecond, unless the sender may need this core. */
static inline unsigned ompi_patient_looks(void)
{
    return ompi_core.crowded ? 1 : 64;
}

/* Start a receive whose receive.context is set. */
void ompi_receive_start(struct ompi_transfer *receive);
void ompi_receive_cancel(struct ompi_transfer *receive);

/* The start of one that matches no message that has come. */
static inline void ompi_receive_post(struct ompi_transfer *receive)
{
    receive->receive.entry.envelope = (struct ompi_envelope){receive->rank, receive->tag};
    receive->receive.posted = true;
    ompi_queue_append(&receive->receive.context->posted, &receive->receive.entry);
}

/* Start a receive of a message that is in no queue, and free the message. */
void ompi_receive_message(struct ompi_transfer *receive, struct ompi_message *message);

/* The status of a receive from MPI_PROC_NULL. */
#define OMPI_STATUS_NO_PROC ((MPI_Status){.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG})

/* Any kind */

/* Make a transfer that is ready to start. */
OPAL_MUST_CHECK int ompi_transfer_create(enum ompi_mode mode, struct ompi_comm *comm,
                                         enum ompi_plane plane, int rank, int tag,
                                         struct ompi_cursor data, struct ompi_transfer **transfer);

/* Only a buffered send can fail. */
int ompi_transfer_start(struct ompi_transfer *transfer);

/* Create and start. */
OPAL_MUST_CHECK int ompi_transfer_begin(enum ompi_mode mode, struct ompi_comm *comm,
                                        enum ompi_plane plane, int rank, int tag,
                                        const struct ompi_cursor *data,
                                        struct ompi_request **request);

/* The same for a receive, with no call in the usual case: no message has come before it. */
static OPAL_ALWAYS_INLINE int ompi_receive_begin(struct ompi_comm *comm, enum ompi_plane plane,
                                                 int source, int tag,
                                                 const struct ompi_cursor *data,
                                                 struct ompi_request **request)
{
    struct ompi_context *context = comm->endpoint.contexts[plane];
    if (OPAL_UNLIKELY(!context || context->unexpected.length || !ompi_transfer_pool.first ||
                      source == MPI_PROC_NULL))
        return ompi_transfer_begin(OMPI_RECEIVE, comm, plane, source, tag, data, request);
    struct ompi_transfer *receive = ompi_transfer_allocate();
    ompi_transfer_init(receive, OMPI_RECEIVE, comm, source, tag, *data);
    receive->receive.context = context;
    ompi_receive_post(receive);
    *request = &receive->request;
    return OPAL_OK;
}

/* Create, start and wait. result may be NULL. */
OPAL_MUST_CHECK int ompi_transfer_run(enum ompi_mode mode, struct ompi_comm *comm,
                                      enum ompi_plane plane, int rank, int tag,
                                      const struct ompi_cursor *data, MPI_Status *result);
