/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of btl/ofi share.
 *
 * The stream of packets to a peer is cut into numbered frames, which travel between registered
 * buffers. A long contiguous payload is lent instead, and the receiver reads it by RMA.
 */
#pragma once

#include "ompi/mca/btl/base/network.h"
#include "ompi/mca/btl/ofi/fabric.h"

#pragma GCC visibility push(hidden)

enum { FRAME_SIZE = 16 << 10, SEND_BUFFERS = 64, RECEIVE_BUFFERS = 64 };

enum frame_kind {
    FRAME_BYTES,
    FRAME_LOAN,     /* the bytes are a header, and its payload is there to be read */
    FRAME_RETURNED, /* it has been read */
    FRAME_DECLINED, /* it cannot be: send it as bytes */
    FRAME_GOODBYE,  /* the sender is closing, or has heard that the receiver is */
};

struct loan {
    uint64_t address, key;
};

struct frame {
    uint64_t secret; /* from the receiver's card */
    struct opal_name sender;
    uint32_t number, kind;
    struct loan loan;
    char bytes[FRAME_SIZE - 48];
};

static_assert(sizeof(struct frame) == FRAME_SIZE, "providers send up to this size in one piece");

/* Something that the provider is doing, until it shows in the completion queue. */
struct operation {
    struct fi_context2 context;
    void (*done)(struct operation *operation, size_t size);
    struct link *link; /* whose peer is to blame if it fails */
    bool dispensable;  /* then it counts as done */
};

struct buffer {
    struct operation operation;
    struct buffer *next;
    size_t size; /* of the frame's bytes */
    _Alignas(OPAL_CACHE_LINE) struct frame frame;
};

/* All that this rank knows of one other. */
struct link {
    struct opal_name name;
    struct ompi_peer *peer;
    fi_addr_t address; /* FI_ADDR_NOTAVAIL until there is something to send */
    uint64_t secret;
    uint32_t frames_sent, frames_received;
    unsigned sending;     /* frames that the provider still has */
    struct buffer *early; /* frames whose completions overtook an earlier one's */
    bool said_goodbye, heard_goodbye;

    struct ompi_stream_writer writer;
    enum { NOT_LENT, LENT, RETURNED } lending;
    struct fid_mr *lent;

    struct ompi_stream_reader reader;
    struct borrowing {
        struct operation read;
        struct loan loan;
        struct fid_mr *target;
        size_t done, reading;
    } borrowing;

    /* A step that the provider had no room for. It is tried until it returns true. */
    bool (*postponed)(struct link *link);
    struct link *next_postponed;
    UT_hash_handle hh;
};

extern struct ofi {
    uint64_t secret;
    struct link *links, *postponed;
    struct buffer *free_buffers; /* to send from */
    struct buffer *unposted;     /* to receive into */
    unsigned sending_data;       /* frames with the provider that are not dispensable */
    bool refused;                /* the provider has said "try again" since the last sleep */
    bool closing;
    struct ompi_pace pace;
    size_t loan_limit;
} ofi;

/* Find or make the link to a peer, or end the job. */
struct link *ofi_link_to(struct opal_name name);

/* Learn the peer's address, unless it is known. */
OPAL_MUST_CHECK int ofi_resolve(struct link *link);

_Noreturn void ofi_give_up(const struct link *link, const char *why);

/* Whether the provider has taken an operation. Ends the job for any answer but "try again". */
bool ofi_is_taken(const struct link *link, ssize_t result);

/* Take a step now, or as soon as it succeeds. It replaces one that is still postponed. */
void ofi_attempt(struct link *link, bool (*step)(struct link *link));

/* Send a frame without bytes, if there is room. */
bool ofi_signal(struct link *link, enum frame_kind kind);
bool ofi_say_goodbye(struct link *link);

bool ofi_push(struct ompi_peer *peer, struct ompi_packet *packet);
void ofi_post_receives(void);
bool ofi_poll(void);

#pragma GCC visibility pop
