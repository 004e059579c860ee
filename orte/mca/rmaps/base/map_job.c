/* SPDX-License-Identifier: BSD-3-Clause */
/* Mapping a whole job: choosing the mapper, deciding whether to wait, and checking the bindings. */
#include "opal/util/memory.h"
#include "orte/mca/rmaps/base/internal.h"

#include <stdlib.h>

OPAL_FRAMEWORK(orte_rmaps_framework, .name = "rmaps", .version = ORTE_RMAPS_VERSION,
               .help = "Which rank goes to which node");

int orte_rmaps_refuse(const struct orte_candidate *candidate, uint32_t wanted, uint32_t room,
                      const char *place)
{
    if (!candidate->limit)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have at most %d ranks", ORTE_MAX_RANKS);
    return opal_fail(
        OPAL_ERR_NO_RESOURCE, "%u rank%s to start on %s, but %s leaves %u slot%s; %s", wanted,
        wanted == 1 ? " is" : "s are", place, candidate->limit, room, room == 1 ? "" : "s",
        candidate->at_max_slots ? "start fewer ranks or raise max_slots"
                                : "start fewer ranks, add slots or pass --oversubscribe");
}

int orte_rmaps_deal(struct orte_rmaps_request *request, struct orte_candidate *candidate,
                    uint32_t count, uint32_t chunk)
{
    struct orte_deal *deal = request->deal;

    if (count > candidate->room - candidate->count)
        return orte_rmaps_refuse(candidate, candidate->count + count, candidate->room,
                                 request->allocation->nodes[candidate->node].name);
    struct orte_share *shares = opal_grow(deal->shares, deal->share_count, sizeof *shares);
    if (!shares)
        return opal_fail_memory();
    deal->shares = shares;
    if (count)
        deal->shares[deal->share_count++] =
            (struct orte_share){candidate->node, count, OPAL_MIN(chunk, count)};
    candidate->count += count;
    return OPAL_OK;
}

static int find_mapper(enum orte_mapping mapping, const struct orte_rmaps_component **mapper)
{
    for (size_t position = 0;;) {
        const struct opal_component *component;
        int status = opal_mca_next(&orte_rmaps_framework, &position, &component);
        if (status)
            return status;
        if (!component)
            return opal_fail(OPAL_ERR_NOT_FOUND, "no selected rmaps component can map this job");
        *mapper = (const struct orte_rmaps_component *)component;
        if ((*mapper)->mappings & 1U << mapping)
            return OPAL_OK;
    }
}

/* One try at mapping a job. */
struct attempt {
    bool as_if_idle;
    bool contended;      /* other jobs are on its nodes */
    bool oversubscribed; /* it got more than the free slots */
    struct orte_map *map;
};

static int map_app(const struct orte_rmaps_component *mapper, struct orte_rmaps_request *request,
                   struct attempt *attempt)
{
    uint32_t first_rank = request->first_rank;

    if (request->app->count > ORTE_MAX_RANKS - first_rank)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have at most %d ranks", ORTE_MAX_RANKS);
    if (!request->app->argv || !request->app->argv[0])
        return opal_fail(OPAL_ERR_BAD_INPUT, "the job has a program without a name");
    int status = orte_rmaps_choose_candidates(request);
    if (status || (status = mapper->map_app(request)))
        return status;
    for (uint32_t i = 0; i < request->candidate_count; i++) {
        const struct orte_candidate *candidate = &request->candidates[i];
        attempt->oversubscribed |= candidate->count > candidate->free;
        request->placed[candidate->node] += candidate->count;
        request->first_rank = OPAL_MIN(request->first_rank + candidate->count, ORTE_MAX_RANKS);
    }
    if (request->first_rank == first_rank)
        return opal_fail(OPAL_ERR_NO_RESOURCE,
                         "no slot is left for %s; give each program a count with -n",
                         request->app->argv[0]);
    return OPAL_OK;
}

static int try_map(const struct orte_job_spec *spec, const struct orte_allocation *allocation,
                   struct attempt *attempt)
{
    const struct orte_rmaps_component *mapper;
    struct orte_rmaps_request request = {
        .spec = spec,
        .policy = &spec->policy,
        .allocation = allocation,
        .placed = calloc(allocation->node_count, sizeof *request.placed),
        .candidates = calloc(allocation->node_count, sizeof *request.candidates),
        .by_node = calloc(allocation->node_count, sizeof(struct orte_candidate *)),
        .as_if_idle = attempt->as_if_idle,
    };
    struct orte_map *map = attempt->map = calloc(1, sizeof *map);
    int status = request.placed && request.candidates && request.by_node && map &&
                         (map->apps = calloc(spec->app_count + 1, sizeof *map->apps))
                     ? find_mapper(spec->policy.mapping, &mapper)
                     : opal_fail_memory();

