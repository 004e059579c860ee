/* SPDX-License-Identifier: BSD-3-Clause */
/* Sending frames, and lending payloads. */
#include "ompi/mca/btl/ofi/ofi.h"

#include "ompi/runtime/rte.h"

#include <utlist.h>

static void on_sent(struct operation *operation, size_t size)
{
    operation->link->sending--;
    ofi.sending_data -= !operation->dispensable;
    LL_PREPEND(ofi.free_buffers, OPAL_CONTAINER_OF(operation, struct buffer, operation));
}

/* Send the first free buffer, into which the caller has put size bytes. */
static bool send_frame(struct link *link, enum frame_kind kind, struct loan loan, size_t size,
                       bool dispensable)
{
    struct buffer *buffer = ofi.free_buffers;
    struct frame *frame = &buffer->frame;
    frame->secret = link->secret;
    frame->sender = ompi_rte.name;
    frame->number = link->frames_sent;
    frame->kind = kind;
    frame->loan = loan;
    buffer->operation =
        (struct operation){.done = on_sent, .link = link, .dispensable = dispensable};
    ssize_t result = fi_send(fabric.endpoint, frame, offsetof(struct frame, bytes) + size,
                             fabric_descriptor(fabric.buffers), link->address, &buffer->operation);
    if (result && result != -FI_EAGAIN && dispensable)
        return true;
    if (!ofi_is_taken(link, result))
        return false;
    ofi.free_buffers = buffer->next;
    link->sending++;
    ofi.sending_data += !dispensable;
    link->frames_sent++;
    ofi.pace.traffic = opal_now_ns();
    return true;
}

bool ofi_signal(struct link *link, enum frame_kind kind)
{
    return ofi.free_buffers && send_frame(link, kind, (struct loan){0}, 0, kind == FRAME_GOODBYE);
}

bool ofi_say_goodbye(struct link *link)
{
    if (!link->said_goodbye)
        link->said_goodbye = ofi_resolve(link) || ofi_signal(link, FRAME_GOODBYE);
    return link->said_goodbye;
}

/* Send the packet's next bytes, up to room. */
static bool send_bytes(struct link *link, struct ompi_packet *packet, enum frame_kind kind,
                       struct loan loan, size_t room, bool *gone)
{
    if (!ofi.free_buffers)
        return false;
    size_t size = ompi_stream_peek(&link->writer, packet, ofi.free_buffers->frame.bytes, room);
    if (!send_frame(link, kind, loan, size, ompi_packet_is_dispensable(&packet->header)))
        return false;
    *gone = ompi_stream_advance(&link->writer, packet, size);
    return true;
}

/* Memory that cannot be registered, as beyond ulimit -l, travels as bytes. */
static bool prepare_loan(struct link *link, const struct ompi_packet *packet)
{
    const struct ompi_cursor *payload = &packet->payload;
    if (link->writer.header_sent || packet->header.kind != OMPI_PACKET_DATA || payload->type ||
        packet->header.length < OPAL_MAX(ofi.loan_limit, 1))
        return false;
    return link->lent || !fabric_register(ompi_cursor_run(payload), ompi_cursor_left(payload),
                                          FI_REMOTE_READ, &link->lent);
}

static void lend(struct link *link, struct ompi_packet *packet)
{
    struct loan loan = {fabric_remote_address(ompi_cursor_run(&packet->payload)),
                        fi_mr_key(link->lent)};
    if (send_bytes(link, packet, FRAME_LOAN, loan, sizeof packet->header, &(bool){false}))
        link->lending = LENT;
}

bool ofi_push(struct ompi_peer *peer, struct ompi_packet *packet)
{
    struct link *link = peer->link;
    if (link->lending == RETURNED) {
        link->lending = NOT_LENT;
        return ompi_stream_advance(&link->writer, packet, ompi_cursor_left(&packet->payload));
    }
    if (link->heard_goodbye && !ompi_packet_is_dispensable(&packet->header))
        ofi_give_up(link, "it has left MPI");
    if (link->heard_goodbye || link->lending == LENT)
        return link->heard_goodbye;
    if (prepare_loan(link, packet)) {
        lend(link, packet);
        return false;
    }
    bool gone = false;
    while (!gone && send_bytes(link, packet, FRAME_BYTES, (struct loan){0},
                               sizeof ofi.free_buffers->frame.bytes, &gone))
        continue;
    return gone;
}
