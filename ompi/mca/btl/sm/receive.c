/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading this rank's rings. */
#include "ompi/mca/btl/sm/sm.h"

enum { CELLS_PER_TURN = 64 };

static void on_hello(const struct cell *cell)
{
    struct ompi_peer *peer = ompi_peer_find(cell->hello.name);
    struct link *link = peer ? sm_link_to(peer) : NULL, *replaced;
    if (!link)
        ompi_btl_fatal(opal_fail_memory());
    link->address = cell->hello.address;
    link->pid = cell->sender;
    HASH_REPLACE(by_pid, sm.by_pid, pid, sizeof link->pid, link, replaced); /* pids are reused */
    if (!link->by_pid.tbl)
        ompi_btl_fatal(opal_fail_memory());
}

static void on_lane(struct link *link, uint32_t lane)
{
    if (lane >= LANES)
        return;
    link->lane = &sm.readers[sm.reader_count++];
    *link->lane = (struct reader){.ring = &sm.segment->lanes[lane].ring, .link = link};
    sm_pair_lanes(link);
}

static bool on_chunk(struct ompi_peer *peer, const char *bytes, size_t size)
{
    struct ompi_cursor *incoming = &peer->incoming;
    if (incoming->type) {
        ompi_cursor_unpack(incoming, bytes, size);
    } else {
        ompi_copy_from_shared(ompi_cursor_run(incoming), bytes, size);
        incoming->offset += size;
    }
    return ompi_cursor_left(incoming) || ompi_packet_end(peer);
}

static bool on_first(struct ompi_peer *peer, const struct cell *cell, const char *bytes)
{
    if (cell->size == cell->header.length)
        return ompi_packet_arrived(peer, &cell->header, bytes);
    ompi_packet_begin(peer, &cell->header);
    return on_chunk(peer, bytes, cell->size);
}

OPAL_NOINLINE static struct link *sender_of(const struct cell *cell)
{
    struct link *link;
    if (cell->form == CELL_HELLO)
        on_hello(cell);
    HASH_FIND(by_pid, sm.by_pid, &cell->sender, sizeof cell->sender, link);
    return link;
}

static inline bool take_chunk(struct link *link, const struct cell *cell, const char *bytes)
{
    switch (cell->form) {
    case CELL_EAGER:
        return ompi_eager_arrived(link->peer, cell->eager.context, cell->eager.envelope, bytes,
                                  cell->size);
    case CELL_FIRST:
        return on_first(link->peer, cell, bytes);
    case CELL_MORE:
        return on_chunk(link->peer, bytes, cell->size);
    case CELL_LANE:
        on_lane(link, cell->lane);
        return true;
    default:
        return true;
    }
}

/* Returns whether to go on. */
static inline bool take_cell(struct reader *reader, const struct cell *cell)
{
    struct link *link = reader->link ? reader->link : sender_of(cell);
    reader->at.cell++;
    if (OPAL_UNLIKELY(!link)) { /* the last words of a peer that has been released */
        reader->at.byte += cell->form == CELL_SHORT ? 0 : room_for(cell->size);
        return true;
    }
    if (OPAL_LIKELY(cell->form == CELL_SHORT)) {
        link->answering = link->my_slot != NULL;
        return ompi_eager_arrived(link->peer, cell->eager.context, cell->eager.envelope,
                                  cell->eager.bytes, cell->size);
    }
    if (reader->link && cell->block != NO_BLOCK) {
        bool more = take_chunk(link, cell, sm_block(link, cell->block));
        link->blocks[link->block_count++] = (uint8_t)cell->block;
        return more;
    }
    const char *bytes = &reader->ring->bytes[reader->at.byte % RING_BYTES];
    reader->at.byte += room_for(cell->size);
    return take_chunk(link, cell, bytes);
}

/* Whether the peer's slot holds the message that comes next. Ask after looking at the next cell: a
 * slot that was filled before that cell is then sure to be seen.
 */
static inline bool slot_is_next(const struct reader *reader, uint32_t *state)
{
    const struct link *link = reader->link;
    if (!link || !link->their_slot)
        return false;
    *state = atomic_load_explicit(&link->their_slot->state, memory_order_acquire);
    return !(*state & SLOT_SENT) != !(link->slot_state & SLOT_TAKEN) &&
           *state >> SLOT_CELL_SHIFT == (uint16_t)reader->at.cell;
}

static inline bool take_slot(struct link *link, uint32_t state)
{
    const struct slot *slot = link->their_slot;
    bool more = ompi_eager_arrived(link->peer, slot->context, slot->envelope, slot->bytes,
                                   (uint8_t)(state >> SLOT_SIZE_SHIFT));
    link->slot_state ^= SLOT_TAKEN;
    link->answering = true;
    atomic_store_explicit(&link->my_slot->state, link->slot_state, memory_order_release);
    return more;
}

static void wake_if_stalled(struct link *link)
{
    if (!sm_attach(link) && atomic_load(&link->segment->wants_room))
        ompi_doorbell_ring(&link->segment->doorbell);
}

OPAL_COLD static void wake_senders(struct reader *reader)
{
    atomic_store(&reader->ring->sleeper, false);
    if (reader->link)
        wake_if_stalled(reader->link);
    else
        for (struct link *link = sm.by_pid; link; link = link->by_pid.next)
            if (!link->lane)
                wake_if_stalled(link);
}

static inline const struct cell *next_cell(const struct reader *reader)
{
    const struct cell *cell = &reader->ring->cells[reader->at.cell % RING_CELLS];
    uint8_t lap = atomic_load_explicit(&cell->lap, memory_order_acquire);
    return lap == lap_of(reader->at.cell) ? cell : NULL;
}

OPAL_NOINLINE static void drain(struct reader *reader)
{
    bool more = true;
    for (int turn = 0; more && turn < CELLS_PER_TURN; turn++) {
        const struct cell *cell = next_cell(reader);
        uint32_t state;
        if (slot_is_next(reader, &state)) {
            more = take_slot(reader->link, state);
        } else if (cell) {
            more = take_cell(reader, cell);
            atomic_store_explicit(&reader->ring->released, reader->at, memory_order_release);
        } else {
            break;
        }
    }
    if (OPAL_UNLIKELY(atomic_load_explicit(&reader->ring->sleeper, memory_order_relaxed)))
        wake_senders(reader);
}

bool sm_poll(void)
{
    bool busy = false;
    for (unsigned i = 0; i < sm.reader_count; i++) {
        uint32_t state;
        if (next_cell(&sm.readers[i]) || slot_is_next(&sm.readers[i], &state)) {
            drain(&sm.readers[i]);
            busy = true;
        }
    }
    return busy;
}
