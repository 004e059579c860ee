/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes that a program may use: the allocation, narrowed by the program's lists of hosts.
 *
 * While they are being narrowed, a candidate's slots and room are what the lists allow, with 0
 * slots for "as many as the node has". The node's own slots and load come in at the end.
 */
#include "orte/mca/rmaps/base/internal.h"

#include <stdlib.h>
#include <string.h>

static void index_candidates(struct orte_rmaps_request *request)
{
    memset(request->by_node, 0, request->allocation->node_count * sizeof(struct orte_candidate *));
    for (uint32_t i = 0; i < request->candidate_count; i++)
        request->by_node[request->candidates[i].node] = &request->candidates[i];
}

int orte_rmaps_find(struct orte_rmaps_request *request, const char *name,
                    struct orte_candidate **candidate)
{
    const struct orte_allocation *allocation = request->allocation;
    uint32_t node;

    *candidate = NULL;
    if (!strncmp(name, "+n", 2)) {
        unsigned long index = strtoul(name + 2, NULL, 10);
        if (index >= allocation->listed_count)
            return opal_fail(OPAL_ERR_BAD_INPUT, "there is no node %s: the last one is +n%u", name,
                             allocation->listed_count - 1);
        *candidate = request->by_node[allocation->listed[index]];
    } else if (orte_allocation_find(allocation, name, &node)) {
        *candidate = request->by_node[node];
    }
    if (!*candidate)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "%s is not among the nodes that the allocation or hostfile gives", name);
    return OPAL_OK;
}

static uint32_t used_by_others(struct orte_rmaps_request *request, uint32_t node)
{
    uint32_t used = request->as_if_idle ? 0 : request->allocation->nodes[node].used;

    request->contended |= used > 0;
    return used;
}

/* What one list says about a candidate. */
struct tally {
    uint32_t slots;
    bool mentioned, stated, left_out;
};

struct narrowing {
    struct orte_rmaps_request *request;
    bool names_any;
    bool strict;           /* a host that is no candidate is an error */
    struct tally *tallies; /* by candidate */
    uint32_t *order;       /* the mentioned ones */
    uint32_t count;
};

static void mention(struct narrowing *narrowing, uint32_t index, const struct orte_host *host)
{
    struct tally *tally = &narrowing->tallies[index];

    if (!tally->mentioned)
        narrowing->order[narrowing->count++] = index;
    tally->slots = orte_host_add_slots(host, tally->slots, tally->mentioned);
    tally->stated |= host->slots > 0;
    tally->mentioned = true;
}

static int mention_empty_nodes(struct narrowing *narrowing, const struct orte_host *host)
{
    struct orte_rmaps_request *request = narrowing->request;
    unsigned long wanted = host->name[2] ? strtoul(host->name + 3, NULL, 10) : 0, found = 0;

    for (uint32_t i = 0; i < request->candidate_count && (!wanted || found < wanted); i++) {
        uint32_t node = request->candidates[i].node;
        if (!narrowing->tallies[i].mentioned && !request->placed[node] &&
            !used_by_others(request, node)) {
            mention(narrowing, i, &(struct orte_host){.slots = host->slots, .detect = true});
            found++;
        }
    }
    if (found < OPAL_MAX(wanted, 1))
        return opal_fail(OPAL_ERR_NO_RESOURCE, "%s asks for more than the %lu empty nodes",
                         host->name, found);
    return OPAL_OK;
}

static int tally_host(struct narrowing *narrowing, const struct orte_host *host)
{
    struct orte_rmaps_request *request = narrowing->request;
    struct orte_candidate *candidate;
    bool leave_out = *host->name == '^';

    narrowing->names_any |= !leave_out;
    if (!strncmp(host->name, "+e", 2))
        return mention_empty_nodes(narrowing, host);
    int status = orte_rmaps_find(request, host->name + leave_out, &candidate);
    if (status)
        return leave_out || !narrowing->strict ? OPAL_OK : status;
    uint32_t index = (uint32_t)(candidate - request->candidates);
    if (leave_out)
        narrowing->tallies[index].left_out = true;
    else
        mention(narrowing, index, host);
    return OPAL_OK;
}

/* kept has room for all candidates. */
static void keep_mentioned(struct narrowing *narrowing, const char *origin,
                           struct orte_candidate *kept)
{
    struct orte_rmaps_request *request = narrowing->request;
    uint32_t count = 0;

    /* A list that only leaves hosts out means all others. */
    for (uint32_t i = 0; i < (narrowing->names_any ? narrowing->count : request->candidate_count);
         i++) {
        uint32_t index = narrowing->names_any ? narrowing->order[i] : i;
        const struct tally *tally = &narrowing->tallies[index];
        struct orte_candidate candidate = request->candidates[index];
        if (tally->slots && (!candidate.slots || tally->slots < candidate.slots))
            candidate.slots = tally->slots;
        if (tally->stated && tally->slots < candidate.room) {
            candidate.room = tally->slots;
            candidate.limit = origin;
        }
        if (!tally->left_out)
            kept[count++] = candidate;
    }
    memcpy(request->candidates, kept, count * sizeof *kept);
    request->candidate_count = count;
    index_candidates(request);
}

