/* SPDX-License-Identifier: BSD-3-Clause */
/* Making meeting places, and sleeping in them. */
#include "ompi/mca/coll/sm/place.h"

#include <stdlib.h>

/* After the lobby come these shelves. The smaller the posts, the further a sender may run ahead. */
static const struct {
    size_t size;
    uint32_t depth;
} shelves[] = {
    {sizeof(struct ompi_sm_note), OMPI_SM_NOTE_DEPTH},
    {1024, 32},
    {OMPI_SM_MAX_POST, 2 * OMPI_SM_LEAD},
};

static int place_count;

static size_t lobby_size(int ranks)
{
    size_t seats = (size_t)ranks * sizeof(struct ompi_sm_seat);
    return OPAL_ROUND_UP(sizeof(struct ompi_sm_lobby) + seats, 4096);
}

static size_t share_size(void)
{
    size_t size = 0;
    for (size_t i = 0; i < OPAL_COUNT_OF(shelves); i++)
        size += shelves[i].size * shelves[i].depth;
    return size;
}

void ompi_sm_find_shelf(const struct ompi_sm_place *place, size_t size, struct ompi_sm_shelf *shelf)
{
    size_t ranks = (size_t)place->team->size, i = 0;
    if (size <= sizeof place->notes->data) {
        *shelf = (struct ompi_sm_shelf){place->notes->data, ranks * shelves[0].size,
                                        shelves[0].size, shelves[0].depth};
        return;
    }
    char *base = (char *)place->notes;
    do {
        base += ranks * shelves[i].size * shelves[i].depth;
    } while (size > shelves[++i].size);
    *shelf =
        (struct ompi_sm_shelf){base, ranks * shelves[i].size, OPAL_ROUND_UP(size, OPAL_CACHE_LINE),
                               shelves[i].depth, .odd_lap = shelves[i].depth};
}

/* Sleepers are woken through the transport's doorbells. */
static bool can_wake_others(struct ompi_sm_place *place)
{
    const struct ompi_coll_team *team = place->team;
    return !ompi_comm_peer(team->comm, ompi_coll_member(team, !team->rank), &place->neighbour) &&
           ompi_peer_shares_memory(place->neighbour);
}

/* Rank 0 makes the memory and the others attach to it. Each pays for a share. */
static bool map_memory(struct ompi_sm_place *place, struct opal_shm_address address)
{
    const struct ompi_coll_team *team = place->team;
    size_t lobby = lobby_size(team->size), share = share_size();
    size_t size = lobby + (size_t)team->size * share;
    struct opal_shm *memory = &place->memory;
    if (!can_wake_others(place))
        return false;
    if (team->rank == 0)
        return !opal_shm_create(memory, "coll", size) &&
               !opal_shm_reserve(memory, 0, lobby + share);
    return !opal_shm_attach(memory, address, size) &&
           !opal_shm_reserve(memory, lobby + (size_t)team->rank * share, share);
}

/* Run a broadcast from rank 0, or a bitwise and, ahead of the steps of the call itself. */
static bool confer(const struct ompi_coll_call *call, enum ompi_coll_kind kind, void *data,
                   size_t size)
{
    struct ompi_coll_call part = ompi_coll_part(call, kind, call->team, 0);
    part.tag |= OMPI_COLL_ASIDE_TAG;
    part.schedule = ompi_coll_schedule_create(call->team->comm, OMPI_BLOCKING);
    int status = part.schedule ? MPI_SUCCESS : opal_fail_memory();
    if (!status) {
        part.bytes = size;
        part.send = part.recv = ompi_coll_one_block(data, size);
        if (ompi_reducer_init(&part.schedule->reducer, ompi_op_from(MPI_BAND), ompi_byte) == 0)
            ompi_coll_plan(&part);
        status = ompi_coll_schedule_submit(part.schedule);
    }
    if (status)
        ompi_coll_fail(call->schedule, status);
    return !status;
}

