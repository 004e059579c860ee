/* SPDX-License-Identifier: BSD-3-Clause */
/* Binding one job's ranks on one node.
 *
 * Each rank is given a domain (an object of the kind that the job is mapped by), then CPUs in that
 * domain, and is bound to the targets (objects of the kind that it binds to) that hold those CPUs.
 */
#include "orte/mca/rmaps/base/internal.h"

#include <stdlib.h>
#include <string.h>

/* A CPU's load counts this for each of our ranks, and 1 for other jobs, whom we only avoid. */
#define OWN_LOAD 2

enum { MOST_LOCAL_RANKS = 1 << 16 };

struct cpu {
    const struct orte_part *object, *target;
    uint32_t domain, target_index, group; /* groups are the objects that ranks are numbered by */
    uint32_t load;
};

struct place {
    hwloc_bitmap_t cpus;
    uint32_t order[2]; /* what the ranks are numbered by */
};

struct binder {
    const struct orte_policy *policy;
    struct orte_bindings *bindings;
    hwloc_bitmap_t usable;
    enum orte_object cpu_kind, domain_kind, target_kind, group_kind;
    bool in_turn;   /* ranks are numbered round the groups, not group after group */
    uint32_t width; /* CPUs for each rank */

    struct cpu *cpus;
    uint32_t cpu_count, domain_count;
    uint32_t *target_ranks, *group_ranks;
    struct place *places;
};

/* The object of a kind that holds a CPU, and its index. */
static const struct orte_part *holder(const struct binder *binder, enum orte_object kind,
                                      const struct orte_part *cpu, uint32_t *index)
{
    const struct orte_part *object = NULL;

    for (*index = 0;
         (object = orte_machine_next(binder->bindings->machine, kind, binder->usable, object));
         ++*index)
        if (hwloc_bitmap_intersects(object->cpuset, cpu->cpuset))
            return object;
    return NULL;
}

static int add_cpu(struct binder *binder, const struct orte_part *object)
{
    struct cpu *cpu = &binder->cpus[binder->cpu_count++];
    enum orte_object missing = ORTE_OBJECT_NONE;

    *cpu = (struct cpu){
        .object = object,
        .load = hwloc_bitmap_intersects(object->cpuset, binder->bindings->machine->taken)};
    if (!holder(binder, binder->group_kind, object, &cpu->group))
        missing = binder->group_kind;
    if (!holder(binder, binder->domain_kind, object, &cpu->domain))
        missing = binder->domain_kind;
    if (!(cpu->target = holder(binder, binder->target_kind, object, &cpu->target_index)))
        missing = binder->target_kind;
    binder->domain_count = OPAL_MAX(binder->domain_count, cpu->domain + 1);
    return missing ? opal_fail(OPAL_ERR_UNSUPPORTED, "it has no %s", orte_object_name(missing))
                   : OPAL_OK;
}

static int list_cpus(struct binder *binder)
{
    const struct orte_machine *machine = binder->bindings->machine;
    size_t most = orte_machine_count(machine, binder->cpu_kind, binder->usable) +
                  orte_machine_count(machine, binder->target_kind, binder->usable) +
                  orte_machine_count(machine, binder->group_kind, binder->usable) + 1;
    int status = OPAL_OK;

    if (!(binder->cpus = calloc(most, sizeof *binder->cpus)) ||
        !(binder->target_ranks = calloc(most, sizeof *binder->target_ranks)) ||
        !(binder->group_ranks = calloc(most, sizeof *binder->group_ranks)) ||
        !(binder->places = calloc(binder->bindings->count, sizeof *binder->places)))
        return opal_fail_memory();
    for (const struct orte_part *cpu = NULL;
         !status && (cpu = orte_machine_next(machine, binder->cpu_kind, binder->usable, cpu));)
        status = add_cpu(binder, cpu);
    if (!status && !binder->cpu_count)
        return opal_fail(OPAL_ERR_UNSUPPORTED, "it has no %s", orte_object_name(binder->cpu_kind));
    return status;
}

