/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing into a peer's rings. */
#include "ompi/mca/btl/sm/sm.h"

#include "ompi/runtime/rte.h"
#include "opal/util/copy.h"

enum {
    CELLS_BEFORE_LANE = 24,
    SMALLEST_CHUNK = 2560,
    STREAM_RUN = 3,         /* messages without an answer */
    STREAM_AHEAD = 3,       /* cells */
    STREAM_CHUNK = 4 << 10, /* for longer ones, the processor fetches ahead by itself */
};

/* A reserved cell, and the bytes that go with it. */
struct place {
    struct cell *cell;
    char *bytes;
    uint8_t lap;
    uint32_t block;
};

static inline bool fits(const struct writer *writer, struct position end)
{
    return end.cell - writer->released.cell <= RING_CELLS &&
           end.byte - writer->released.byte <= RING_BYTES;
}

/* Looks at the receiver's cache line only when the ring seems full. */
static inline bool has_room(struct writer *writer, struct position end)
{
    if (OPAL_LIKELY(fits(writer, end)))
        return true;
    writer->released = atomic_load_explicit(&writer->ring->released, memory_order_acquire);
    return fits(writer, end);
}

/* Others move the inbox on, by any amount, so what was seen of it before says nothing. */
OPAL_NOINLINE static bool reserve_shared(struct writer *writer, uint32_t room, struct position *at)
{
    struct position end;
    do {
        writer->released = atomic_load_explicit(&writer->ring->released, memory_order_acquire);
        *at = atomic_load_explicit(&writer->ring->reserved, memory_order_relaxed);
        end = (struct position){at->cell + 1, at->byte + room};
        if (!fits(writer, end))
            return false;
    } while (!atomic_compare_exchange_weak(&writer->ring->reserved, at, end));
    return true;
}

static OPAL_ALWAYS_INLINE bool reserve(struct writer *writer, size_t chunk, struct place *place)
{
    struct position at = writer->at, end = {at.cell + 1, at.byte + room_for(chunk)};
    if (OPAL_LIKELY(writer->in_lane)) {
        if (!has_room(writer, end))
            return false;
        writer->at = end;
    } else {
        struct position shared;
        if (!reserve_shared(writer, room_for(chunk), &shared))
            return false;
        at = shared;
    }
    *place = (struct place){&writer->ring->cells[at.cell % RING_CELLS],
                            &writer->ring->bytes[at.byte % RING_BYTES], lap_of(at.cell), NO_BLOCK};
    return true;
}

static inline void publish(struct link *link, struct place place, enum cell_form form, size_t size)
{
    place.cell->form = (uint8_t)form;
    place.cell->size = (uint16_t)size;
    if (OPAL_LIKELY(link->out.in_lane))
        place.cell->block = place.block;
    else
        place.cell->sender = sm.address.segment.pid;
    atomic_store_explicit(&place.cell->lap, place.lap, memory_order_release);
    ompi_doorbell_ring(&link->segment->doorbell);
}

/* In a stream, claim the lines for later messages while this one is written. In an exchange that
 * would only take them from under the receiver.
 */
static inline void look_ahead(struct link *link, size_t chunk)
{
    struct writer *out = &link->out;
    if (++link->run <= STREAM_RUN || !out->in_lane)
        return;
    opal_prefetch_to_write(&out->ring->cells[(out->at.cell + STREAM_AHEAD) % RING_CELLS], 1);
    if (chunk <= STREAM_CHUNK)
        opal_prefetch_to_write(&out->ring->bytes[(out->at.byte + room_for(chunk)) % RING_BYTES],
                               chunk);
}

static bool greet(struct link *link)
{
    struct place place;
    if (!reserve(&link->out, 0, &place))
        return false;
    place.cell->hello.name = ompi_rte.name;
    place.cell->hello.address = sm.address;
    publish(link, place, CELL_HELLO, 0);
    return link->greeted = true;
}

