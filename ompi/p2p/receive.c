/* SPDX-License-Identifier: BSD-3-Clause */
/* The receiver's side of the protocol: receives that are posted, and packets that arrive. */
#include "ompi/p2p/transfer.h"

#include "ompi/mpit/event.h"
#include "opal/util/copy.h"

void ompi_return_credit(struct ompi_peer *peer)
{
    struct ompi_header credit = {.kind = OMPI_PACKET_CREDIT, .amount = (uint64_t)peer->owed};
    peer->owed = 0;
    ompi_btl_send_control(peer, credit);
}

/* Fill in the status for a matched message, and return how much of it the buffer takes. */
static inline size_t match(struct ompi_transfer *receive, struct ompi_envelope envelope,
                           size_t size)
{
    MPI_Status *status = &receive->request.status;
    size_t room = ompi_cursor_left(&receive->data);
    receive->receive.posted = false;
    receive->receive.message_size = size;
    if (OPAL_UNLIKELY(size > room)) {
        status->MPI_ERROR = MPI_ERR_TRUNCATE;
        size = room;
    }
    status->MPI_SOURCE = envelope.source;
    status->MPI_TAG = envelope.tag;
    ompi_status_set_bytes(status, (int64_t)size);
    return size;
}

static inline void fill(const struct ompi_transfer *receive, const void *bytes, size_t size)
{
    struct ompi_cursor data = receive->data; /* a persistent receive needs its own as it is */
    if (data.type)
        ompi_cursor_unpack(&data, bytes, size);
    else
        opal_copy_small(ompi_cursor_run(&data), bytes, size);
}

static void send_accept(struct ompi_peer *from, uint64_t token, struct ompi_transfer *receive,
                        size_t wanted)
{
    ompi_btl_send_control(from, (struct ompi_header){.kind = OMPI_PACKET_ACCEPT,
                                                     .token = token,
                                                     .context = (uintptr_t)receive,
                                                     .amount = wanted});
}

static void accept_offer(struct ompi_transfer *receive, struct ompi_peer *from,
                         struct ompi_envelope envelope, size_t size, uint64_t token)
{
    size_t wanted = match(receive, envelope, size);
    send_accept(from, token, receive, wanted);
    if (!wanted)
        ompi_request_complete(&receive->request);
}

/* After the bytes of a whole message are in place. */
static inline void finish_whole(struct ompi_transfer *receive, struct ompi_peer *from,
                                enum ompi_packet_kind kind, uint64_t token)
{
    if (kind == OMPI_PACKET_SYNC)
        send_accept(from, token, receive, 0);
    ompi_owe_credit(from, receive->receive.message_size);
    ompi_request_complete(&receive->request);
}

void ompi_receive_message(struct ompi_transfer *receive, struct ompi_message *message)
{
    struct ompi_envelope envelope = message->entry.envelope;
    if (message->kind == OMPI_PACKET_OFFER) {
        accept_offer(receive, message->from, envelope, message->size, message->token);
    } else {
        fill(receive, message->payload, match(receive, envelope, message->size));
        finish_whole(receive, message->from, message->kind, message->token);
    }
    ompi_message_destroy(message);
}

void ompi_receive_start(struct ompi_transfer *receive)
{
    struct ompi_context *context = receive->receive.context;
    struct ompi_envelope pattern = {receive->rank, receive->tag};
    struct ompi_entry *early = ompi_queue_find_message(&context->unexpected, pattern);
    if (!early) {
        ompi_receive_post(receive);
        return;
    }
    ompi_queue_remove(&context->unexpected, early);
    ompi_receive_message(receive, ompi_message_of(early));
}

void ompi_receive_cancel(struct ompi_transfer *receive)
{
    if (!receive->receive.posted)
        return;
    receive->receive.posted = false;
    ompi_queue_remove(&receive->receive.context->posted, &receive->receive.entry);
    receive->request.status.MPI_internal[OMPI_STATUS_CANCELLED] = true;
    ompi_request_complete(&receive->request);
}

static inline struct ompi_context *context_of(uint64_t id)
{
    struct ompi_context *context = ompi_context_get(id);
    if (OPAL_UNLIKELY(!context))
        ompi_btl_fatal(opal_fail_memory());
    return context;
}

static inline struct ompi_transfer *find_receive(struct ompi_context *context,
                                                 struct ompi_envelope envelope)
{
    struct ompi_entry *entry = ompi_queue_find_pattern(&context->posted, envelope);
    return entry ? OPAL_CONTAINER_OF(entry, struct ompi_transfer, receive.entry) : NULL;
}

static void keep(struct ompi_context *context, struct ompi_message *message)
{
    struct ompi_envelope envelope = message->entry.envelope;
    ompi_queue_append(&context->unexpected, &message->entry);
    if (context->id % OMPI_PLANE_COUNT == OMPI_PLANE_USER)
        ompi_event_raise(OMPI_EVENT_UNEXPECTED, envelope.source, envelope.tag,
                         (MPI_Count)message->size);
}

/* Give a message to its receive, or queue it. Returns whether receives still wait. */
static bool place(struct ompi_context *context, struct ompi_message *message)
{
    struct ompi_transfer *receive = find_receive(context, message->entry.envelope);
    if (!receive) {
        keep(context, message);
        return false;
    }
    ompi_queue_remove(&context->posted, &receive->receive.entry);
    bool more = context->posted.length > 0; /* completion may destroy the context */
    ompi_receive_message(receive, message);
    return more;
}

