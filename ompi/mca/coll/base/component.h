/* SPDX-License-Identifier: BSD-3-Clause */
/* The coll framework. A component is a table of algorithms, each with its preconditions. */
#pragma once

#include "ompi/mca/coll/base/schedule.h"
#include "opal/mca/base/mca.h"

#define OMPI_COLL_VERSION 2

/* What all ranks agree to be true of a call. The first two are also the events "several_nodes" and
 * "busy", which a component can have as triggers so as not to be opened any sooner.
 */
enum ompi_coll_trait {
    OMPI_COLL_SEVERAL_NODES = 1 << 0,
    OMPI_COLL_BUSY = 1 << 1, /* see coll_base_busy_after; in nonblocking calls ranks may differ */
    OMPI_COLL_ONE_NODE = 1 << 2,
    OMPI_COLL_TWO_RANKS = 1 << 3,
    OMPI_COLL_FEW_RANKS = 1 << 4, /* OMPI_COLL_RANK_LIMIT at most */
    OMPI_COLL_BLOCKING = 1 << 5,
    OMPI_COLL_NOT_PERSISTENT = 1 << 6,
    OMPI_COLL_NOT_IN_PLACE = 1 << 7,
    OMPI_COLL_ONE_WORD = 1 << 8,     /* 8 bytes at most */
    OMPI_COLL_SMALL_UNIT = 1 << 9,   /* it reduces elements of OMPI_COLL_UNIT_LIMIT bytes at most */
    OMPI_COLL_COMMUTATIVE = 1 << 10, /* or it has no operation */
};

enum { OMPI_COLL_UNIT_LIMIT = 128, OMPI_COLL_RANK_LIMIT = 256 };

/* The first rule that fits is used. The parameter coll_base_algorithm lifts a rule's limits and
 * passes over the others, but what it needs must still hold.
 */
struct ompi_coll_rule {
    const char *name;
    /* Add the steps of a call that has two ranks or more, and data unless it is a barrier. */
    void (*plan)(const struct ompi_coll_call *call);
    unsigned needs; /* traits */
    int max_ranks;  /* 0 for no limit */
    size_t max_bytes;
    int min_ranks;
};

struct ompi_coll_component {
    struct opal_component base;
    unsigned needs;                                      /* traits, for all its rules */
    const struct ompi_coll_rule *rules[OMPI_COLL_KINDS]; /* optional; each ends with {0} */

    /* Optional: whether its rules can serve the call, which all ranks must answer alike. *kept
     * starts as NULL and lasts with the team. In a blocking call, it may communicate. Once it has
     * said yes, it need not be asked again for that team and those traits.
     */
    bool (*serves)(const struct ompi_coll_call *call, void **kept);
    void (*release)(void *kept);
};

extern struct opal_framework ompi_coll_framework;

/* Add the steps of the best algorithm. Algorithms do this too, to build on other collectives. The
 * steps are followed by a wait.
 */
void ompi_coll_plan(const struct ompi_coll_call *call);

/* What the component has kept with the call's team, for its rules. */
static inline void *ompi_coll_kept(const struct ompi_coll_call *call)
{
    return call->team->kept[call->team->chosen];
}

/* Release what components keep with a team. */
void ompi_coll_team_clear(struct ompi_coll_team *team);

/* A number that ranks of a communicator share when they share a node. -1 if the launcher does not
 * know all of its ranks, which then all get that answer.
 */
int64_t ompi_coll_node_of(const struct ompi_comm *comm, int rank);

/* A part of call, of another kind, by the same ranks or by a team of them. It has no data yet. */
static inline struct ompi_coll_call ompi_coll_part(const struct ompi_coll_call *call,
                                                   enum ompi_coll_kind kind,
                                                   struct ompi_coll_team *team, int root)
{
    return (struct ompi_coll_call){.schedule = call->schedule,
                                   .team = team,
                                   .kind = kind,
                                   .number = call->number,
                                   .tag = call->tag,
                                   .root = root,
                                   .is_part = true};
}

/* The parts that algorithms most often build on. */
void ompi_coll_plan_barrier(const struct ompi_coll_call *call, struct ompi_coll_team *team);
void ompi_coll_plan_bcast(const struct ompi_coll_call *call, struct ompi_coll_team *team, int root,
                          struct ompi_cursor data);
void ompi_coll_plan_reduce(const struct ompi_coll_call *call, struct ompi_coll_team *team, int root,
                           const void *input, void *output, size_t size);
/* Hand out the blocks of a reduce-scatter, whose results lie packed at rank 0. */
void ompi_coll_plan_handout(const struct ompi_coll_call *call, const char *results);

/* An allreduce through rank 0. */
void ompi_coll_reduce_then_bcast(const struct ompi_coll_call *call);

/* Send each block straight to its owner. These serve intercommunicators too. */
void ompi_coll_direct_gather(const struct ompi_coll_call *call);
void ompi_coll_direct_scatter(const struct ompi_coll_call *call);
void ompi_coll_direct_exchange(const struct ompi_coll_call *call);

/* A direct gather whose blocks leave only when the root asks, so that none waits in its buffers. */
void ompi_coll_invited_gather(const struct ompi_coll_call *call);

/* For count blocks from rank first on, which wrap around at the team's size: their size, and steps
 * that copy them to and from packed memory.
 */
size_t ompi_coll_run_size(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                          int first, int count);
void ompi_coll_pack_run(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                        int first, int count, char *packed);
void ompi_coll_unpack_run(const struct ompi_coll_call *call, const struct ompi_coll_side *side,
                          int first, int count, const char *packed);
