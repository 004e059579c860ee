/* SPDX-License-Identifier: BSD-3-Clause */
/* coll/sm: the ranks of a node meet in shared memory, where each has to run only once however many
 * of them share a core.
 */
#include "ompi/mca/coll/sm/meeting.h"

#include <limits.h>

enum {
    KIB = 1024,
    MANY_RANKS = 14, /* more than btl/sm has lanes for */
    WASTE_LIMIT = 4,
    PAIR = OMPI_COLL_BLOCKING | OMPI_COLL_TWO_RANKS | OMPI_COLL_ONE_WORD,
    RETRY_INTERVAL = 1021, /* a prime, so that no loop of calls always steps over it */
};

static_assert(OMPI_COLL_RANK_LIMIT * OMPI_COLL_UNIT_LIMIT <= OMPI_SM_ALL_WAYS,
              "a post has room for an element for each rank");

static int max_houses;

static const struct opal_param params[] = {
    OPAL_PARAM_INT(
        "coll_sm_places", &max_houses, "16", 0, INT_MAX,
        "Most communicators of one rank that have meeting places, which take 32 KiB a rank "
        "each, and up to 2.2 MiB once long data passes through"),
    {0},
};

/* Kept with a team that has asked for a house, and has none. */
static char homeless;

/* A house costs as much as a thousand small collectives. Once several have been given up after less
 * use than that, communicators must first show that they last.
 */
static int wasted;

static OPAL_NOINLINE bool ask_for_house(const struct ompi_coll_call *call, void **kept)
{
    static _Thread_local bool asking; /* which takes collectives too */
    if (asking || (*kept && call->number % RETRY_INTERVAL))
        return false;
    bool willing = wasted < WASTE_LIMIT || call->number >= RETRY_INTERVAL;
    asking = true;
    struct ompi_sm_house *house = ompi_sm_house_create(call, willing ? max_houses : 0);
    asking = false;
    *kept = house ? (void *)house : &homeless;
    return house != NULL;
}

static bool serves(const struct ompi_coll_call *call, void **kept)
{
    const struct ompi_sm_house *house = *kept == &homeless ? NULL : *kept;
    if (ompi_coll_is_blocking(call))
        return house || ask_for_house(call, kept);
    return house && call->number >= house->first_nonblocking;
}

static void release(void *kept)
{
    if (kept == &homeless)
        return;
    struct ompi_sm_house *house = kept;
    uint32_t rounds = house->places[0].posted + house->places[0].turn + house->places[1].posted;
    wasted += wasted < WASTE_LIMIT && rounds < RETRY_INTERVAL;
    ompi_sm_house_destroy(house);
}

static const struct ompi_coll_rule barrier_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_barrier},
    {0},
};

static const struct ompi_coll_rule bcast_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_bcast},
    {0},
};

/* Messages serve these as well among a few ranks. Among many, they cost a connection and buffers
 * for each pair that they join.
 */
static const struct ompi_coll_rule gather_rules[] = {
    {"meet", ompi_sm_gather, .min_ranks = MANY_RANKS},
    {0},
};

static const struct ompi_coll_rule scatter_rules[] = {
    {"meet", ompi_sm_scatter, .min_ranks = MANY_RANKS},
    {0},
};

static const struct ompi_coll_rule allgather_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_allgather},
    {0},
};

static const struct ompi_coll_rule alltoall_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_alltoall, OMPI_COLL_FEW_RANKS},
    {0},
};

static const struct ompi_coll_rule reduce_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_ranks = 4},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_bytes = 32 * KIB},
    {"share", ompi_sm_reduce_shared, OMPI_COLL_SMALL_UNIT | OMPI_COLL_FEW_RANKS},
    {0},
};

static const struct ompi_coll_rule allreduce_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_ranks = 2},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_ranks = 8, .max_bytes = 16 * KIB},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_ranks = 24, .max_bytes = KIB},
    {"meet", ompi_sm_reduce_whole, OMPI_COLL_SMALL_UNIT, .max_bytes = 64},
    {"relay", ompi_coll_reduce_then_bcast, .max_bytes = KIB},
    {"share", ompi_sm_reduce_shared, OMPI_COLL_SMALL_UNIT | OMPI_COLL_FEW_RANKS},
    {0},
};

static const struct ompi_coll_rule reduce_scatter_rules[] = {
    {"pair", ompi_sm_pair, PAIR},
    {"meet", ompi_sm_reduce_scatter, OMPI_COLL_SMALL_UNIT | OMPI_COLL_FEW_RANKS},
    {0},
};

static const struct ompi_coll_rule scan_rules[] = {
    {"meet", ompi_sm_scan, OMPI_COLL_SMALL_UNIT, .max_ranks = 8},
    {"meet", ompi_sm_scan, OMPI_COLL_SMALL_UNIT, .max_ranks = 64, .max_bytes = 8 * KIB},
    {"meet", ompi_sm_scan, OMPI_COLL_SMALL_UNIT, .max_bytes = KIB},
    {0},
};

const struct ompi_coll_component mca_coll_sm_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_COLL_VERSION,
             .name = "sm",
             .priority = 50,
             .help = "Meetings in shared memory, for the ranks of one node",
             .triggers = "busy",
             .params = params},
    /* Persistent calls may start in a different order on each rank, so they cannot queue. */
    .needs = OMPI_COLL_ONE_NODE | OMPI_COLL_BUSY | OMPI_COLL_NOT_PERSISTENT,
    .rules =
        {
            [OMPI_COLL_BARRIER] = barrier_rules,
            [OMPI_COLL_BCAST] = bcast_rules,
            [OMPI_COLL_GATHER] = gather_rules,
            [OMPI_COLL_SCATTER] = scatter_rules,
            [OMPI_COLL_ALLGATHER] = allgather_rules,
            [OMPI_COLL_ALLTOALL] = alltoall_rules,
            [OMPI_COLL_REDUCE] = reduce_rules,
            [OMPI_COLL_ALLREDUCE] = allreduce_rules,
            [OMPI_COLL_REDUCE_SCATTER] = reduce_scatter_rules,
            [OMPI_COLL_SCAN] = scan_rules,
            [OMPI_COLL_EXSCAN] = scan_rules,
        },
    .serves = serves,
    .release = release,
};
