/* SPDX-License-Identifier: BSD-3-Clause */
/* A meeting place: shared memory in which the ranks of a team post to each other in rounds.
 *
 * In each round every rank posts a note, with or without data, and then reads the notes that it
 * needs. Notes and data lie in rings, called shelves. A rank posts only a few rounds beyond the
 * last one that it has finished reading, so its posts also tell the others which slots they may
 * reuse.
 */
#pragma once

#include "ompi/mca/btl/base/copy.h"
#include "ompi/mca/coll/base/component.h"
#include "ompi/p2p/peer.h"
#include "opal/util/shm.h"

#include <stdatomic.h>

enum {
    /* The most data in a post. Where it flows one way, short posts let the readers start early.
     * Where all ranks both write and read, nobody is idle and long copies are fastest.
     */
    OMPI_SM_ONE_WAY = 32 * 1024,
    OMPI_SM_ALL_WAYS = 384 * 1024,
    OMPI_SM_LONGEST_PIECE = 128 * 1024, /* of one block, so that it is read from the cache */
    OMPI_SM_NOTE_DEPTH = 256,
    OMPI_SM_NOTE_LEAD = 64,
    OMPI_SM_TILE = 4096, /* bytes that are reduced at a time, so that they stay in the cache */
    OMPI_SM_NOBODY = -1,
    OMPI_SM_EVERYBODY = -2,
};

struct ompi_sm_note {
    _Atomic uint32_t round;
    uint32_t purpose; /* tells one collective from another */
    uint64_t bytes;   /* of the whole call, as its poster sees it */
    char data[48];    /* if it fits */
};

static_assert(sizeof(struct ompi_sm_note) == OPAL_CACHE_LINE, "a note and its data come together");

/* The start of a place. */
struct ompi_sm_lobby {
    _Alignas(2 * OPAL_CACHE_LINE) struct ompi_sm_token {
        _Atomic uint64_t stamp;
        char data[sizeof(uint64_t)];
    } tokens[2][2]; /* for a team of two, by turn and rank: see pair.c */

    _Alignas(2 * OPAL_CACHE_LINE) _Atomic int sleepers;
    atomic_uint reserved; /* a bit for each shelf that is backed by memory */
    struct ompi_sm_seat {
        _Atomic int wish; /* what the rank sleeps until, or 0 */
        _Atomic int cpu;  /* where it last waited on a crowded core, plus 1 */
    } seats[];
};

/* One rank's view of a place. */
struct ompi_sm_place {
    struct ompi_coll_team *team;
    const struct opal_shm *memory; /* which it is part of */
    struct ompi_sm_lobby *lobby;
    struct ompi_sm_note *notes;
    struct ompi_peer *neighbour; /* rank 0, or for that rank, rank 1 */
    struct ompi_copier copier;
    uint32_t posted;        /* this rank's last round */
    uint32_t posted_by_all; /* the last round that is known to be */
    int wish;               /* as it was last put in the lobby */
    unsigned reserved;      /* as it was last seen there */

    unsigned flow;       /* the kind and root of the latest call if it was one-way, else 0 */
    uint64_t flow_start; /* the number of the first such call in a row */

    uint32_t turn;  /* of this rank's last token */
    uint64_t stamp; /* on that token */
    bool ahead;     /* the other rank's token of that turn has not been seen */

    TAILQ_HEAD(, ompi_sm_meeting) meetings; /* in the order of their calls */
    LIST_ENTRY(ompi_sm_place) link;         /* while there are any */
    char *tiles;                            /* one for each level of the tree of a reduction */
};

/* A team's places. Blocking and nonblocking calls have one each, as they are ordered apart. */
struct ompi_sm_house {
    struct opal_shm memory;
    uint64_t first_nonblocking; /* some rank had started the earlier ones without the house */
    struct ompi_sm_place places[2];
};

/* Get a house together with the other ranks of a blocking call. All get NULL if any of them cannot
 * have one, or would then have more than limit.
 */
