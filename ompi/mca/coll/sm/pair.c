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

/* The usual case, which needs only a load and a store. */
static bool is_word(const struct ompi_cursor *data)
{
    return !data->type && ompi_cursor_left(data) == sizeof(uint64_t);
}

/* A token may be written again once the other rank has posted in the turn after it. */
static void post_token(struct ompi_sm_place *place, const struct ompi_coll_call *call, bool gives)
{
    if (place->ahead)
        await_token(place, false);
    struct ompi_sm_token *own = token(place, ++place->turn, call->team->rank);
    place->stamp = (uint64_t)ompi_sm_purpose(call) << 32 | place->turn << SIZE_BITS | call->bytes;
    if (gives && is_word(&call->send.first)) {
        memcpy(own->data, ompi_coll_input(call), sizeof own->data);
    } else if (gives) {
        struct ompi_cursor data = call->send.first;
        ompi_cursor_pack(&data, own->data, call->bytes);
    }
    atomic_store_explicit(&own->stamp, place->stamp, memory_order_release);
    ompi_peer_wake(place->neighbour);
    place->ahead = true;
}

static void take_token(const struct ompi_coll_call *call, const struct ompi_sm_token *other)
{
    int rank = call->team->rank, status = MPI_SUCCESS;
    size_t bytes = atomic_load_explicit(&other->stamp, memory_order_relaxed) & SIZE_MASK;
    if (bytes != call->bytes) {
        ompi_coll_fail_size(call->schedule, ompi_coll_member(call->team, !rank), bytes,
                            call->bytes);
    } else if (call->kind == OMPI_COLL_BCAST && is_word(&call->recv.first)) {
        memcpy(ompi_coll_output(call), other->data, sizeof other->data);
    } else if (call->kind == OMPI_COLL_BCAST) {
        struct ompi_cursor data = call->recv.first;
        ompi_cursor_unpack(&data, other->data, bytes);
    } else if (bytes) {
        const char *own = ompi_coll_input(call);
        status = ompi_reducer_apply_packed(&call->schedule->reducer, rank ? other->data : own,
                                           rank ? own : other->data, ompi_coll_output(call), bytes);
    }
    if (status)
        ompi_coll_fail(call->schedule, status);
}

/* Returns false if the other rank is in a meeting instead. */
static bool swap_tokens(struct ompi_sm_place *place, const struct ompi_coll_call *call)
{
    bool root = call->team->rank == call->root, bcast = call->kind == OMPI_COLL_BCAST;
    ompi_coll_catch_up(call);
    post_token(place, call, !bcast || root);
    if (bcast ? root : call->kind == OMPI_COLL_REDUCE && !root)
        return true;

    const struct ompi_sm_token *other = await_token(place, true);
    if (other)
        take_token(call, other);
    else
        place->turn--;
    return other != NULL;
}

/* Tokens keep the ranks in step, so a long run of calls in one direction is faster in meetings.
 * Those also report sizes that differ.
 */
void ompi_sm_pair(const struct ompi_coll_call *call)
{
    enum { LONG_RUN = 16 };
    struct ompi_sm_place *place = ompi_sm_place_of(call);
    ompi_sm_note_flow(place, call);
    if (call->number - place->flow_start >= LONG_RUN || !swap_tokens(place, call))
        (call->kind == OMPI_COLL_BCAST ? ompi_sm_bcast : ompi_sm_reduce_whole)(call);
}
