/* SPDX-License-Identifier: BSD-3-Clause */
/* What network transports have in common: packets as a stream of bytes, and polling that costs
 * system calls.
 */
#pragma once

#include "ompi/mca/btl/btl.h"
#include "opal/util/clock.h"

/* In the stream, each header is followed by its payload. Both ends start zeroed. */
struct ompi_stream_writer {
    size_t header_sent;
};

struct ompi_stream_reader {
    struct ompi_header header;
    size_t header_received;
    bool in_payload; /* the next bytes belong in the peer's incoming cursor */
};

/* Copy out the next bytes of a packet, up to room, and return how many. Nothing advances. */
size_t ompi_stream_peek(const struct ompi_stream_writer *writer, const struct ompi_packet *packet,
                        char *to, size_t room);

/* Count bytes of the packet as sent, and return whether all have gone. */
bool ompi_stream_advance(struct ompi_stream_writer *writer, struct ompi_packet *packet,
                         size_t size);

/* Deliver the next bytes from a peer, which may begin and end anywhere. */
void ompi_stream_deliver(struct ompi_stream_reader *reader, struct ompi_peer *from,
                         const char *bytes, size_t size);

/* Count payload that the transport has put in place by itself. */
void ompi_stream_filled(struct ompi_stream_reader *reader, struct ompi_peer *from, size_t size);

/* The longer a network has been quiet, the more turns it sits out, so that it does not slow down
 * shared memory. That delays an arrival by a small part of the time that it was waited for.
 */
struct ompi_pace {
    uint64_t traffic, poll; /* the time of the last one */
};

static inline bool ompi_pace_is_due(struct ompi_pace *pace)
{
    enum { QUIET_SHARE = 64, LONGEST_GAP_NS = 8000 };
    uint64_t now = opal_now_ns();
    if (now - pace->poll < OPAL_MIN((now - pace->traffic) / QUIET_SHARE, LONGEST_GAP_NS))
        return false;
    pace->poll = now;
    return true;
}

/* Whether a packet may be dropped if its peer has closed. */
static inline bool ompi_packet_is_dispensable(const struct ompi_header *header)
{
    return header->kind == OMPI_PACKET_CREDIT;
}
