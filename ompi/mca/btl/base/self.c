/* SPDX-License-Identifier: BSD-3-Clause */
/* The built-in transport from a process to itself. Its packets arrive as they are pushed. */
#include "ompi/mca/btl/base/base.h"

static const size_t eager_limit = 256 << 10;

static bool push(struct ompi_peer *peer, struct ompi_packet *packet)
{
    if (!packet->header.length) {
        ompi_packet_arrived(peer, &packet->header, NULL);
        return true;
    }
    ompi_packet_begin(peer, &packet->header);
    ompi_cursor_copy(&peer->incoming, &packet->payload, packet->header.length);
    ompi_packet_end(peer);
    return true;
}

static bool send_now(struct ompi_peer *peer, uint64_t context, struct ompi_envelope envelope,
                     const void *bytes, size_t length)
{
    ompi_eager_arrived(peer, context, envelope, bytes, length);
    return true;
}

const struct ompi_btl_component ompi_btl_self = {
    .base = {.name = "self"},
    .eager_limit = &eager_limit,
    .push = push,
    .send_now = send_now,
};
