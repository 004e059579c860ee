/* SPDX-License-Identifier: BSD-3-Clause */
/* The btl framework: moving packets between ranks.
 *
 * A packet is a header and a payload of any length. A transport delivers the packets from one
 * process to another whole and in order, and always accepts what arrives. It knows nothing of
 * matching, and the base queues what it cannot take at once. Transports run under the library's
 * lock, and get their turns as pollers (progress.h).
 */
#pragma once

#include "ompi/datatype/cursor.h"
#include "ompi/p2p/peer.h"
#include "ompi/progress/doorbell.h"
#include "opal/mca/base/mca.h"
#include "opal/util/copy.h"

#include <sys/queue.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define OMPI_BTL_VERSION 1

/* With MPI's wildcards, also the pattern of a receive. */
struct ompi_envelope {
    int32_t source; /* a rank in the communicator */
    int32_t tag;
};

enum ompi_packet_kind {
    OMPI_PACKET_EAGER,  /* a whole message */
    OMPI_PACKET_SYNC,   /* the same, and the sender waits for an ACCEPT of 0 bytes */
    OMPI_PACKET_OFFER,  /* a message of "amount" bytes waits at the sender */
    OMPI_PACKET_ACCEPT, /* it is matched: send "amount" bytes to the receive named in "context" */
    OMPI_PACKET_DATA,   /* those bytes */
    OMPI_PACKET_CANCEL, /* take back a SYNC or an OFFER, if it is not matched yet */
    OMPI_PACKET_CANCELLED, /* it was not */
    OMPI_PACKET_CREDIT,    /* "amount" bytes of whole messages have been received */
    OMPI_PACKET_KINDS,
};

struct ompi_header {
    uint64_t context;
    struct ompi_envelope envelope;
    uint64_t length; /* of the payload */
    uint64_t token;  /* names a send or a receive to the process that made it */
    uint64_t amount;
    uint64_t kind;
};

struct ompi_packet {
    struct ompi_header header;
    struct ompi_cursor payload;
    bool begun; /* for the transport: the header has gone */
    void (*sent)(struct ompi_packet *packet);
    STAILQ_ENTRY(ompi_packet) link;
};

struct ompi_peer {
    /* The way there. The way back may be another transport. */
    const struct ompi_btl_component *btl; /* NULL until connected */
    void *link;                           /* the transport's own */
    struct ompi_doorbell *doorbell;       /* if it shares memory with this process */
    STAILQ_HEAD(, ompi_packet) backlog;
    int64_t credit; /* bytes of whole messages that may still be sent unasked */
    int64_t owed;   /* the same, received from it and not yet credited */
    uint64_t bytes_sent;

    /* The packet that is arriving in pieces. */
    struct ompi_cursor incoming;
    struct ompi_header incoming_header;
    struct ompi_transfer *incoming_receive;
    struct ompi_message *incoming_message;

    struct opal_name name;
    LIST_ENTRY(ompi_peer) backlogged;
    UT_hash_handle hh;
};

/* A message that the engine would take straight from a transport. */
struct ompi_wanted {
    uint64_t context;
    int32_t tag;    /* or MPI_ANY_TAG; then the message's */
    unsigned looks; /* how often to look for it, at least 1 */
    char *buffer;
    size_t size; /* of the buffer; then of the message */
};

/* Take the payload of an EAGER packet, if it is the one that is wanted and fits. */
static inline bool ompi_wanted_take(struct ompi_wanted *wanted, uint64_t context, int32_t tag,
                                    const void *bytes, size_t length)
{
    if (context != wanted->context || length > wanted->size ||
        (tag != wanted->tag && wanted->tag != MPI_ANY_TAG))
        return false;
    opal_copy_small(wanted->buffer, bytes, length);
    wanted->tag = tag;
    wanted->size = length;
    return true;
}

enum ompi_btl_range { OMPI_BTL_SELF, OMPI_BTL_NODE, OMPI_BTL_NETWORK };

struct ompi_btl_component {
    struct opal_component base;
    enum ompi_btl_range range;
    const size_t *eager_limit; /* the largest message to send before its receive is known */

    /* Publish this process's address and add a poller. OPAL_ERR_UNSUPPORTED declines quietly. */
    int (*open)(void);
    void (*close)(void);

    /* Set peer->link, or fail with OPAL_ERR_UNREACHABLE to let the next transport try, or with
     * OPAL_ERR_NOT_FOUND if the peer has not opened this one. It must not wait for the peer to call
     * MPI.
     */
    int (*connect)(struct ompi_peer *peer);

    /* Move as much of the packet as fits now, and return whether all has gone. Otherwise it is
     * called again with that packet or a copy of it. It delivers nothing meanwhile.
     */
    bool (*push)(struct ompi_peer *peer, struct ompi_packet *packet);

    /* Optional: if the peer's process has ended, free what is kept for it. Returns whether nothing
     * is kept now. No communicator has the peer.
     */
    bool (*release)(struct ompi_peer *peer);

    /* Optional short cut: send a whole EAGER packet at once, or return false and send nothing. */
    bool (*send_now)(struct ompi_peer *peer, uint64_t context, struct ompi_envelope envelope,
                     const void *bytes, size_t length);

    /* Optional short cut: offer the peer's next packet to ompi_wanted_take(), if it is an EAGER
     * one that is here whole. Returns whether it was taken.
     */
    bool (*receive_now)(struct ompi_peer *peer, struct ompi_wanted *wanted);
};

extern struct opal_framework ompi_btl_framework;

/* What a transport calls with arriving packets. The result says whether it is worth going on
 * in this turn: a message that nobody waits for yet is best left where it is.
 */
bool ompi_packet_arrived(struct ompi_peer *from, const struct ompi_header *header,
                         const void *payload);
bool ompi_eager_arrived(struct ompi_peer *from, uint64_t context, struct ompi_envelope envelope,
                        const void *bytes, size_t length);

/* For a payload that comes in pieces: begin, fill from->incoming to its end, and end. */
void ompi_packet_begin(struct ompi_peer *from, const struct ompi_header *header);
bool ompi_packet_end(struct ompi_peer *from);

/* Find or make a peer without connecting to it. NULL without memory. */
struct ompi_peer *ompi_peer_find(struct opal_name name);

/* End the job for a fault, explained by opal_fail(), that no call can return. If a peer cannot be
 * reached, its own end is probably the cause, and the launcher gets a moment to report that
 * instead.
 */
_Noreturn OPAL_COLD void ompi_btl_fatal(int status);
