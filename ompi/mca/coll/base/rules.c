/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing an algorithm from the components' rules. */
#include "ompi/mca/coll/base/base.h"

static const char *const kind_names[OMPI_COLL_KINDS] = {
    [OMPI_COLL_BARRIER] = "barrier",
    [OMPI_COLL_BCAST] = "bcast",
    [OMPI_COLL_GATHER] = "gather",
    [OMPI_COLL_GATHERV] = "gatherv",
    [OMPI_COLL_SCATTER] = "scatter",
    [OMPI_COLL_SCATTERV] = "scatterv",
    [OMPI_COLL_ALLGATHER] = "allgather",
    [OMPI_COLL_ALLTOALL] = "alltoall",
    [OMPI_COLL_ALLTOALLV] = "alltoallv",
    [OMPI_COLL_REDUCE] = "reduce",
    [OMPI_COLL_ALLREDUCE] = "allreduce",
    [OMPI_COLL_REDUCE_SCATTER] = "reduce_scatter",
    [OMPI_COLL_SCAN] = "scan",
    [OMPI_COLL_EXSCAN] = "exscan",
    [OMPI_COLL_NEIGHBOR_ALLGATHER] = "neighbor_allgather",
    [OMPI_COLL_NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
};

static const char *algorithms;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("coll_base_algorithm", &algorithms, "",
                      "Algorithms to use at every size, with commas between: NAME for all "
                      "collectives that have it, or COLLECTIVE:NAME. The same on all ranks"),
    {0},
};

OPAL_FRAMEWORK(ompi_coll_framework, .name = "coll", .version = OMPI_COLL_VERSION,
               .help = "Collective operations", .params = params);

static const struct ompi_coll_component *components[OMPI_COLL_MAX_COMPONENTS];
static int component_count;
static bool loaded;

/* By the parameter. */
static struct {
    const struct ompi_coll_rule *rule;
    int component;
} forced[OMPI_COLL_KINDS];

int ompi_coll_open(void)
{
    return opal_mca_open(&ompi_coll_framework);
}

void ompi_coll_close(void)
{
    ompi_coll_schedule_close();
}

/* Whether the word, of that length, is "rule" or "kind:rule". */
static bool names_rule(const char *word, size_t length, const char *kind, const char *rule)
{
    size_t prefix = strlen(kind);
    if (length > prefix && !strncmp(word, kind, prefix) && word[prefix] == ':') {
        word += prefix + 1;
        length -= prefix + 1;
    }
    return length == strlen(rule) && !strncmp(word, rule, length);
}

static int force(const char *word, size_t length)
{
    bool found = false;
    for (int i = 0; i < component_count; i++) {
        for (int kind = 0; kind < OMPI_COLL_KINDS; kind++) {
            const struct ompi_coll_rule *rule = components[i]->rules[kind];
            for (; rule && rule->name; rule++) {
                if (!names_rule(word, length, kind_names[kind], rule->name))
                    continue;
                forced[kind].rule = rule;
                forced[kind].component = i;
                found = true;
            }
        }
    }
    if (!found)
        return opal_fail(
            OPAL_ERR_BAD_INPUT,
            "coll_base_algorithm has \"%.*s\", which no selected coll component offers",
            (int)length, word);
    return OPAL_OK;
}

static OPAL_COLD int load(void)
{
    size_t position = 0;
    for (component_count = 0; component_count < OMPI_COLL_MAX_COMPONENTS; component_count++) {
        const struct opal_component *next;
        int status = opal_mca_next(&ompi_coll_framework, &position, &next);
        if (status)
            return status;
        if (!next)
            break;
        components[component_count] = (const struct ompi_coll_component *)next;
    }
    for (const char *word = algorithms; word && *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ", ");
        int status = length ? force(word, length) : OPAL_OK;
        if (status)
            return status;
        word += length;
    }
    loaded = true;
    return OPAL_OK;
}

void ompi_coll_team_clear(struct ompi_coll_team *team)
{
    for (int i = 0; i < component_count; i++)
        if (team->kept[i])
            components[i]->release(team->kept[i]);
}

