/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of btl/sm share. */
#pragma once

#include "ompi/mca/btl/base/copy.h"
#include "ompi/mca/btl/sm/segment.h"

#pragma GCC visibility push(hidden)

struct writer {
    struct ring *ring;
    struct position at;       /* in a lane */
    struct position released; /* as last seen */
    bool in_lane;
    bool has_bytes; /* the memory for chunks is reserved, which is left until one is sent */
};

struct reader {
    struct ring *ring;
    struct position at;
    struct link *link; /* NULL for the inbox */
};

/* All that this rank knows of one other on its node. */
struct link {
    struct writer out;
    uint32_t cells_sent;
    uint32_t run; /* messages sent since a short one came */

    /* Once there are lanes both ways. The first is in the segment of the lower pid. */
    struct lane *lanes[2];
    struct slot *my_slot, *their_slot;
    uint32_t slot_state; /* of my_slot */
    uint8_t block_count;
    uint8_t blocks[2 * LANE_BLOCKS]; /* that this rank owns, the last one read at the end */

    struct segment *segment; /* NULL until connected */
    struct ompi_peer *peer;
    struct reader *lane; /* theirs, in this rank's segment */
    bool greeted;
    bool stalled; /* the last push found no room */
    struct ompi_copier ring_copier, block_copier;
    struct opal_shm shm;
    struct address address;
    int32_t pid;
    UT_hash_handle by_pid, by_peer;
};

extern struct sm {
    struct segment *segment;
    struct address address;
    struct reader readers[1 + LANES]; /* the inbox comes first */
    unsigned reader_count;
    struct link *by_pid, *by_peer;
} sm;

/* Find or make the link to a peer. NULL without memory. */
struct link *sm_link_to(struct ompi_peer *peer);

/* Map the segment at link->address, unless that is done. */
OPAL_MUST_CHECK int sm_attach(struct link *link);

/* Begin to use slots and blocks, if there are lanes both ways now. */
void sm_pair_lanes(struct link *link);

static inline char *sm_block(const struct link *link, uint32_t block)
{
    return link->lanes[block / LANE_BLOCKS]->blocks[block % LANE_BLOCKS];
}

bool sm_push(struct ompi_peer *peer, struct ompi_packet *packet);
bool sm_send_now(struct ompi_peer *peer, uint64_t context, struct ompi_envelope envelope,
                 const void *bytes, size_t length);
bool sm_receive_now(struct ompi_peer *peer, struct ompi_wanted *wanted);
bool sm_before_sleep(void);
bool sm_poll(void);

#pragma GCC visibility pop