    for (uint32_t i = 0; !status && i < spec->app_count; i++) {
        request.app = &spec->apps[i];
        request.deal = &map->apps[map->app_count++];
        status = map_app(mapper, &request, attempt);
    }
    attempt->contended = request.contended;
    free(request.placed);
    free(request.candidates);
    free(request.by_node);
    return status ? status : orte_map_finish(map);
}

/* Rank by rank, since listing the ranks of each node would take a pass over all for each. */
static int check_seats(const struct orte_policy *policy, const struct orte_allocation *allocation,
                       const struct orte_map *map)
{
    int status = OPAL_OK;

    for (uint32_t rank = 0; !status && rank < map->size; rank++) {
        const struct orte_node *node = &allocation->nodes[orte_map_node_of(map, rank)];
        hwloc_bitmap_t cpus = NULL;
        if ((status = orte_rmaps_seat_cpus(policy, orte_node_machine(node), rank, &cpus)))
            opal_error_set("%s: %s", node->name, opal_error_text());
        hwloc_bitmap_free(cpus);
    }
    return status;
}

/* A default binding gives way where it does not fit, so only a demanded one can fail. */
static int check_bindings(const struct orte_policy *policy,
                          const struct orte_allocation *allocation, const struct orte_map *map)
{
    const struct orte_machine *checked = NULL;
    uint32_t checked_size = 0;

    if (policy->seats && policy->bind_object != ORTE_OBJECT_NODE)
        return check_seats(policy, allocation, map);
    if (policy->bind_object <= ORTE_OBJECT_NODE && !policy->map_object && !policy->cpus_per_rank &&
        !policy->cpu_list && !policy->rank_object)
        return OPAL_OK;
    for (uint32_t node = 0; node < map->node_limit; node++) {
        struct orte_machine *machine = orte_node_machine(&allocation->nodes[node]);
        uint32_t size = map->node_sizes[node];
        struct orte_bindings *bindings;
        if (!size || (machine == checked && size == checked_size))
            continue;
        int status = orte_rmaps_plan_bindings(policy, map, node, machine, &bindings);
        if (status)
            return opal_fail(status, "%s: %s", allocation->nodes[node].name, opal_error_text());
        orte_bindings_destroy(bindings);
        checked = machine;
        checked_size = size;
    }
    return OPAL_OK;
}

/* The job's size is known only now. */
static int check_named_ranks(const struct orte_job_spec *spec, uint32_t size)
{
    const char *held = spec->wait_for_debugger ? spec->wait_for_debugger : "";
    uint32_t reader = spec->iof.stdin_rank;
    struct orte_range range;

    if (reader >= size && reader != ORTE_IOF_STDIN_ALL && reader != ORTE_IOF_STDIN_NONE)
        return opal_fail(OPAL_ERR_BAD_INPUT, "--stdin names rank %u, but the last is %u", reader,
                         size - 1);
    while (orte_ranges_next(&held, &range))
        if (range.last >= size && range.last != ORTE_RANGE_END)
            return opal_fail(OPAL_ERR_BAD_INPUT,
                             "--wait-for-debugger names rank %u, but the last is %u", range.last,
                             size - 1);
    return OPAL_OK;
}

int orte_rmaps_map(const struct orte_job_spec *spec, const struct orte_allocation *allocation,
                   bool may_wait, struct orte_map **map)
{
    struct attempt attempt = {0};
    int status = try_map(spec, allocation, &attempt);
    bool crowded = status == OPAL_ERR_NO_RESOURCE ||
                   (!status && attempt.oversubscribed &&
                    spec->policy.oversubscription != ORTE_OVERSUBSCRIBE_ALWAYS);
    bool wait = may_wait && crowded && attempt.contended;

    /* A job that could never run is refused now, not when its turn comes. */
    if (wait) {
        orte_map_destroy(attempt.map);
        attempt = (struct attempt){.as_if_idle = true};
        status = try_map(spec, allocation, &attempt);
    }
    if (!status && !(status = check_named_ranks(spec, attempt.map->size)))
        status = check_bindings(&spec->policy, allocation, attempt.map);
    *map = status || wait ? NULL : attempt.map;
    if (!*map)
        orte_map_destroy(attempt.map);
    return status;
}

void orte_rmaps_claim(struct orte_allocation *allocation, const struct orte_map *map)
{
    for (uint32_t node = 0; node < map->node_limit; node++)
        allocation->nodes[node].used += map->node_sizes[node];
}

void orte_rmaps_release(struct orte_allocation *allocation, const struct orte_map *map)
{
    for (uint32_t node = 0; node < map->node_limit; node++)
        allocation->nodes[node].used -= map->node_sizes[node];
}
