/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading this rank's rings. */
#include "ompi/mca/btl/sm/sm.h"

enum { CELLS_PER_TURN = 64, CELLS_PER_PREFETCH = 4 };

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
    case CELL_BRIEF:
        return ompi_packet_arrived(link->peer, &cell->header, cell->brief);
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

static inline bool is_in_block(const struct reader *reader, const struct cell *cell)
{
    return reader->link && cell->block != NO_BLOCK;
}

static inline const char *payload_of(const struct reader *reader, const struct cell *cell)
{
    if (OPAL_LIKELY(cell->form == CELL_SHORT))
        return cell->eager.bytes;
    return is_in_block(reader, cell) ? sm_block(reader->link, cell->block)
                                     : &reader->ring->bytes[reader->at.byte % RING_BYTES];
}

/* Returns whether to go on. */
static inline bool take_cell(struct reader *reader, const struct cell *cell)
{
    struct link *link = reader->link ? reader->link : sender_of(cell);
    if (OPAL_UNLIKELY(!link))
        return true; /* the last words of a peer that has been released */
    if (OPAL_LIKELY(cell->form <= CELL_EAGER)) {
        link->run = 0;
        return ompi_eager_arrived(link->peer, cell->eager.context, cell->eager.envelope,
                                  payload_of(reader, cell), cell->size);
    }
    return take_chunk(link, cell, payload_of(reader, cell));
}

/* Give back a cell that has been taken, and the bytes that go with it. */
static inline void pass_cell(struct reader *reader, const struct cell *cell)
{
    struct position at = {reader->at.cell + 1, reader->at.byte};
    if (cell->form != CELL_SHORT) {
        if (is_in_block(reader, cell))
            reader->link->blocks[reader->link->block_count++] = (uint8_t)cell->block;
        else
            at.byte += room_for(cell->size);
    }
    reader->at = at;
    atomic_store_explicit(&reader->ring->released, at, memory_order_release);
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

static inline size_t slot_size(uint32_t state)
{
    return (uint8_t)(state >> SLOT_SIZE_SHIFT);
}

/* Where the two take turns, the answer tells that the message was taken. Telling it now as well
 * would send the line back and forth once more.
 */
static inline void pass_slot(struct link *link, uint32_t state)
{
    link->slot_state ^= SLOT_TAKEN;
    link->run = 0;
    if (!slot_is_free(link->slot_state, state))
        atomic_store_explicit(&link->my_slot->state, link->slot_state, memory_order_release);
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

static inline void wake_any_sleeper(struct reader *reader)
{
    if (OPAL_UNLIKELY(atomic_load_explicit(&reader->ring->sleeper, memory_order_relaxed)))
        wake_senders(reader);
}

/* Where a second cell follows the first, more are likely to. */
static inline void prefetch_cells(const struct reader *reader)
{
    for (uint32_t ahead = 1; ahead <= CELLS_PER_PREFETCH + 2; ahead++)
        __builtin_prefetch(&reader->ring->cells[(reader->at.cell + ahead) % RING_CELLS]);
}

OPAL_NOINLINE static void drain(struct reader *reader)
{
    bool more = true;
    for (int turn = 0; more && turn < CELLS_PER_TURN; turn++) {
        const struct cell *cell = next_cell(reader);
        uint32_t state;
        if (slot_is_next(reader, &state)) {
            const struct slot *slot = reader->link->their_slot;
            more = ompi_eager_arrived(reader->link->peer, slot->context, slot->envelope,
                                      slot->bytes, slot_size(state));
            pass_slot(reader->link, state);
        } else if (cell) {
            if (turn % CELLS_PER_PREFETCH == 1)
                prefetch_cells(reader);
            more = take_cell(reader, cell);
            pass_cell(reader, cell);
        } else {
            break;
        }
    }
    wake_any_sleeper(reader);
}

static inline bool offer_slot(struct link *link, uint32_t state, struct ompi_wanted *wanted)
{
    const struct slot *slot = link->their_slot;
    if (!ompi_wanted_take(wanted, slot->context, slot->envelope.tag, slot->bytes, slot_size(state)))
        return false;
    pass_slot(link, state);
    return true;
}

static inline bool offer_cell(struct reader *lane, const struct cell *cell,
                              struct ompi_wanted *wanted)
{
    if (cell->form > CELL_EAGER ||
        !ompi_wanted_take(wanted, cell->eager.context, cell->eager.envelope.tag,
                          payload_of(lane, cell), cell->size))
        return false;
    lane->link->run = 0;
    pass_cell(lane, cell);
    wake_any_sleeper(lane);
    return true;
}

bool sm_receive_now(struct ompi_peer *peer, struct ompi_wanted *wanted)
{
    struct link *link = peer->link;
    struct reader *lane = link->lane;
    if (!lane)
        return false;
    for (unsigned looks = wanted->looks;;) {
        const struct cell *cell = next_cell(lane);
        uint32_t state;
        if (slot_is_next(lane, &state))
            return offer_slot(link, state, wanted);
        if (cell)
            return offer_cell(lane, cell, wanted);
        if (--looks == 0)
            return false;
        ompi_core_relax();
    }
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