static unsigned traits_of(const struct ompi_coll_call *call)
{
    const struct ompi_reducer *reducer = &call->schedule->reducer;
    unsigned traits = call->team->one_node ? OMPI_COLL_ONE_NODE : 0;
    if (call->team->size <= OMPI_COLL_RANK_LIMIT)
        traits |= OMPI_COLL_FEW_RANKS;
    if (call->team->size == 2)
        traits |= OMPI_COLL_TWO_RANKS;
    if (call->bytes <= sizeof(uint64_t))
        traits |= OMPI_COLL_ONE_WORD;
    if (ompi_coll_is_blocking(call))
        traits |= OMPI_COLL_BLOCKING;
    if (!call->in_place)
        traits |= OMPI_COLL_NOT_IN_PLACE;
    if (!reducer->op || reducer->unit <= OMPI_COLL_UNIT_LIMIT)
        traits |= OMPI_COLL_SMALL_UNIT;
    return traits;
}

static bool is_within_limits(const struct ompi_coll_rule *rule, const struct ompi_coll_call *call)
{
    return (!rule->max_ranks || call->team->size <= rule->max_ranks) &&
           (!rule->max_bytes || call->bytes <= rule->max_bytes);
}

static bool serves(int index, const struct ompi_coll_call *call)
{
    const struct ompi_coll_component *component = components[index];
    if (component->serves && !component->serves(call, &call->team->kept[index]))
        return false;
    call->team->chosen = index;
    return true;
}

static const struct ompi_coll_rule *choose(const struct ompi_coll_call *call)
{
    unsigned missing = ~traits_of(call);
    const struct ompi_coll_rule *rule = forced[call->kind].rule;
    if (rule && !(rule->needs & missing) && serves(forced[call->kind].component, call))
        return rule;
    for (int i = 0; i < component_count; i++) {
        rule = components[i]->rules[call->kind];
        if (!rule || !serves(i, call))
            continue;
        for (; rule->name; rule++)
            if (!(rule->needs & missing) && is_within_limits(rule, call))
                return rule;
    }
    return NULL;
}

static void plan_by_rule(const struct ompi_coll_call *call)
{
    int status = loaded ? OPAL_OK : load();
    if (status) {
        ompi_coll_fail(call->schedule, status);
        return;
    }
    const struct ompi_coll_rule *rule = choose(call);
    if (!rule) {
        ompi_coll_fail(call->schedule,
                       opal_fail(MPI_ERR_UNSUPPORTED_OPERATION,
                                 "no selected coll component can do this %s: allow coll/tuned",
                                 kind_names[call->kind]));
        return;
    }
    opal_verbose(&ompi_coll_framework, 10, "%s of %d ranks on %s: %s:%s", kind_names[call->kind],
                 call->team->size, ompi_comm_label(call->team->comm),
                 components[call->team->chosen]->base.name, rule->name);
    rule->plan(call);
}

static void plan_empty(const struct ompi_coll_call *call)
{
    size_t size = ompi_cursor_left(&call->send.first);
    if (size)
        ompi_coll_fail_size(call->schedule, call->team->comm->rank, size, 0);
}

static void plan_alone(const struct ompi_coll_call *call)
{
    if (call->kind != OMPI_COLL_EXSCAN)
        ompi_coll_copy(call, ompi_coll_block(&call->recv, 0), ompi_coll_block(&call->send, 0));
}

void ompi_coll_plan(const struct ompi_coll_call *call)
{
    if (call->schedule->status)
        return;
    if (call->bytes == 0 && call->kind != OMPI_COLL_BARRIER)
        plan_empty(call);
    else if (ompi_comm_is_inter(call->team->comm))
        ompi_coll_plan_inter(call);
    else if (call->team->size == 1 && call->kind < OMPI_COLL_NEIGHBOR_ALLGATHER)
        plan_alone(call);
    else
        plan_by_rule(call);
    ompi_coll_wait(call);
}