struct ompi_sm_house *ompi_sm_house_create(const struct ompi_coll_call *call, int limit);
void ompi_sm_house_destroy(struct ompi_sm_house *house);

static inline struct ompi_sm_place *ompi_sm_place_of(const struct ompi_coll_call *call)
{
    struct ompi_sm_house *house = ompi_coll_kept(call);
    return &house->places[!ompi_coll_is_blocking(call)];
}

/* Keep track of runs of calls whose data all flows the same way. A call may be noted twice. */
static inline void ompi_sm_note_flow(struct ompi_sm_place *place, const struct ompi_coll_call *call)
{
    bool one_way = call->kind == OMPI_COLL_BCAST || call->kind == OMPI_COLL_REDUCE;
    unsigned flow = one_way ? (unsigned)call->root * OMPI_COLL_KINDS + call->kind : 0;
    if (!flow || flow != place->flow)
        place->flow_start = call->number;
    place->flow = flow;
}

static inline struct ompi_sm_note *ompi_sm_note(const struct ompi_sm_place *place, uint32_t round,
                                                int rank)
{
    return &place->notes[(round % OMPI_SM_NOTE_DEPTH) * (size_t)place->team->size + rank];
}

static inline bool ompi_sm_has_posted(const struct ompi_sm_place *place, uint32_t round, int rank)
{
    const struct ompi_sm_note *note = ompi_sm_note(place, round, rank);
    return (int32_t)(atomic_load_explicit(&note->round, memory_order_acquire) - round) >= 0;
}

/* Where all ranks put their data in some rounds. */
struct ompi_sm_shelf {
    char *base;
    size_t round_stride, rank_stride;
    uint32_t depth;   /* a power of two */
    uint32_t lead;    /* how many rounds a rank may post, from one that uses it, unread */
    uint32_t odd_lap; /* that bit of a round, or 0 if slots must stay with their notes */
};

/* The shelf for posts of that size. It gets its memory at its first use, which can fail. */
OPAL_MUST_CHECK int ompi_sm_find_shelf(struct ompi_sm_place *place, size_t size,
                                       struct ompi_sm_shelf *shelf);

static inline char *ompi_sm_slot(const struct ompi_sm_shelf *shelf, uint32_t round, int rank)
{
    return shelf->base + (round & (shelf->depth - 1)) * shelf->round_stride +
           (size_t)rank * shelf->rank_stride;
}

/* Ask to be woken when a rank next posts, when OMPI_SM_EVERYBODY has posted another round, or for
 * OMPI_SM_NOBODY. A rank that will stay in MPI helps to wake others, when it next calls this.
 */
void ompi_sm_await(struct ompi_sm_place *place, int rank, bool will_relay);

static inline bool ompi_sm_was_woken(const struct ompi_sm_place *place)
{
    return !atomic_load(&place->lobby->seats[place->team->rank].wish);
}

void ompi_sm_wake_sleepers(const struct ompi_sm_place *place);

/* After each post. */
static inline void ompi_sm_announce(const struct ompi_sm_place *place)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (OPAL_UNLIKELY(atomic_load_explicit(&place->lobby->sleepers, memory_order_relaxed)))
        ompi_sm_wake_sleepers(place);
}

static inline void ompi_sm_report(const struct ompi_coll_team *team, int rank, bool by_all,
                                  struct ompi_wait_report *report)
{
    ompi_wait_report_add(report, (struct ompi_await){.kind = OMPI_AWAIT_COLLECTIVE,
                                                     .comm = team->comm,
                                                     .peer = ompi_coll_member(team, rank),
                                                     .by_all = by_all});
}

/* Ranks whose calls have different purposes wait for each other, until that is reported. */
static inline uint32_t ompi_sm_purpose(const struct ompi_coll_call *call)
{
    return ((uint32_t)call->tag * OMPI_COLL_KINDS + call->kind) ^ ((uint32_t)call->root << 20);
}