/* Give a CPU to the rank at a place. */
static int give(struct binder *binder, struct cpu *cpu, struct place *place)
{
    hwloc_bitmap_t taken = binder->bindings->taken;

    if (!place->cpus) {
        /* In turn, the first of each group come first; when filling, the first group does. */
        place->order[binder->in_turn] = cpu->group;
        place->order[!binder->in_turn] = binder->group_ranks[cpu->group]++;
    }
    binder->target_ranks[cpu->target_index]++;
    if ((!place->cpus && !(place->cpus = hwloc_bitmap_alloc())) ||
        hwloc_bitmap_or(place->cpus, place->cpus, cpu->target->cpuset) ||
        hwloc_bitmap_and(place->cpus, place->cpus, binder->usable) ||
        (!cpu->load && hwloc_bitmap_or(taken, taken, cpu->object->cpuset)))
        return opal_fail_memory();
    cpu->load += OWN_LOAD;
    return OPAL_OK;
}

static uint32_t count_below(const struct binder *binder, uint32_t domain, uint32_t load)
{
    uint32_t count = 0;

    for (const struct cpu *cpu = binder->cpus; cpu < binder->cpus + binder->cpu_count; cpu++)
        count += cpu->domain == domain && cpu->load < load;
    return count;
}

/* The next domain in turn that has idle CPUs, or else CPUs that only other jobs use. */
static uint32_t next_domain(const struct binder *binder, uint32_t turn)
{
    for (uint32_t load = 1; load <= OWN_LOAD; load++)
        for (uint32_t i = 0; i < binder->domain_count; i++)
            if (count_below(binder, (turn + i) % binder->domain_count, load) >= binder->width)
                return (turn + i) % binder->domain_count;
    return turn % binder->domain_count;
}

/* Single CPUs spread over the targets of a domain; a rank's several CPUs stay together. */
static struct cpu *least_loaded(const struct binder *binder, uint32_t domain)
{
    struct cpu *best = NULL;

    for (struct cpu *cpu = binder->cpus; cpu < binder->cpus + binder->cpu_count; cpu++) {
        if (cpu->domain != domain)
            continue;
        if (!best || cpu->load < best->load ||
            (cpu->load == best->load && binder->width == 1 &&
             binder->target_kind > binder->domain_kind &&
             binder->target_ranks[cpu->target_index] < binder->target_ranks[best->target_index]))
            best = cpu;
    }
    return best;
}

static int overloaded(const struct binder *binder, uint32_t domain)
{
    const char *cpu = orte_object_name(binder->cpu_kind);
    uint32_t ranks = binder->bindings->count;

    if (binder->domain_kind == ORTE_OBJECT_NODE ||
        (uint64_t)ranks * binder->width > binder->cpu_count)
        return opal_fail(OPAL_ERR_UNSUPPORTED,
                         "%u ranks with %u %s%s each do not fit on its %u; pass --bind-to none, or "
                         "--bind-to %s:overload-allowed",
                         ranks, binder->width, cpu, binder->width > 1 ? "s" : "", binder->cpu_count,
                         orte_object_name(binder->target_kind));
    return opal_fail(OPAL_ERR_UNSUPPORTED,
                     "%s %u has too few %ss for its ranks; pass --bind-to none, or --bind-to "
                     "%s:overload-allowed",
                     orte_object_name(binder->domain_kind), domain, cpu,
                     orte_object_name(binder->target_kind));
}

static int place_by_policy(struct binder *binder)
{
    const struct orte_policy *policy = binder->policy;
    bool pattern = policy->per_object && policy->ppr_object > ORTE_OBJECT_NODE;
    int status = OPAL_OK;

    for (uint32_t i = 0, turn = 0; !status && i < binder->bindings->count; i++) {
        uint32_t domain =
            pattern ? i / policy->per_object % binder->domain_count : next_domain(binder, turn);
        if (!policy->overload_allowed && count_below(binder, domain, OWN_LOAD) < binder->width)
            return overloaded(binder, domain);
        for (uint32_t k = 0; !status && k < OPAL_MIN(binder->width, binder->cpu_count); k++)
            status = give(binder, least_loaded(binder, domain), &binder->places[i]);
        turn = domain + 1;
    }
    return status;
}

/* Spread the ranks evenly over the idle CPUs, so that neighbouring ranks share a target. */
static int place_by_default(struct binder *binder)
{
    uint32_t ranks = binder->bindings->count, idle = count_below(binder, 0, 1), next = 0, seen = 0;
    int status = OPAL_OK;

    for (struct cpu *cpu = binder->cpus; !status && ranks <= idle && next < ranks; cpu++)
        if (!cpu->load && seen++ == next * idle / ranks)
            status = give(binder, cpu, &binder->places[next++]);
    return status;
}

