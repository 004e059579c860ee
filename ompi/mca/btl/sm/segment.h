/* SPDX-License-Identifier: BSD-3-Clause */
/* The layout of a rank's shared memory. Each rank owns one segment, and others write into it.
 *
 * Anyone may write to the inbox, at the price of a compare-and-swap. A busy sender takes one of a
 * few lanes, which only it writes. Both are rings of cells, a cache line each, with a ring of bytes
 * beside them for payloads that do not fit in a cell. So memory grows with ranks, not with pairs.
 */
#pragma once

#include "ompi/mca/btl/btl.h"
#include "opal/util/shm.h"

#include <stdalign.h>

enum {
    RING_CELLS = 512,
    RING_BYTES = 256 << 10,
    LARGEST_CHUNK = 32 << 10,
    LANE_BLOCKS = 8,
    LANES = 12,
    BRIEF_BYTES = 8,
    APART = 2 * OPAL_CACHE_LINE, /* processors fetch lines in pairs */
    PAGE = 4096,
};

/* What a rank publishes, and greets its peers with. */
struct address {
    struct opal_shm_address segment;
    uint64_t stamp; /* random; tells the segment from one at the same address on another host */
};

enum cell_form {
    CELL_SHORT, /* an EAGER packet, with its payload */
    CELL_EAGER, /* an EAGER packet in one chunk */
    CELL_BRIEF, /* any header, with a payload of a few bytes */
    CELL_FIRST, /* any header, and the first chunk of its payload */
    CELL_MORE,  /* a further chunk */
    CELL_HELLO, /* the sender's first cell */
    CELL_LANE,  /* the sender's further cells are in this lane */
};

struct cell {
    _Atomic uint8_t lap; /* written last; see lap_of() */
    uint8_t form;
    uint16_t size; /* of the payload wherever it lies */
    union {
        int32_t sender; /* in the inbox: a pid */
        uint32_t block; /* in a lane: which holds the payload, or NO_BLOCK */
    };
    union {
        struct {
            uint64_t context;
            struct ompi_envelope envelope;
            char bytes[40];
        } eager;
        struct {
            struct ompi_header header;
            char brief[BRIEF_BYTES];
        };
        struct {
            struct opal_name name;
            struct address address;
        } hello;
        uint32_t lane;
    };
};

static_assert(sizeof(struct cell) == OPAL_CACHE_LINE, "flag and payload come in one line");
static_assert(LARGEST_CHUNK <= UINT16_MAX, "fits cell.size");

/* Counts of cells and bytes since the start, which wrap. */
struct position {
    alignas(8) uint32_t cell;
    uint32_t byte;
};

/* Never what the cell held one lap before, nor 0 in the first lap. */
static inline uint8_t lap_of(uint32_t cell)
{
    return (uint8_t)(cell / RING_CELLS + 1);
}

static inline uint32_t room_for(size_t chunk)
{
    return (uint32_t)OPAL_ROUND_UP(chunk, OPAL_CACHE_LINE);
}

/* Half a cache line for one tiny message. The other half carries the answer, so the line that
 * brought a message is already here for the reply, and a round trip moves one line instead of two.
 */
struct slot {
    _Atomic uint32_t state; /* see below; written last */
    char bytes[12];
    uint64_t context;
    struct ompi_envelope envelope;
};

enum {
    SLOT_SENT = 1 << 0,  /* flips with each message */
    SLOT_TAKEN = 1 << 1, /* flips with each message taken from the other half */
    SLOT_SIZE_SHIFT = 8,
    SLOT_CELL_SHIFT = 16, /* the message comes just before this cell of the lane */
};

/* Whether the other half says that the last message of this one was taken. */
static inline bool slot_is_free(uint32_t mine, uint32_t theirs)
{
    return !(theirs & SLOT_TAKEN) == !(mine & SLOT_SENT);
}

struct ring {
    alignas(APART) _Atomic struct position reserved; /* by the inbox's senders */
    alignas(APART) _Atomic struct position released; /* by the receiver */
    alignas(APART) atomic_bool sleeper;              /* a sender sleeps until there is room */
    alignas(APART) struct cell cells[RING_CELLS];
    alignas(PAGE) char bytes[RING_BYTES + LARGEST_CHUNK]; /* a chunk may overhang the end */
};

/* Two ranks with lanes both ways also share the slots and blocks of those lanes.
 *
 * A block carries one chunk, and then belongs to the rank that has read it. That rank writes its
 * next chunk there, into lines that its cache already holds. Traffic that flows only one way soon
 * leaves its sender without blocks, and goes on in the ring of bytes.
 */
struct lane {
    alignas(APART) struct slot slots[2];
    struct ring ring;
    alignas(PAGE) char blocks[LANE_BLOCKS][LARGEST_CHUNK];
};

enum { NO_BLOCK = 2 * LANE_BLOCKS };

struct segment {
    alignas(APART) struct ompi_doorbell doorbell;
    alignas(APART) uint64_t stamp;
    atomic_uint lanes_taken; /* a bit for each */
    atomic_bool wants_room;  /* the owner sleeps until some peer's ring has room */
    struct ring inbox;
    struct lane lanes[LANES];
};