static int narrow(struct orte_rmaps_request *request, const struct orte_hosts *hosts, bool strict)
{
    if (!hosts->count)
        return OPAL_OK;
    uint32_t count = request->candidate_count;
    struct narrowing narrowing = {.request = request,
                                  .strict = strict,
                                  .tallies = calloc(count, sizeof *narrowing.tallies),
                                  .order = calloc(count, sizeof *narrowing.order)};
    struct orte_candidate *kept = calloc(count, sizeof *kept);
    int status = narrowing.tallies && narrowing.order && kept ? OPAL_OK : opal_fail_memory();

    for (uint32_t i = 0; !status && i < hosts->count; i++)
        status = tally_host(&narrowing, &hosts->items[i]);
    if (!status)
        keep_mentioned(&narrowing, hosts->origin, kept);
    if (!status && !request->candidate_count)
        status = opal_fail(OPAL_ERR_BAD_INPUT, "no node is left to run on");
    free(narrowing.tallies);
    free(narrowing.order);
    free(kept);
    return status ? opal_fail(status, "%s: %s", hosts->origin, opal_error_text()) : OPAL_OK;
}

int orte_rmaps_count(const struct orte_rmaps_request *request,
                     const struct orte_candidate *candidate, enum orte_object kind, uint32_t *count)
{
    const struct orte_node *node = &request->allocation->nodes[candidate->node];
    struct orte_machine *machine = orte_node_machine(node);

    *count = 1;
    if (kind <= ORTE_OBJECT_NODE)
        return OPAL_OK;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    int status = cpus ? orte_rmaps_usable_cpus(request->policy, machine, cpus) : opal_fail_memory();
    if (!status && !(*count = orte_machine_count(machine, kind, cpus)))
        status = opal_fail(OPAL_ERR_BAD_INPUT, "it has no %s", orte_object_name(kind));
    hwloc_bitmap_free(cpus);
    return status ? opal_fail(status, "%s: %s", node->name, opal_error_text()) : OPAL_OK;
}

/* The ranks that a node runs well: its slots, unless the CPUs that the policy needs run out first.
 */
static int capacity(struct orte_rmaps_request *request, const struct orte_candidate *candidate,
                    uint32_t *ranks)
{
    const struct orte_policy *policy = request->policy;
    const struct orte_node *node = &request->allocation->nodes[candidate->node];
    uint32_t cpus;

    if ((*ranks = node->slots) && policy->cpus_per_rank <= 1 && !policy->cpu_list)
        return OPAL_OK;
    /* With nothing to choose and nothing to enforce, loading the topology would be wasted. */
    if (request->candidate_count == 1 && request->app->count && !node->used &&
        policy->oversubscription != ORTE_OVERSUBSCRIBE_NEVER) {
        *ranks = ORTE_MAX_RANKS;
        return OPAL_OK;
    }
    int status = orte_rmaps_count(request, candidate, orte_policy_cpu(policy), &cpus);
    cpus = OPAL_MAX(cpus / OPAL_MAX(policy->cpus_per_rank, 1), 1);
    *ranks = node->slots ? OPAL_MIN(node->slots, cpus) : cpus;
    return status;
}

static uint32_t less(uint32_t count, uint32_t taken)
{
    return count > taken ? count - taken : 0;
}

static void tighten(struct orte_candidate *candidate, uint32_t room, const char *limit,
                    bool at_max_slots)
{
    if (room <= candidate->room) {
        candidate->room = room;
        candidate->limit = limit;
        candidate->at_max_slots = at_max_slots;
    }
}

static int count_slots(struct orte_rmaps_request *request, struct orte_candidate *candidate)
{
    const struct orte_node *node = &request->allocation->nodes[candidate->node];
    enum orte_oversubscription mode = request->policy->oversubscription;
    uint32_t placed = request->placed[candidate->node], ranks;
    uint32_t taken = placed + used_by_others(request, candidate->node);
    uint32_t listed = candidate->slots ? candidate->slots : ORTE_MAX_RANKS;
    int status = capacity(request, candidate, &ranks);

    candidate->slots = OPAL_MIN(listed, less(ranks, placed));
    candidate->free = OPAL_MIN(listed, less(ranks, taken));
    if (mode == ORTE_OVERSUBSCRIBE_ALWAYS)
        candidate->room = ORTE_MAX_RANKS;
    if (mode == ORTE_OVERSUBSCRIBE_NEVER)
        tighten(candidate, candidate->free, "--nooversubscribe", false);
    if (mode != ORTE_OVERSUBSCRIBE_ALWAYS && node->limit)
        tighten(candidate, less(node->slots, taken), node->limit, false);
    if (node->max_slots && (mode == ORTE_OVERSUBSCRIBE_ALWAYS || node->max_slots <= node->slots))
        tighten(candidate, less(node->max_slots, taken), node->limit, true);
    candidate->free = OPAL_MIN(candidate->free, candidate->room);
    return status;
}

int orte_rmaps_choose_candidates(struct orte_rmaps_request *request)
{
    const struct orte_hosts no_local = {&(struct orte_host){.name = "^localhost"}, 1, "--nolocal"};
    const struct orte_allocation *allocation = request->allocation;

    request->candidate_count = allocation->listed_count;
    for (uint32_t i = 0; i < allocation->listed_count; i++)
        request->candidates[i] =
            (struct orte_candidate){.node = allocation->listed[i], .room = ORTE_MAX_RANKS};
    index_candidates(request);
    /* The allocation lacks the hostfile's nodes that --host does not pick. */
    int status = narrow(request, &request->app->hostfile, !request->app->hosts.count);
    if (!status)
        status = narrow(request, &request->app->hosts, true);
    if (!status && request->policy->no_local)
        status = narrow(request, &no_local, false);
    for (uint32_t i = 0; !status && i < request->candidate_count; i++)
        status = count_slots(request, &request->candidates[i]);
    return status;
}