static int by_order(const void *a, const void *b)
{
    const uint32_t *x = ((const struct place *)a)->order, *y = ((const struct place *)b)->order;

    return x[0] != y[0] ? (int)x[0] - (int)y[0] : (int)x[1] - (int)y[1];
}

/* first, if that is a part of a node. */
static enum orte_object either(enum orte_object first, enum orte_object second)
{
    return first > ORTE_OBJECT_NODE ? first : second;
}

static bool is_default(const struct orte_policy *policy)
{
    return !policy->bind_object && !policy->map_object && policy->ppr_object <= ORTE_OBJECT_NODE &&
           !policy->cpus_per_rank;
}

static void choose_kinds(struct binder *binder)
{
    const struct orte_policy *policy = binder->policy;
    enum orte_object mapped = either(policy->ppr_object, policy->map_object);
    enum orte_object cpu = orte_policy_cpu(policy);

    binder->width = OPAL_MAX(policy->cpus_per_rank, 1);
    binder->cpu_kind = OPAL_MAX(cpu, policy->bind_object);
    binder->target_kind = either(policy->bind_object, policy->cpus_per_rank ? cpu : mapped);
    /* A binding alone also sets the mapping, though hardware threads come from each core in turn.
     */
    binder->domain_kind =
        either(mapped, either(OPAL_MIN(policy->bind_object, cpu), ORTE_OBJECT_NODE));
    /* A rank of several CPUs fits in no core, so "core:PE=2" means consecutive ones. */
    if (binder->width > 1 && binder->domain_kind >= ORTE_OBJECT_CORE &&
        policy->ppr_object <= ORTE_OBJECT_NODE)
        binder->domain_kind = ORTE_OBJECT_NODE;
    if (is_default(policy)) {
        uint32_t cpus = orte_machine_count(binder->bindings->machine, cpu, binder->usable);
        binder->target_kind = binder->bindings->count == cpus ? cpu : ORTE_OBJECT_NUMA;
    }

    /* Numbering by objects smaller than the domains is the same as filling those. */
    bool by_object = policy->ranking >= ORTE_RANK_BY_OBJECT;
    binder->group_kind =
        by_object ? either(policy->rank_object, binder->domain_kind) : ORTE_OBJECT_NODE;
    binder->in_turn = policy->ranking != ORTE_RANK_BY_FILL &&
                      binder->group_kind <= either(binder->domain_kind, binder->cpu_kind);
}

static int bind_to_objects(struct binder *binder)
{
    struct orte_bindings *bindings = binder->bindings;

    choose_kinds(binder);
    int status = list_cpus(binder);
    if (!status)
        status = is_default(binder->policy) ? place_by_default(binder) : place_by_policy(binder);
    if (!binder->places)
        return status;
    qsort(binder->places, bindings->count, sizeof *binder->places, by_order);
    for (uint32_t i = 0; i < bindings->count; i++)
        bindings->cpus[i] = binder->places[i].cpus;
    return status;
}

static int bind_to_seats(struct binder *binder)
{
    struct orte_bindings *bindings = binder->bindings;
    int status = OPAL_OK;

    for (uint32_t i = 0; !status && i < bindings->count; i++)
        status = orte_rmaps_seat_cpus(binder->policy, bindings->machine, bindings->ranks[i],
                                      &bindings->cpus[i]);
    return status;
}

/* Each rank gets the next CPUs of the list, in the order written. */
static int bind_in_order(struct binder *binder)
{
    const struct orte_policy *policy = binder->policy;
    struct orte_bindings *bindings = binder->bindings;
    uint32_t width = OPAL_MAX(policy->cpus_per_rank, 1);
    bool wraps = policy->overload_allowed && width <= (uint32_t)hwloc_bitmap_weight(binder->usable);
    struct orte_range range = {1, 0};
    const char *list = policy->cpu_list;
    int status = OPAL_OK;

    for (uint64_t i = 0; !status && i < (uint64_t)bindings->count * width; i++, range.first++) {
        hwloc_bitmap_t *cpus = &bindings->cpus[i / width];
        if (range.first > range.last && !*list && wraps)
            list = policy->cpu_list;
        if (range.first > range.last && !orte_ranges_next(&list, &range))
            return opal_fail(OPAL_ERR_UNSUPPORTED, "the list of CPUs %s is too short for %u ranks",
                             policy->cpu_list, bindings->count);
        if (!*cpus && !(*cpus = hwloc_bitmap_alloc()))
            return opal_fail_memory();
        status = orte_rmaps_add_cpus(policy, bindings->machine, NULL,
                                     (struct orte_range){range.first, range.first}, *cpus);
    }
    return status;
}