static bool on_offer(struct ompi_peer *from, const struct ompi_header *header)
{
    if (from->owed > ompi_credit_cost(header->amount))
        ompi_return_credit(
            from); /* the sender may have run out: its window can be smaller than ours */
    place(context_of(header->context), ompi_message_create(from, header));
    return true;
}

static bool on_cancel(struct ompi_peer *from, const struct ompi_header *header)
{
    struct ompi_queue *queue = &context_of(header->context)->unexpected;
    struct ompi_entry *entry = ompi_queue_find_message(queue, header->envelope);
    for (; entry; entry = TAILQ_NEXT(entry, link)) {
        struct ompi_message *message = ompi_message_of(entry);
        if (message->from != from || message->token != header->token ||
            message->kind == OMPI_PACKET_EAGER)
            continue;
        ompi_queue_remove(queue, entry);
        if (message->kind == OMPI_PACKET_SYNC)
            ompi_owe_credit(from, message->size);
        ompi_message_destroy(message);
        ompi_btl_send_control(
            from, (struct ompi_header){.kind = OMPI_PACKET_CANCELLED, .token = header->token});
        break;
    }
    return true;
}

/* A message is matched when it begins to arrive, so that it flows straight into the receive's
 * buffer. Failing that it is gathered, and matched when it ends: the next one from the same peer
 * comes only then, so the order holds.
 */
void ompi_packet_begin(struct ompi_peer *from, const struct ompi_header *header)
{
    struct ompi_transfer *receive = (struct ompi_transfer *)(uintptr_t)header->token;
    if (header->kind != OMPI_PACKET_DATA) {
        struct ompi_context *context = context_of(header->context);
        receive = find_receive(context, header->envelope);
        if (receive && header->length <= ompi_cursor_left(&receive->data)) {
            ompi_queue_remove(&context->posted, &receive->receive.entry);
            match(receive, header->envelope, header->length);
        } else {
            receive = NULL;
        }
    }
    from->incoming_header = *header;
    from->incoming_receive = receive;
    if (receive) {
        from->incoming = receive->data;
        from->incoming.size = receive->data.offset + header->length;
    } else {
        from->incoming_message = ompi_message_create(from, header);
        from->incoming = ompi_cursor_of_bytes(from->incoming_message->payload, header->length);
    }
}

bool ompi_packet_end(struct ompi_peer *from)
{
    const struct ompi_header *header = &from->incoming_header;
    struct ompi_transfer *receive = from->incoming_receive;
    ompi_packet_counts.arrived++;
    if (!receive) {
        struct ompi_message *message = from->incoming_message;
        from->incoming_message = NULL;
        return place(context_of(header->context), message);
    }
    if (header->kind == OMPI_PACKET_DATA)
        ompi_request_complete(&receive->request);
    else
        finish_whole(receive, from, (enum ompi_packet_kind)header->kind, header->token);
    return false;
}

static bool on_payload(struct ompi_peer *from, const struct ompi_header *header, const void *bytes)
{
    ompi_packet_begin(from, header);
    ompi_cursor_unpack(&from->incoming, bytes, header->length);
    return ompi_packet_end(from);
}

OPAL_NOINLINE static bool keep_eager(struct ompi_peer *from, struct ompi_context *context,
                                     struct ompi_envelope envelope, const void *bytes,
                                     size_t length)
{
    struct ompi_header header = {.kind = OMPI_PACKET_EAGER, .envelope = envelope, .length = length};
    struct ompi_message *message = ompi_message_create(from, &header);
    opal_copy_small(message->payload, bytes, length);
    keep(context, message);
    return false;
}

bool ompi_eager_arrived(struct ompi_peer *from, uint64_t id, struct ompi_envelope envelope,
                        const void *bytes, size_t length)
{
    struct ompi_context *context = context_of(id);
    struct ompi_transfer *receive = find_receive(context, envelope);
    ompi_packet_counts.arrived++;
    if (!receive)
        return keep_eager(from, context, envelope, bytes, length);

    ompi_queue_remove(&context->posted, &receive->receive.entry);
    bool more = context->posted.length > 0;
    fill(receive, bytes, match(receive, envelope, length));
    ompi_owe_credit(from, length);
    ompi_request_complete(&receive->request);
    return more;
}

static bool on_control(struct ompi_peer *from, const struct ompi_header *header)
{
    ompi_packet_counts.arrived++;
    switch (header->kind) {
    case OMPI_PACKET_OFFER:
        return on_offer(from, header);
    case OMPI_PACKET_CANCEL:
        return on_cancel(from, header);
    case OMPI_PACKET_ACCEPT:
        ompi_send_accepted(header);
        return true;
    case OMPI_PACKET_CANCELLED:
        ompi_send_cancelled(header);
        return true;
    case OMPI_PACKET_CREDIT:
        from->credit += (int64_t)header->amount;
        return true;
    default:
        ompi_btl_fatal(opal_fail(OPAL_ERR_BAD_MESSAGE, "%s sent a packet of an unknown kind",
                                 opal_name_print(from->name).text));
    }
}

bool ompi_packet_arrived(struct ompi_peer *from, const struct ompi_header *header,
                         const void *payload)
{
    if (header->kind == OMPI_PACKET_EAGER)
        return ompi_eager_arrived(from, header->context, header->envelope, payload, header->length);
    if (header->kind == OMPI_PACKET_SYNC || header->kind == OMPI_PACKET_DATA)
        return on_payload(from, header, payload);
    return on_control(from, header);
}
