/* SPDX-License-Identifier: BSD-3-Clause */
/* Mapping by slot, by node, by object and by a number of ranks per object. */
#include "orte/mca/rmaps/request.h"

#include <stdlib.h>

/* What a candidate is about to get. */
struct plan {
    uint32_t count;
    uint32_t step;  /* ranks in each turn */
    uint32_t bound; /* on count */
};

/* Give out ranks turn by turn, each candidate its step, until all are at their bounds. Returns how
 * many are left. Whole rounds are given at once, so the time does not grow with the ranks.
 */
static uint32_t give_in_turns(struct plan *plans, uint32_t plan_count, uint32_t left)
{
    while (left) {
        uint64_t round = 0;
        for (uint32_t i = 0; i < plan_count; i++)
            round += plans[i].count < plans[i].bound ? plans[i].step : 0;
        if (!round)
            break;
        uint64_t rounds = OPAL_MAX(left / round, 1);
        for (struct plan *plan = plans; plan < plans + plan_count; plan++) {
            uint32_t open = OPAL_MIN(plan->bound - plan->count, left);
            uint32_t given = (uint32_t)OPAL_MIN(rounds * plan->step, open);
            plan->count += given;
            left -= given;
        }
    }
    return left;
}

static int refuse(const struct orte_rmaps_request *request, uint32_t wanted, uint32_t room)
{
    const struct orte_candidate *first = request->candidates;

    return orte_rmaps_refuse(
        first, wanted, room,
        request->candidate_count > 1 ? "the nodes" : request->allocation->nodes[first->node].name);
}

/* The objects that a spanning job goes round on a candidate. */
static int span_step(const struct orte_rmaps_request *request, uint32_t index, uint32_t *step)
{
    const struct orte_policy *policy = request->policy;
    enum orte_object kind = policy->rank_object ? policy->rank_object : policy->map_object;

    return orte_rmaps_count(request, &request->candidates[index], kind ? kind : policy->ppr_object,
                            step);
}

static int plan_slots(const struct orte_rmaps_request *request, struct plan *plans)
{
    const struct orte_policy *policy = request->policy;
    uint32_t wanted = request->app->count;

    for (uint32_t i = 0; i < request->candidate_count; i++) {
        const struct orte_candidate *candidate = &request->candidates[i];
        plans[i].bound = candidate->free;
        plans[i].step = policy->mapping == ORTE_MAP_BY_NODE ? 1 : candidate->free;
        if (!request->app->count)
            wanted = OPAL_MIN(wanted + candidate->slots, ORTE_MAX_RANKS + 1);
        int status = policy->span
                         ? orte_rmaps_count(request, candidate, policy->map_object, &plans[i].step)
                         : OPAL_OK;
        if (status)
            return status;
    }
    uint32_t left = give_in_turns(plans, request->candidate_count, wanted);
    for (uint32_t i = 0; i < request->candidate_count; i++) {
        plans[i].bound = request->candidates[i].room;
        plans[i].step = 1;
    }
    left = give_in_turns(plans, request->candidate_count, left);
    return left ? refuse(request, wanted, wanted - left) : OPAL_OK;
}

static int plan_pattern(const struct orte_rmaps_request *request, struct plan *plans)
{
    const struct orte_policy *policy = request->policy;
    uint32_t wanted = request->app->count, total = 0;

    for (uint32_t i = 0; i < request->candidate_count; i++) {
        const struct orte_candidate *candidate = &request->candidates[i];
        uint32_t objects, placed = request->placed[candidate->node];
        int status = orte_rmaps_count(request, candidate, policy->ppr_object, &objects);
        if (status)
            return status;
        uint32_t whole =
            (uint32_t)OPAL_MIN((uint64_t)objects * policy->per_object, ORTE_MAX_RANKS + 1);
        plans[i].step = whole;
        plans[i].bound = whole > placed ? whole - placed : 0;
        total = OPAL_MIN(total + plans[i].bound, ORTE_MAX_RANKS + 1);
    }
    uint32_t left = give_in_turns(plans, request->candidate_count, wanted ? wanted : total);
    if (left && !policy->wrap)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "%u ranks are to start, but %u on each %s leaves room for %u", wanted,
                         policy->per_object, orte_object_name(policy->ppr_object), total);
    for (uint32_t i = 0; i < request->candidate_count; i++)
        plans[i].bound = ORTE_MAX_RANKS;
    give_in_turns(plans, request->candidate_count, left);
    return OPAL_OK;
}

/* How many ranks in a row a candidate gets. */
static int find_chunk(const struct orte_rmaps_request *request, uint32_t index,
                      const struct plan *plan, uint32_t *chunk)
{
    const struct orte_policy *policy = request->policy;
    bool as_mapped = policy->ranking == ORTE_RANK_AS_MAPPED;

    if (policy->ranking == ORTE_RANK_BY_SPAN || (as_mapped && policy->span))
        return span_step(request, index, chunk);
    if (policy->ranking == ORTE_RANK_BY_NODE || (as_mapped && policy->mapping == ORTE_MAP_BY_NODE))
        *chunk = 1;
    else
        *chunk = as_mapped && policy->per_object ? plan->step : plan->count;
    return OPAL_OK;
}

static int map_app(struct orte_rmaps_request *request)
{
    struct plan *plans = calloc(request->candidate_count, sizeof *plans);

    if (!plans)
        return opal_fail_memory();
    int status =
        request->policy->per_object ? plan_pattern(request, plans) : plan_slots(request, plans);
    for (uint32_t i = 0, chunk; !status && i < request->candidate_count; i++)
        if (!(status = find_chunk(request, i, &plans[i], &chunk)))
            status = orte_rmaps_deal(request, &request->candidates[i], plans[i].count, chunk);
    free(plans);
    return status;
}

const struct orte_rmaps_component mca_rmaps_round_robin_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RMAPS_VERSION,
             .name = "round_robin",
             .priority = 50,
             .help = "Map by slot, node, object or ppr"},
    .mappings = 1U << ORTE_MAP_BY_SLOT | 1U << ORTE_MAP_BY_NODE,
    .map_app = map_app,
};