/* Ranks without a binding of their own still keep to the job's list of CPUs. */
static int unbind(struct binder *binder)
{
    struct orte_bindings *bindings = binder->bindings;
    int status = OPAL_OK;

    hwloc_bitmap_zero(bindings->taken);
    for (uint32_t i = 0; i < bindings->count; i++) {
        hwloc_bitmap_free(bindings->cpus[i]);
        bindings->cpus[i] = NULL;
        if (binder->policy->cpu_list && !(bindings->cpus[i] = hwloc_bitmap_dup(binder->usable)))
            status = opal_fail_memory();
    }
    return status;
}

static int bind_ranks(struct binder *binder)
{
    const struct orte_policy *policy = binder->policy;
    bool demanded = policy->bind_object || policy->cpus_per_rank || policy->ordered;

    if (policy->bind_object == ORTE_OBJECT_NODE && !policy->cpu_list)
        return OPAL_OK;
    int status = orte_rmaps_usable_cpus(policy, binder->bindings->machine, binder->usable);
    if (status)
        return status;
    if (policy->bind_object == ORTE_OBJECT_NODE)
        return unbind(binder);
    if (policy->seats)
        return bind_to_seats(binder);
    status = policy->ordered && policy->cpu_list ? bind_in_order(binder) : bind_to_objects(binder);
    if (status == OPAL_ERR_UNSUPPORTED && (!demanded || policy->if_supported))
        return unbind(binder);
    return status || binder->bindings->cpus[0] ? status : unbind(binder);
}

int orte_rmaps_plan_bindings(const struct orte_policy *policy, const struct orte_map *map,
                             uint32_t node, struct orte_machine *machine,
                             struct orte_bindings **result)
{
    uint32_t count = orte_map_node_size(map, node);

    *result = NULL;
    if (count > MOST_LOCAL_RANKS)
        return opal_fail(OPAL_ERR_NO_RESOURCE,
                         "a job can have at most %d ranks on one node, not %u", MOST_LOCAL_RANKS,
                         count);
    struct orte_bindings *bindings = calloc(1, sizeof *bindings);
    struct binder binder = {.policy = policy, .bindings = bindings, .usable = hwloc_bitmap_alloc()};
    int status;

    if (bindings && binder.usable && (bindings->taken = hwloc_bitmap_alloc()) &&
        (bindings->ranks = calloc(count + 1, sizeof *bindings->ranks)) &&
        (bindings->cpus = calloc(count + 1, sizeof(hwloc_bitmap_t)))) {
        bindings->machine = machine;
        bindings->count = count;
        orte_map_node_ranks(map, node, bindings->ranks);
        status = count ? bind_ranks(&binder) : OPAL_OK;
    } else {
        status = opal_fail_memory();
    }
    hwloc_bitmap_free(binder.usable);
    free(binder.cpus);
    free(binder.target_ranks);
    free(binder.group_ranks);
    free(binder.places);
    if (status)
        orte_bindings_destroy(bindings);
    *result = status ? NULL : bindings;
    return status;
}

int orte_bindings_create(const struct orte_job_spec *spec, const struct orte_map *map,
                         uint32_t node, struct orte_machine *machine, struct orte_bindings **result)
{
    int status = orte_rmaps_plan_bindings(&spec->policy, map, node, machine, result);

    if (status)
        return status;
    if (((*result)->claimed = machine->taken) &&
        hwloc_bitmap_or(machine->taken, machine->taken, (*result)->taken))
        status = opal_fail_memory();
    if (!status && spec->report_bindings)
        status = orte_rmaps_report_bindings(*result);
    if (status) {
        orte_bindings_destroy(*result);
        *result = NULL;
    }
    return status;
}

void orte_bindings_destroy(struct orte_bindings *bindings)
{
    if (!bindings)
        return;
    if (bindings->claimed)
        hwloc_bitmap_andnot(bindings->machine->taken, bindings->machine->taken, bindings->taken);
    for (uint32_t i = 0; i < bindings->count; i++)
        hwloc_bitmap_free(bindings->cpus[i]);
    hwloc_bitmap_free(bindings->taken);
    free(bindings->cpus);
    free(bindings->ranks);
    free(bindings->report);
    free(bindings);
}
