/* SPDX-License-Identifier: BSD-3-Clause */
/* Sleeping in a meeting place. Waking goes down a tree of the ranks, so that each needs a
 * connection to only a few others. A waker clears the sleeper's wish, which tells it to pass the
 * news on.
 */
#include "ompi/mca/coll/sm/place.h"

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
