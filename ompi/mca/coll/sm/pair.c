/* SPDX-License-Identifier: BSD-3-Clause */
/* The smallest blocking collectives of two ranks. Both post to one cache line, so the transfer that
 * brings a rank the other's token also gives it the right to write its next one.
 */
#include "ompi/mca/coll/sm/meeting.h"

/* From the top, a stamp has the call's purpose, the turn and the size of the data. */
enum { SIZE_BITS = 8, SIZE_MASK = (1 << SIZE_BITS) - 1 };

static struct ompi_sm_token *token(const struct ompi_sm_place *place, uint32_t turn, int rank)
{
    return &place->lobby->tokens[turn % 2][rank];
}

static bool bears(const struct ompi_sm_token *token, uint64_t stamp)
{
    return !((atomic_load_explicit(&token->stamp, memory_order_acquire) ^ stamp) >> SIZE_BITS);
}

/* Whether the other rank has begun a meeting for this call, since it has more data. */
static bool is_in_meeting(const struct ompi_sm_place *place, uint32_t purpose)
{
    int other = !place->team->rank;
    return TAILQ_EMPTY(&place->meetings) && ompi_sm_has_posted(place, place->posted + 1, other) &&
           ompi_sm_note(place, place->posted + 1, other)->purpose == purpose;
}

static void describe(const void *team, struct ompi_wait_report *report)
{
    ompi_sm_report(team, !((const struct ompi_coll_team *)team)->rank, false, report);
}

/* The other rank's token of the latest turn, or NULL if it is in a meeting instead. */
static const struct ompi_sm_token *await_token(struct ompi_sm_place *place, bool may_meet)
{
    const struct ompi_sm_token *other = token(place, place->turn, !place->team->rank);
    struct ompi_wait wait = {.describe = describe, .subject = place->team};
    while (other && !bears(other, place->stamp)) {
        ompi_wait_step(&wait);
        if (may_meet && wait.stage == OMPI_WAIT_SLEEP && is_in_meeting(place, place->stamp >> 32))
            other = NULL;
    }
    ompi_wait_end(&wait);
    place->ahead = false;
    return other;
}

/* A token may be written again once the other rank has posted in the turn after it. */
static void post_token(struct ompi_sm_place *place, const struct ompi_coll_call *call, bool gives)
{
    if (place->ahead)
        await_token(place, false);
    struct ompi_sm_token *own = token(place, ++place->turn, call->team->rank);
    struct ompi_cursor data = ompi_coll_block(&call->send, !call->team->rank);
    size_t size = gives ? OPAL_MIN(ompi_cursor_left(&data), call->bytes) : 0;
    place->stamp = (uint64_t)ompi_sm_purpose(call) << 32 | place->turn << SIZE_BITS | size;
    ompi_coll_move(ompi_cursor_of_bytes(own->data, size), data, size);
    atomic_store_explicit(&own->stamp, place->stamp, memory_order_release);
    ompi_peer_wake(place->neighbour);
    place->ahead = true;
}

static bool reduces(const struct ompi_coll_call *call)
{
    return call->kind == OMPI_COLL_REDUCE || call->kind == OMPI_COLL_ALLREDUCE ||
           call->kind == OMPI_COLL_REDUCE_SCATTER;
}

static void take_token(const struct ompi_coll_call *call, const struct ompi_sm_token *other)
{
    const struct ompi_reducer *reducer = &call->schedule->reducer;
    int rank = call->team->rank, status = MPI_SUCCESS;
    struct ompi_cursor data = ompi_coll_block(&call->recv, !rank);
    size_t size = atomic_load_explicit(&other->stamp, memory_order_relaxed) & SIZE_MASK;
    size_t room = ompi_cursor_left(&data);
    if (size > room || (size < room && call->schedule->exact)) {
        ompi_coll_fail_size(call->schedule, ompi_coll_member(call->team, !rank), size, room);
    } else if (!reduces(call)) {
        ompi_coll_move(data, ompi_cursor_of_bytes(other->data, size), size);
    } else {
        struct ompi_cursor operand = ompi_coll_block(&call->send, rank);
        const char *own = ompi_cursor_run(&operand);
        status = ompi_reducer_apply_packed(reducer, rank ? other->data : own,
                                           rank ? own : other->data, ompi_coll_output(call), size);
    }
    if (status)
        ompi_coll_fail(call->schedule, status);
}

/* Returns false if the other rank is in a meeting instead. */
static bool swap_tokens(struct ompi_sm_place *place, const struct ompi_coll_call *call)
{
    int rank = call->team->rank;
    bool root = rank == call->root, bcast = call->kind == OMPI_COLL_BCAST;
    ompi_coll_catch_up(call);
    post_token(place, call, !bcast || root);
    if (bcast ? root : call->kind == OMPI_COLL_REDUCE && !root)
        return true;
    if (call->kind == OMPI_COLL_ALLGATHER || call->kind == OMPI_COLL_ALLTOALL)
        ompi_coll_copy(call, ompi_coll_block(&call->recv, rank),
                       ompi_coll_block(&call->send, rank));

    const struct ompi_sm_token *other = await_token(place, true);
    if (!other)
        place->turn--;
    else if (call->bytes)
        take_token(call, other);
    return other != NULL;
}

/* Tokens keep the ranks in step, so a long run of calls in one direction is faster in meetings.
 * Those also report sizes that differ.
 */
void ompi_sm_pair(const struct ompi_coll_call *call)
{
    static void (*const meetings[OMPI_COLL_KINDS])(const struct ompi_coll_call *call) = {
        [OMPI_COLL_BCAST] = ompi_sm_bcast,
        [OMPI_COLL_ALLGATHER] = ompi_sm_allgather,
        [OMPI_COLL_ALLTOALL] = ompi_sm_alltoall,
        [OMPI_COLL_REDUCE] = ompi_sm_reduce_whole,
        [OMPI_COLL_ALLREDUCE] = ompi_sm_reduce_whole,
        [OMPI_COLL_REDUCE_SCATTER] = ompi_sm_reduce_scatter,
        [OMPI_COLL_BARRIER] = ompi_sm_barrier,
    };
    enum { LONG_RUN = 16 };
    struct ompi_sm_place *place = ompi_sm_place_of(call);
    ompi_sm_note_flow(place, call);
    if (call->number - place->flow_start >= LONG_RUN || !swap_tokens(place, call))
        meetings[call->kind](call);
}