/* LANES if none is free. */
static uint32_t claim_lane(struct segment *segment)
{
    uint32_t lane = 0;
    while (lane < LANES && atomic_fetch_or(&segment->lanes_taken, 1U << lane) & 1U << lane)
        lane++;
    return lane;
}

/* Without a free lane or the memory for it, the sender just stays with the inbox. */
static bool take_lane(struct link *link)
{
    struct segment *segment = link->segment;
    struct place place;
    if (!reserve(&link->out, 0, &place))
        return false;
    uint32_t lane = claim_lane(segment);
    size_t offset = offsetof(struct segment, lanes) + lane * sizeof(struct lane);
    bool taken =
        lane < LANES && !opal_shm_reserve(&link->shm, offset, offsetof(struct lane, ring.bytes));
    place.cell->lane = taken ? lane : LANES;
    publish(link, place, CELL_LANE, 0);
    if (taken) {
        link->out = (struct writer){.ring = &segment->lanes[lane].ring, .in_lane = true};
        sm_pair_lanes(link);
    }
    return true;
}

OPAL_COLD static void reserve_bytes(struct link *link)
{
    struct ring *ring = link->out.ring;
    size_t size = sizeof ring->bytes + (link->out.in_lane ? LANE_BLOCKS * LARGEST_CHUNK : 0);
    int status = opal_shm_reserve(&link->shm, (size_t)(ring->bytes - (char *)link->segment), size);
    if (status)
        ompi_btl_fatal(status);
    link->out.has_bytes = true;
}

/* Before each cell for the inbox. Returns false if that is full. */
OPAL_NOINLINE static bool prepare_inbox(struct link *link)
{
    if (!link->greeted && !greet(link))
        return false;
    if (link->cells_sent == CELLS_BEFORE_LANE && !take_lane(link))
        return false;
    link->cells_sent += link->cells_sent <= CELLS_BEFORE_LANE;
    return true;
}

static OPAL_ALWAYS_INLINE bool next_place(struct link *link, size_t chunk, struct place *place)
{
    if (OPAL_UNLIKELY(!link->out.in_lane) && !prepare_inbox(link))
        return false;
    if (chunk && OPAL_UNLIKELY(!link->out.has_bytes))
        reserve_bytes(link);
    return reserve(&link->out, chunk, place);
}

static inline bool next_block(struct link *link, struct place *place)
{
    if (!link->block_count || !link->out.has_bytes || !reserve(&link->out, 0, place))
        return false;
    place->block = link->blocks[--link->block_count];
    place->bytes = sm_block(link, place->block);
    return true;
}

static inline bool send_by_slot(struct link *link, uint64_t context, struct ompi_envelope envelope,
                                const void *bytes, size_t length)
{
    uint32_t theirs = atomic_load_explicit(&link->their_slot->state, memory_order_acquire);
    uint32_t mine = link->slot_state;
    struct slot *slot = link->my_slot;
    if (!slot_is_free(mine, theirs)) {
        /* The peer has yet to hear that its own message was taken, and may hold back likewise. */
        if (atomic_load_explicit(&slot->state, memory_order_relaxed) != mine)
            atomic_store_explicit(&slot->state, mine, memory_order_release);
        return false;
    }
    slot->context = context;
    slot->envelope = envelope;
    opal_copy_small(slot->bytes, bytes, length);
    link->slot_state = ((mine & (SLOT_SENT | SLOT_TAKEN)) ^ SLOT_SENT) |
                       (uint32_t)length << SLOT_SIZE_SHIFT | link->out.at.cell << SLOT_CELL_SHIFT;
    atomic_store_explicit(&slot->state, link->slot_state, memory_order_release);
    link->run = 1;
    ompi_doorbell_ring(&link->segment->doorbell);
    return true;
}