static struct ompi_sm_place *allocate(struct ompi_coll_team *team)
{
    size_t levels = 33 - (size_t)__builtin_clz((unsigned)team->size - 1);
    struct ompi_sm_place *place =
        aligned_alloc(OPAL_CACHE_LINE, sizeof *place + levels * OMPI_SM_TILE);
    if (!place)
        return NULL;
    *place = (struct ompi_sm_place){.team = team};
    TAILQ_INIT(&place->meetings);
    place_count++;
    return place;
}

struct ompi_sm_place *ompi_sm_place_create(const struct ompi_coll_call *call, int limit)
{
    struct ompi_sm_place *place = place_count < limit ? allocate(call->team) : NULL;
    struct opal_shm_address address = {0};
    bool ready = false;
    if (place && call->team->rank == 0 && (ready = map_memory(place, address)))
        address = place->memory.address;
    bool offered = confer(call, OMPI_COLL_BCAST, &address, sizeof address) && address.pid;
    if (offered && place && call->team->rank != 0)
        ready = map_memory(place, address);
    if (!offered || !confer(call, OMPI_COLL_ALLREDUCE, &ready, sizeof ready) || !ready || !place) {
        ompi_sm_place_destroy(place);
        return NULL;
    }
    place->lobby = place->memory.base;
    place->notes = (void *)((char *)place->lobby + lobby_size(call->team->size));
    return place;
}

void ompi_sm_place_destroy(struct ompi_sm_place *place)
{
    if (!place)
        return;
    opal_shm_release(&place->memory);
    place_count--;
    free(place);
}

/* Waking goes down a tree of the ranks, so that each needs a connection to only a few others. A
 * waker clears the sleeper's wish, which tells it to pass the news on.
 */
enum { FAN_OUT = 4, WILL_RELAY = 1 };

/* Never 0 but for OMPI_SM_NOBODY. */
static int wish_for(int rank)
{
    return 2 * (rank + 1);
}

static void wake_below(const struct ompi_sm_place *place, int parent, int wish);

/* A peer that cannot be reached wakes up by itself, only later. */
static void wake_tree(const struct ompi_sm_place *place, int rank, int wish)
{
    const struct ompi_coll_team *team = place->team;
    struct ompi_peer *peer;
    int found = atomic_load(&place->lobby->seats[rank].wish);
    if (rank != team->rank && (found & ~WILL_RELAY) == wish &&
        atomic_compare_exchange_strong(&place->lobby->seats[rank].wish, &found, 0) &&
        !ompi_comm_peer(team->comm, ompi_coll_member(team, rank), &peer)) {
        ompi_peer_wake(peer);
        if (found & WILL_RELAY)
            return;
    }
    wake_below(place, rank, wish);
}

static void wake_below(const struct ompi_sm_place *place, int parent, int wish)
{
    int first = parent * FAN_OUT + 1, end = OPAL_MIN(first + FAN_OUT, place->team->size);
    for (int child = first; child < end; child++)
        wake_tree(place, child, wish);
}

void ompi_sm_await(struct ompi_sm_place *place, int rank, bool will_relay)
{
    int wish = wish_for(rank), former = place->wish;
    _Atomic int *shown = &place->lobby->seats[place->team->rank].wish;
    bool woken = !atomic_exchange(shown, wish | (wish && will_relay)) && former;
    if (!wish != !former)
        atomic_fetch_add(&place->lobby->sleepers, wish ? 1 : -1);
    place->wish = wish;
    if (woken)
        wake_below(place, place->team->rank, former);
}

/* The fence lets at least one of two ranks that post at once see that they were the last. */
static bool is_last_to_post(const struct ompi_sm_place *place)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (int rank = 0; rank < place->team->size; rank++)
        if (!ompi_sm_has_posted(place, place->posted, rank))
            return false;
    return true;
}

void ompi_sm_wake_sleepers(const struct ompi_sm_place *place)
{
    if (is_last_to_post(place))
        wake_tree(place, 0, wish_for(OMPI_SM_EVERYBODY));
    wake_tree(place, 0, wish_for(place->team->rank));
}
