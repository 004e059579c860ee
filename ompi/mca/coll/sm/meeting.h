/* SPDX-License-Identifier: BSD-3-Clause */
/* A meeting: one collective in a place. Its data moves in pieces, one in each round. */
#pragma once

#include "ompi/mca/coll/sm/place.h"

struct ompi_sm_meeting;

/* What a collective does in its round with a given index, counted from 0. */
struct ompi_sm_method {
    void (*put)(struct ompi_sm_meeting *meeting, size_t index);       /* before this rank posts */
    void (*get)(struct ompi_sm_meeting *meeting, size_t index);       /* once those it hears have */
    void (*meanwhile)(struct ompi_sm_meeting *meeting, size_t index); /* while the post travels */
};

struct ompi_sm_meeting {
    struct ompi_request request;
    struct ompi_sm_place *place;
    TAILQ_ENTRY(ompi_sm_meeting) link;
    const struct ompi_coll_call *call;

    /* For the algorithm to set or adjust. */
    struct ompi_sm_method method; /* any part may be NULL */
    int heard_first, heard_end;   /* the ranks whose posts it reads */
    size_t piece;                 /* bytes of a block in each round */
    size_t rounds;
    size_t lead; /* how far posting may be ahead of reading: no more than the shelf's */
    struct ompi_sm_shelf shelf;

    bool started;
    uint32_t first_round, purpose;
    size_t posted, read; /* rounds */
    int missing;         /* the highest rank that the next round to read still lacks */
    int laggard;         /* a rank that holds up the next post, or OMPI_SM_NOBODY */
};

/* Set up a meeting in which this rank hears all. It has the rounds for blocks of that many bytes,
 * where a post holds a piece of each of several, and is at most OMPI_SM_ONE_WAY or OMPI_SM_ALL_WAYS
 * long. NULL when memory has run out.
 */
struct ompi_sm_meeting *ompi_sm_prepare(const struct ompi_coll_call *call, size_t bytes,
                                        int pieces_per_post, size_t longest_post);

/* Hold the meeting now if the call allows that, or else add it to the schedule. */
void ompi_sm_meet(struct ompi_sm_meeting *meeting);

/* Where a rank posts, in a round of the meeting, the piece that it has for a reader. Such pieces
 * start with the one for the next rank, and the poster's own comes last.
 *
 * On every other lap of the shelf, two ranks swap the places of their pieces for each other. Each
 * then writes to lines that it has read last and so holds in its cache, which saves half the
 * traffic between their cores.
 */
static inline char *ompi_sm_post_for(const struct ompi_sm_meeting *meeting, size_t index,
                                     int poster, int reader)
{
    uint32_t round = meeting->first_round + (uint32_t)index;
    bool swapped = round & meeting->shelf.odd_lap;
    int position = (swapped ? poster - reader : reader - poster) - 1;
    if (position < 0)
        position += meeting->call->team->size;
    return ompi_sm_slot(&meeting->shelf, round, swapped ? reader : poster) +
           (size_t)position * meeting->piece;
}

/* The same for one piece that is for all. */
static inline char *ompi_sm_post_of(const struct ompi_sm_meeting *meeting, size_t index, int poster)
{
    uint32_t round = meeting->first_round + (uint32_t)index;
    bool swapped = meeting->call->team->size == 2 && round & meeting->shelf.odd_lap;
    return ompi_sm_slot(&meeting->shelf, round, poster ^ swapped);
}

/* The piece of a block with that index, which may be short or empty. */
static OPAL_ALWAYS_INLINE struct ompi_cursor ompi_sm_piece(const struct ompi_sm_meeting *meeting,
                                                           struct ompi_cursor block, size_t index)
{
    size_t size = ompi_cursor_left(&block), start = OPAL_MIN(index * meeting->piece, size);
    return ompi_coll_slice(block, start, OPAL_MIN(meeting->piece, size - start));
}

/* The algorithms. */
void ompi_sm_pair(const struct ompi_coll_call *call);
void ompi_sm_barrier(const struct ompi_coll_call *call);
void ompi_sm_bcast(const struct ompi_coll_call *call);
void ompi_sm_gather(const struct ompi_coll_call *call);
void ompi_sm_scatter(const struct ompi_coll_call *call);
void ompi_sm_allgather(const struct ompi_coll_call *call);
void ompi_sm_alltoall(const struct ompi_coll_call *call);
void ompi_sm_reduce_whole(const struct ompi_coll_call *call);
void ompi_sm_reduce_shared(const struct ompi_coll_call *call);
void ompi_sm_reduce_scatter(const struct ompi_coll_call *call);
void ompi_sm_scan(const struct ompi_coll_call *call);