OPAL_NOINLINE static bool send_chunk(struct link *link, uint64_t context,
                                     struct ompi_envelope envelope, const void *bytes,
                                     size_t length)
{
    struct place place;
    if (length > SMALLEST_CHUNK || !(next_block(link, &place) || next_place(link, length, &place)))
        return false;
    memcpy(place.bytes, bytes, length);
    place.cell->eager.context = context;
    place.cell->eager.envelope = envelope;
    publish(link, place, CELL_EAGER, length);
    look_ahead(link, length);
    return true;
}

bool sm_send_now(struct ompi_peer *peer, uint64_t context, struct ompi_envelope envelope,
                 const void *bytes, size_t length)
{
    struct link *link = peer->link;
    struct place place;
    if (length > sizeof place.cell->eager.bytes)
        return send_chunk(link, context, envelope, bytes, length);
    if (!link->run && link->my_slot && length <= sizeof link->my_slot->bytes &&
        send_by_slot(link, context, envelope, bytes, length))
        return true;
    if (!next_place(link, 0, &place))
        return false;
    place.cell->eager.context = context;
    place.cell->eager.envelope = envelope;
    opal_copy_small(place.cell->eager.bytes, bytes, length);
    publish(link, place, CELL_SHORT, length);
    look_ahead(link, 0);
    return true;
}

static void fill_chunk(struct link *link, struct ompi_packet *packet, struct place place,
                       size_t chunk)
{
    struct ompi_cursor *payload = &packet->payload;
    if (payload->type) {
        ompi_cursor_pack(payload, place.bytes, chunk);
        return;
    }
    struct ompi_copier *copier = place.block == NO_BLOCK ? &link->ring_copier : &link->block_copier;
    ompi_copy_to_shared(copier, place.bytes, ompi_cursor_run(payload), chunk);
    payload->offset += chunk;
}

/* Then the messages overlap with each other. */
static bool is_streaming(const struct link *link)
{
    return link->run > STREAM_RUN && !link->block_count;
}

/* The receiver copies one chunk out while the next is copied in, but each costs a flag's journey.
 */
static size_t chunk_size(const struct link *link, size_t length)
{
    bool whole = length <= SMALLEST_CHUNK || is_streaming(link);
    return room_for(OPAL_MIN(whole ? length : (length + 1) / 2, LARGEST_CHUNK));
}

static bool push_brief(struct link *link, struct ompi_packet *packet)
{
    struct place place;
    if ((link->stalled = !next_place(link, 0, &place)))
        return false;
    place.cell->header = packet->header;
    ompi_cursor_pack(&packet->payload, place.cell->brief, packet->header.length);
    publish(link, place, CELL_BRIEF, 0);
    return true;
}

bool sm_push(struct ompi_peer *peer, struct ompi_packet *packet)
{
    struct link *link = peer->link;
    if (packet->header.length <= BRIEF_BYTES)
        return push_brief(link, packet);
    size_t largest = chunk_size(link, packet->header.length);
    do {
        size_t chunk = OPAL_MIN(ompi_cursor_left(&packet->payload), largest);
        struct place place;
        link->stalled = !next_block(link, &place) && !next_place(link, chunk, &place);
        if (link->stalled)
            return false;
        fill_chunk(link, packet, place, chunk);
        if (!packet->begun)
            place.cell->header = packet->header;
        publish(link, place, packet->begun ? CELL_MORE : CELL_FIRST, chunk);
        packet->begun = true;
    } while (ompi_cursor_left(&packet->payload));
    if (!link->block_count)
        look_ahead(link, packet->header.length);
    return true;
}

bool sm_before_sleep(void)
{
    bool stalled = false;
    for (struct link *link = sm.by_peer; link; link = link->by_peer.next) {
        if (link->stalled) {
            atomic_store(&sm.segment->wants_room, stalled = true);
            atomic_store(&link->out.ring->sleeper, true);
        }
    }
    if (!stalled)
        atomic_store(&sm.segment->wants_room, false);
    return true;
}
