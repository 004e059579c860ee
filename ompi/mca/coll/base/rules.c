/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing an algorithm from the components' rules. */
#include "ompi/mca/coll/base/base.h"

#include <limits.h>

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
static int busy_after;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("coll_base_algorithm", &algorithms, "",
                      "Algorithms to use at every size, with commas between: NAME for all "
                      "collectives that have it, or COLLECTIVE:NAME. The same on all ranks"),
    OPAL_PARAM_INT(
        "coll_base_busy_after", &busy_after, "16", 0, INT_MAX,
        "How many blocking collectives a communicator does by messages before it takes a "
        "meeting place in shared memory. The same on all ranks"),
    {0},
};

OPAL_FRAMEWORK(ompi_coll_framework, .name = "coll", .version = OMPI_COLL_VERSION,
               .help = "Collective operations", .params = params);

/* Best first, and NULL where one is not open. */
static const struct ompi_coll_component *components[OMPI_COLL_MAX_COMPONENTS];
static int component_count;

/* The traits that no call has had yet, as far as they matter to which components are open. */
static unsigned unseen = OMPI_COLL_SEVERAL_NODES | OMPI_COLL_BUSY | OMPI_COLL_ONE_NODE;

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
        for (int kind = 0; components[i] && kind < OMPI_COLL_KINDS; kind++) {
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

static int force_all(void)
{
    int status = OPAL_OK;
    for (const char *word = algorithms; !status && *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ", ");
        status = length ? force(word, length) : OPAL_OK;
        word += length;
    }
    return status;
}

static int open_triggered(void)
{
    for (size_t position = 0;;) {
        const struct opal_component *next;
        int status = opal_mca_next(&ompi_coll_framework, &position, &next);
        if (status || !next || position > OMPI_COLL_MAX_COMPONENTS)
            return status;
        components[position - 1] = (const struct ompi_coll_component *)next;
        component_count = OPAL_MAX(component_count, (int)position);
    }
}

/* Opening a plugin takes longer than all the collectives of many a short job. */
static OPAL_COLD int open_for(unsigned traits)
{
    bool forcing = algorithms && *algorithms;
    unsigned news = forcing ? unseen : traits & unseen;
    int status = OPAL_OK;
    if (news & OMPI_COLL_SEVERAL_NODES)
        status = opal_mca_trigger(&ompi_coll_framework, "several_nodes");
    if (!status && news & OMPI_COLL_BUSY)
        status = opal_mca_trigger(&ompi_coll_framework, "busy");
    if (!status)
        status = open_triggered();
    if (!status && forcing)
        status = force_all();
    if (!status)
        unseen &= ~news;
    return status;
}

void ompi_coll_team_clear(struct ompi_coll_team *team)
{
    for (int i = 0; i < component_count; i++)
        if (team->kept[i])
            components[i]->release(team->kept[i]);
}

static unsigned traits_of(const struct ompi_coll_call *call)
{
    const struct ompi_coll_team *team = call->team;
    const struct ompi_reducer *reducer = &call->schedule->reducer;
    return (team->one_node ? OMPI_COLL_ONE_NODE : OMPI_COLL_SEVERAL_NODES) |
           team->busy * OMPI_COLL_BUSY | (team->size == 2) * OMPI_COLL_TWO_RANKS |
           (team->size <= OMPI_COLL_RANK_LIMIT) * OMPI_COLL_FEW_RANKS |
           ompi_coll_is_blocking(call) * OMPI_COLL_BLOCKING |
           !call->schedule->persistent * OMPI_COLL_NOT_PERSISTENT |
           !call->in_place * OMPI_COLL_NOT_IN_PLACE |
           (!reducer->op || reducer->op->commutative) * OMPI_COLL_COMMUTATIVE |
           (call->bytes <= sizeof(uint64_t)) * OMPI_COLL_ONE_WORD |
           (!reducer->op || reducer->unit <= OMPI_COLL_UNIT_LIMIT) * OMPI_COLL_SMALL_UNIT;
}

static bool is_within_limits(const struct ompi_coll_rule *rule, const struct ompi_coll_call *call)
{
    return call->team->size >= rule->min_ranks &&
           (!rule->max_ranks || call->team->size <= rule->max_ranks) &&
           (!rule->max_bytes || call->bytes <= rule->max_bytes);
}

/* A component that declines may serve the next call, so the choice does not last. */
static bool serves(int index, const struct ompi_coll_call *call, unsigned missing, bool *lasts)
{
    const struct ompi_coll_component *component = components[index];
    if (component->needs & missing)
        return false;
    bool willing = !component->serves || component->serves(call, &call->team->kept[index]);
    *lasts &= willing;
    return willing;
}

static struct ompi_coll_choice choose(const struct ompi_coll_call *call, unsigned traits)
{
    const struct ompi_coll_rule *rule = forced[call->kind].rule;
    unsigned missing = ~traits;
    bool lasts = true;
    int index = forced[call->kind].component;
    if (rule && !(rule->needs & missing) && serves(index, call, missing, &lasts))
        return (struct ompi_coll_choice){rule, call->bytes, traits, index};
    for (int i = 0; i < component_count; i++) {
        rule = components[i] ? components[i]->rules[call->kind] : NULL;
        if (!rule || !serves(i, call, missing, &lasts))
            continue;
        for (; rule->name; rule++)
            if (!(rule->needs & missing) && is_within_limits(rule, call))
                return (struct ompi_coll_choice){rule, call->bytes, lasts ? traits : 0, i};
    }
    return (struct ompi_coll_choice){0};
}

static OPAL_NOINLINE bool choose_anew(const struct ompi_coll_call *call, unsigned traits)
{
    int status = traits & unseen ? open_for(traits) : OPAL_OK;
    if (!status) {
        call->team->choices[call->kind] = choose(call, traits);
        if (call->team->choices[call->kind].rule)
            return true;
        status = opal_fail(MPI_ERR_UNSUPPORTED_OPERATION,
                           "no selected coll component can do this %s: allow coll/tuned",
                           kind_names[call->kind]);
    }
    ompi_coll_fail(call->schedule, status);
    return false;
}

static void note_use(const struct ompi_coll_call *call)
{
    if (ompi_coll_is_blocking(call))
        call->team->busy |= call->number >= (uint64_t)busy_after;
    else if (!call->schedule->persistent)
        call->team->nonblocking_end = call->number + 1;
}

static void plan_by_rule(const struct ompi_coll_call *call)
{
    note_use(call);
    const struct ompi_coll_choice *choice = &call->team->choices[call->kind];
    unsigned traits = traits_of(call);
    if ((choice->traits != traits || choice->bytes != call->bytes) && !choose_anew(call, traits))
        return;
    call->team->chosen = choice->component;
    opal_verbose(&ompi_coll_framework, 10, "%s of %d ranks on %s: %s:%s", kind_names[call->kind],
                 call->team->size, ompi_comm_label(call->team->comm),
                 components[choice->component]->base.name, choice->rule->name);
    choice->rule->plan(call);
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
