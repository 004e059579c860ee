/* SPDX-License-Identifier: BSD-3-Clause */
/* Making meeting places. */
#include "ompi/mca/coll/sm/place.h"

#include <stdlib.h>

/* After the lobby come these shelves. The smaller the posts, the further a sender may run ahead. */
static const struct {
    size_t size;
    uint32_t depth, lead;
} shelves[] = {
    {sizeof(struct ompi_sm_note), OMPI_SM_NOTE_DEPTH, OMPI_SM_NOTE_LEAD},
    {1024, 64, 32},
    {OMPI_SM_ONE_WAY, 8, 4},
    {OMPI_SM_ALL_WAYS, 2, 1},
};

static int house_count;

static size_t lobby_size(int ranks)
{
    size_t seats = (size_t)ranks * sizeof(struct ompi_sm_seat);
    return OPAL_ROUND_UP(sizeof(struct ompi_sm_lobby) + seats, 4096);
}

/* Where a shelf begins in a place, or the last one ends. */
static size_t shelf_start(int ranks, size_t index)
{
    size_t start = lobby_size(ranks);
    for (size_t i = 0; i < index; i++)
        start += (size_t)ranks * shelves[i].size * shelves[i].depth;
    return start;
}

/* Only while rank 0 holds the memory can it be reserved, but that rank does not get past its own
 * use of the shelf before the bit is set.
 */
static OPAL_COLD int reserve_shelf(struct ompi_sm_place *place, size_t index)
{
    size_t origin = (size_t)((char *)place->lobby - (char *)place->memory->base);
    size_t start = shelf_start(place->team->size, index);
    size_t end = shelf_start(place->team->size, index + 1);
    unsigned bit = 1U << index;
    if (!(place->lobby->reserved & bit)) {
        int status = opal_shm_reserve(place->memory, origin + start, end - start);
        if (status && !(place->lobby->reserved & bit))
            return status;
    }
    place->reserved = atomic_fetch_or(&place->lobby->reserved, bit) | bit;
    return OPAL_OK;
}

int ompi_sm_find_shelf(struct ompi_sm_place *place, size_t size, struct ompi_sm_shelf *shelf)
{
    size_t ranks = (size_t)place->team->size, i = 0;
    if (size <= sizeof place->notes->data) {
        *shelf = (struct ompi_sm_shelf){place->notes->data, ranks * shelves[0].size,
                                        shelves[0].size, shelves[0].depth, shelves[0].lead};
        return OPAL_OK;
    }
    char *base = (char *)place->notes;
    do {
        base += ranks * shelves[i].size * shelves[i].depth;
    } while (size > shelves[++i].size);
    *shelf = (struct ompi_sm_shelf){base,
                                    ranks * shelves[i].size,
                                    OPAL_ROUND_UP(size, OPAL_CACHE_LINE),
                                    shelves[i].depth,
                                    shelves[i].lead,
                                    .odd_lap = shelves[i].depth};
    return OPAL_LIKELY(place->reserved & 1U << i) ? OPAL_OK : reserve_shelf(place, i);
}

/* Rank 0 makes the memory, and reserves the lobbies and the notes. The others attach to it. */
static bool map_memory(struct ompi_sm_house *house, const struct ompi_coll_team *team,
                       struct opal_shm_address address)
{
    size_t size = shelf_start(team->size, OPAL_COUNT_OF(shelves));
    size_t head = shelf_start(team->size, 1);
    struct opal_shm *memory = &house->memory;
    if (team->rank != 0)
        return !opal_shm_attach(memory, address, 2 * size);
    return !opal_shm_create(memory, "coll", 2 * size) && !opal_shm_reserve(memory, 0, head) &&
           !opal_shm_reserve(memory, size, head);
}

/* Sleepers are woken through the transport's doorbells, so it must be one of shared memory. */
static bool furnish(struct ompi_sm_house *house, struct ompi_coll_team *team,
                    struct opal_shm_address address)
{
    struct ompi_peer *neighbour;
    if (ompi_comm_peer(team->comm, ompi_coll_member(team, !team->rank), &neighbour) ||
        !ompi_peer_shares_memory(neighbour) || !map_memory(house, team, address))
        return false;
    size_t levels = 33 - (size_t)__builtin_clz((unsigned)team->size - 1);
    for (size_t i = 0; i < OPAL_COUNT_OF(house->places); i++) {
        struct ompi_sm_place *place = &house->places[i];
        char *base = (char *)house->memory.base + i * house->memory.size / 2;
        *place = (struct ompi_sm_place){
            .team = team,
            .memory = &house->memory,
            .lobby = (void *)base,
            .notes = (void *)(base + shelf_start(team->size, 0)),
            .neighbour = neighbour,
            .tiles = aligned_alloc(OPAL_CACHE_LINE, levels * OMPI_SM_TILE),
        };
        TAILQ_INIT(&place->meetings);
    }
    return house->places[0].tiles && house->places[1].tiles;
}

/* Run a broadcast from rank 0, or find the largest of 64-bit numbers, ahead of the steps of the
 * call itself.
 */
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
        if (!ompi_reducer_init(&part.schedule->reducer, ompi_op_from(MPI_MAX),
                               ompi_datatype_from(MPI_UINT64_T)))
            ompi_coll_plan(&part);
        status = ompi_coll_schedule_submit(part.schedule);
    }
    if (status)
        ompi_coll_fail(call->schedule, status);
    return !status;
}

struct ompi_sm_house *ompi_sm_house_create(const struct ompi_coll_call *call, int limit)
{
    struct ompi_coll_team *team = call->team;
    struct ompi_sm_house *house = house_count < limit ? calloc(1, sizeof *house) : NULL;
    struct opal_shm_address address = {0};
    bool ready = false;
    house_count += house != NULL;
    if (house && team->rank == 0 && (ready = furnish(house, team, address)))
        address = house->memory.address;
    bool offered = confer(call, OMPI_COLL_BCAST, &address, sizeof address) && address.pid;
    if (offered && house && team->rank != 0)
        ready = furnish(house, team, address);

    uint64_t first = ready ? team->nonblocking_end : UINT64_MAX;
    if (!offered || !confer(call, OMPI_COLL_ALLREDUCE, &first, sizeof first) || !house ||
        first == UINT64_MAX) {
        ompi_sm_house_destroy(house);
        return NULL;
    }
    house->first_nonblocking = first;
    return house;
}

void ompi_sm_house_destroy(struct ompi_sm_house *house)
{
    if (!house)
        return;
    for (size_t i = 0; i < OPAL_COUNT_OF(house->places); i++)
        free(house->places[i].tiles);
    opal_shm_release(&house->memory);
    house_count--;
    free(house);
}
