/* SPDX-License-Identifier: BSD-3-Clause */
/* The sender's side of the protocol. */
#include "ompi/p2p/transfer.h"

static struct ompi_transfer *send_named(uint64_t token)
{
    return (struct ompi_transfer *)(uintptr_t)token;
}

static struct ompi_header header_for(const struct ompi_transfer *send, enum ompi_packet_kind kind)
{
    return (struct ompi_header){
        .kind = kind,
        .context = send->send.context,
        .envelope = {send->request.comm->rank, send->tag},
        .token = (uintptr_t)send,
    };
}

/* The answer to a SYNC packet can come before the transport is through with the packet. */
static void complete_if_over(struct ompi_transfer *send)
{
    if (!send->send.leaving && !send->send.unanswered)
        ompi_request_complete(&send->request);
}

static void on_sent(struct ompi_packet *packet)
{
    struct ompi_transfer *send = OPAL_CONTAINER_OF(packet, struct ompi_transfer, send.packet);
    send->send.leaving = false;
    complete_if_over(send);
}

static void send_payload(struct ompi_transfer *send, struct ompi_header header, size_t length)
{
    struct ompi_packet *packet = &send->send.packet;
    packet->header = header;
    packet->header.length = length;
    packet->payload = send->data;
    packet->payload.size = send->data.offset + length;
    packet->sent = on_sent;
    send->send.leaving = true;
    send->send.peer->bytes_sent += length;
    ompi_btl_send(send->send.peer, packet);
}

void ompi_send_start(struct ompi_transfer *send)
{
    struct ompi_peer *peer = send->send.peer;
    size_t size = ompi_cursor_left(&send->data);
    if (size <= *peer->btl->eager_limit && ompi_credit_cost(size) <= peer->credit) {
        bool synchronous = send->mode == OMPI_SYNCHRONOUS;
        peer->credit -= ompi_credit_cost(size);
        send->send.unanswered = synchronous;
        send_payload(send, header_for(send, synchronous ? OMPI_PACKET_SYNC : OMPI_PACKET_EAGER),
                     size);
        return;
    }
    struct ompi_header offer = header_for(send, OMPI_PACKET_OFFER);
    offer.amount = size;
    send->send.unanswered = true;
    send->send.leaving = false;
    ompi_btl_send_control(peer, offer);
}

void ompi_send_accepted(const struct ompi_header *header)
{
    struct ompi_transfer *send = send_named(header->token);
    send->send.unanswered = false;
    if (header->amount)
        send_payload(send, (struct ompi_header){.kind = OMPI_PACKET_DATA, .token = header->context},
                     header->amount);
    else
        complete_if_over(send);
}

/* A message that needs no answer is as good as delivered, and is not taken back. */
void ompi_send_cancel(struct ompi_transfer *send)
{
    if (send->send.unanswered)
        ompi_btl_send_control(send->send.peer, header_for(send, OMPI_PACKET_CANCEL));
}

void ompi_send_cancelled(const struct ompi_header *header)
{
    struct ompi_transfer *send = send_named(header->token);
    send->request.status.MPI_internal[OMPI_STATUS_CANCELLED] = true;
    send->send.unanswered = false;
    complete_if_over(send);
}
