/* SPDX-License-Identifier: BSD-3-Clause */
/* Drawing allocations, maps and bindings. */
#include "opal/util/memory.h"
#include "orte/mca/rmaps/base/internal.h"
#include "orte/runtime/protocol.h"

#include <stdlib.h>

/* Packages are in brackets, with "/" between cores. Each hardware thread is "B" where the rank is
 * bound, "." where it is not, and "~" where the job may not run.
 */
static void draw_machine(FILE *out, const struct orte_machine *machine, hwloc_const_bitmap_t cpus)
{
    hwloc_const_bitmap_t all = machine->parts[ORTE_OBJECT_NODE]->cpuset;

    for (const struct orte_part *package = NULL;
         (package = orte_machine_next(machine, ORTE_OBJECT_PACKAGE, all, package));) {
        char separator = '[';
        for (const struct orte_part *core = NULL;
             (core = orte_machine_next(machine, ORTE_OBJECT_CORE, package->cpuset, core));) {
            fputc(separator, out);
            separator = '/';
            for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;)
                fputc(hwloc_bitmap_isset(cpus, cpu)               ? 'B'
                      : hwloc_bitmap_isset(machine->allowed, cpu) ? '.'
                                                                  : '~',
                      out);
        }
        fputc(']', out);
    }
}

static int draw_binding(FILE *out, const struct orte_bindings *bindings, uint32_t local_rank)
{
    hwloc_const_bitmap_t cpus = bindings->cpus[local_rank];
    char *list;

    if (!cpus) {
        fputs("not bound\n", out);
        return OPAL_OK;
    }
    if (hwloc_bitmap_list_asprintf(&list, cpus) < 0)
        return opal_fail_memory();
    fputs("bound to ", out);
    draw_machine(out, bindings->machine, cpus);
    fprintf(out, " cpus %s\n", list);
    free(list);
    return OPAL_OK;
}

int orte_rmaps_report_bindings(struct orte_bindings *bindings)
{
    size_t size;
    FILE *out = open_memstream(&bindings->report, &size);
    int status = OPAL_OK;

    if (!out)
        return opal_fail_memory();
    for (uint32_t i = 0; !status && i < bindings->count; i++) {
        fprintf(out, "[%s] rank %u ", orte_host_name(), bindings->ranks[i]);
        status = draw_binding(out, bindings, i);
    }
    return opal_memstream_close(out, &bindings->report, status);
}

static int draw_allocation(FILE *out, const struct orte_policy *policy,
                           const struct orte_allocation *allocation)
{
    for (uint32_t i = 0; i < allocation->listed_count; i++) {
        const struct orte_node *node = &allocation->nodes[allocation->listed[i]];
        uint32_t slots;
        int status = orte_node_slots(node, policy->hwthread_cpus, &slots);
        if (status)
            return status;
        fprintf(out, "%s slots=%u", node->name, slots);
        if (node->max_slots)
            fprintf(out, " max_slots=%u", node->max_slots);
        fprintf(out, " # %s%s\n", node->limit ? "from " : "not a limit",
                node->limit ? node->limit : "");
    }
    return OPAL_OK;
}

static int draw_node(FILE *out, const struct orte_job_spec *spec, const struct orte_node *node,
                     const struct orte_map *map, uint32_t index)
{
    struct orte_bindings *bindings;
    int status =
        orte_rmaps_plan_bindings(&spec->policy, map, index, orte_node_machine(node), &bindings);

    if (status)
        return status;
    fprintf(out, "%s: %u rank%s%s\n", node->name, bindings->count, bindings->count == 1 ? "" : "s",
            index && !node->machine ? " (drawn as if it were like this machine)" : "");
    for (uint32_t i = 0; !status && i < bindings->count; i++) {
        uint32_t rank = bindings->ranks[i];
        fprintf(out, "  rank %-*u %s ", snprintf(NULL, 0, "%u", map->size - 1), rank,
                spec->apps[orte_map_app_of(map, rank)].argv[0]);
        status = draw_binding(out, bindings, i);
    }
    orte_bindings_destroy(bindings);
    return status;
}

int orte_rmaps_draw(const struct orte_job_spec *spec, const struct orte_allocation *allocation,
                    const struct orte_map *map, char **text)
{
    bool show_map = spec->display_map || (spec->do_not_launch && !spec->display_allocation);
    size_t size;

    *text = NULL;
    if (!show_map && !spec->display_allocation)
        return OPAL_OK;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return opal_fail_memory();
    int status =
        spec->display_allocation ? draw_allocation(out, &spec->policy, allocation) : OPAL_OK;
    for (uint32_t i = 0; !status && show_map && i < allocation->listed_count; i++) {
        uint32_t node = allocation->listed[i];
        if (orte_map_node_size(map, node))
            status = draw_node(out, spec, &allocation->nodes[node], map, node);
    }
    return opal_memstream_close(out, text, status);
}
