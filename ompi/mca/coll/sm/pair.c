/* SPDX-License-Identifier: BSD-3-Clause */
/* The smallest blocking collectives of two ranks. Both post to one cache line, so the transfer that
 * brings a rank the other's token also gives it the right to write its next one.
 */
#include "ompi/mca/coll/sm/meeting.h"

enum { SIZE_BITS = 8, SIZE_MASK = (1 << SIZE_BITS) - 1 }; /* the low end of a stamp */

static void describe(const void *team, struct ompi_wait_report *report)
{
    ompi_sm_report(team, !((const struct ompi_coll_team *)team)->rank, report);
}

/* Swap tokens, and return the other rank's, which lasts until the next swap. */
static const struct ompi_sm_token *swap(const struct ompi_coll_call *call)
{
    struct ompi_sm_place *place = ompi_coll_kept(call);
    uint32_t turn = ++place->turns;
    struct ompi_sm_token *own = &place->lobby->tokens[turn % 2][call->team->rank];
    struct ompi_sm_token *other = &place->lobby->tokens[turn % 2][!call->team->rank];
    uint64_t stamp = (uint64_t)ompi_sm_purpose(call) << 32 | turn << SIZE_BITS;
    if (call->bytes == sizeof own->data)
        memcpy(own->data, ompi_coll_input(call), sizeof own->data);
    else if (call->bytes)
        memcpy(own->data, ompi_coll_input(call), call->bytes);
    atomic_store_explicit(&own->stamp, stamp | call->bytes, memory_order_release);
    ompi_peer_wake(place->neighbour);

    struct ompi_wait wait = {.describe = describe, .subject = call->team};
    while ((atomic_load_explicit(&other->stamp, memory_order_acquire) ^ stamp) >> SIZE_BITS)
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    return other;
}

void ompi_sm_pair(const struct ompi_coll_call *call)
{
    ompi_coll_catch_up(call);
    const struct ompi_sm_token *other = swap(call);
    if (call->kind == OMPI_COLL_BARRIER)
        return;

    int rank = call->team->rank;
    size_t bytes = atomic_load_explicit(&other->stamp, memory_order_relaxed) & SIZE_MASK;
    if (bytes != call->bytes) {
        ompi_coll_fail_size(call->schedule, ompi_coll_member(call->team, !rank), bytes,
                            call->bytes);
        return;
    }
    const char *own = ompi_coll_input(call);
    int status = ompi_reducer_apply_packed(&call->schedule->reducer, rank ? other->data : own,
                                           rank ? own : other->data, ompi_coll_output(call), bytes);
    if (status)
        ompi_coll_fail(call->schedule, status);
}
