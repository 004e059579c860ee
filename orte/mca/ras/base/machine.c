/* SPDX-License-Identifier: BSD-3-Clause */
/* Machines. A description has a line for the allowed CPUs and then one for each kind of part, each
 * a run of CPU lists that end with a blank: "0-3 4-7 \n".
 */
#include "orte/mca/ras/machine.h"

#include "opal/util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct orte_machine *orte_machine_local(void)
{
    static struct orte_machine local;

    return &local;
}

static int depth_of(hwloc_topology_t topology, enum orte_object kind)
{
    static const hwloc_obj_type_t types[ORTE_OBJECT_COUNT] = {
        [ORTE_OBJECT_NODE] = HWLOC_OBJ_MACHINE,    [ORTE_OBJECT_PACKAGE] = HWLOC_OBJ_PACKAGE,
        [ORTE_OBJECT_NUMA] = HWLOC_OBJ_NUMANODE,   [ORTE_OBJECT_L3CACHE] = HWLOC_OBJ_L3CACHE,
        [ORTE_OBJECT_L2CACHE] = HWLOC_OBJ_L2CACHE, [ORTE_OBJECT_L1CACHE] = HWLOC_OBJ_L1CACHE,
        [ORTE_OBJECT_CORE] = HWLOC_OBJ_CORE,       [ORTE_OBJECT_HWTHREAD] = HWLOC_OBJ_PU,
    };

    /* Some virtual machines show neither cores nor packages. */
    if (kind == ORTE_OBJECT_CORE)
        return hwloc_get_type_or_below_depth(topology, types[kind]);
    if (kind == ORTE_OBJECT_PACKAGE)
        return hwloc_get_type_or_above_depth(topology, types[kind]);
    return hwloc_get_type_depth(topology, types[kind]);
}

static bool put_cpus(FILE *out, hwloc_const_bitmap_t cpus)
{
    char *list;

    if (hwloc_bitmap_list_asprintf(&list, cpus) < 0)
        return false;
    fprintf(out, "%s ", list);
    free(list);
    return true;
}

static bool put_parts(FILE *out, hwloc_topology_t topology, enum orte_object kind)
{
    hwloc_obj_t object = hwloc_get_obj_by_depth(topology, depth_of(topology, kind), 0);

    /* A second kind of memory near the same CPUs is no further NUMA domain. */
    for (hwloc_obj_t last = NULL; object; object = object->next_cousin) {
        if (hwloc_bitmap_iszero(object->cpuset) ||
            (last && hwloc_bitmap_intersects(object->cpuset, last->cpuset)))
            continue;
        if (!put_cpus(out, object->cpuset))
            return false;
        last = object;
    }
    return true;
}

int orte_machine_describe(hwloc_topology_t topology, hwloc_const_bitmap_t allowed,
                          char **description)
{
    size_t size;
    FILE *out = open_memstream(description, &size);

    if (!out)
        return opal_fail_memory();
    bool written = put_cpus(out, allowed);
    for (enum orte_object kind = ORTE_OBJECT_NODE; written && kind < ORTE_OBJECT_COUNT; kind++)
        written = fputc('\n', out) != EOF && put_parts(out, topology, kind);
    return opal_memstream_close(out, description, written ? OPAL_OK : opal_fail_memory());
}

static int discover(struct orte_machine *machine)
{
    if (machine->description)
        return OPAL_OK;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    int status = allowed ? opal_topo_allowed(allowed) : opal_fail_memory();
    if (!status && !(status = opal_topo_get(&machine->topology)))
        status = orte_machine_describe(machine->topology, allowed, &machine->description);
    hwloc_bitmap_free(allowed);
    return status;
}

int orte_machine_pack(struct orte_machine *machine, struct opal_dss *dss)
{
    int status = discover(machine);

    if (!status)
        opal_dss_string(dss, &machine->description);
    return status;
}

static int read_cpus(const char *list, hwloc_bitmap_t cpus)
{
    enum { CPU_LIMIT = 1 << 16 };
    struct orte_range range;

    do {
        if (!orte_ranges_next(&list, &range) || range.last >= CPU_LIMIT)
            return opal_fail(OPAL_ERR_BAD_MESSAGE, "a node's description has a bad list of CPUs");
        if (hwloc_bitmap_set_range(cpus, range.first, (int)range.last))
            return opal_fail_memory();
    } while (*list);
    return OPAL_OK;
}

static int read_parts(char *line, struct orte_part **result)
{
    size_t count = 0;

    if (!line)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "a node's description is cut short");
    for (const char *blank = line; (blank = strchr(blank, ' ')); blank++)
        count++;
    struct orte_part *parts = *result = calloc(count + 1, sizeof *parts);
    int status = parts ? OPAL_OK : opal_fail_memory();
    for (size_t i = 0; !status && i < count; i++)
        status = (parts[i].cpuset = hwloc_bitmap_alloc())
                     ? read_cpus(strsep(&line, " "), parts[i].cpuset)
                     : opal_fail_memory();
    return status;
}

static void unload(struct orte_machine *machine)
{
    for (size_t kind = 0; kind < ORTE_OBJECT_COUNT; kind++) {
        for (struct orte_part *part = machine->parts[kind]; part && part->cpuset; part++)
            hwloc_bitmap_free(part->cpuset);
        free(machine->parts[kind]);
    }
    hwloc_bitmap_free(machine->taken);
    *machine =
        (struct orte_machine){.description = machine->description, .topology = machine->topology};
}

int orte_machine_load(struct orte_machine *machine)
{
    int status = discover(machine);

    if (status || machine->allowed)
        return status;
    char *text = strdup(machine->description), *rest = text;
    status = text && (machine->taken = hwloc_bitmap_alloc()) ? OPAL_OK : opal_fail_memory();
    for (size_t kind = 0; !status && kind < ORTE_OBJECT_COUNT; kind++)
        status = read_parts(strsep(&rest, "\n"), &machine->parts[kind]);
    free(text);
    if (!status && (!(machine->allowed = machine->parts[0]->cpuset) ||
                    !machine->parts[ORTE_OBJECT_NODE]->cpuset ||
                    !orte_machine_count(machine, ORTE_OBJECT_CORE, machine->allowed)))
        status = opal_fail(OPAL_ERR_NO_RESOURCE, "none of a node's cores is allowed");
    if (status)
        unload(machine);
    return status;
}

struct orte_machine *orte_machine_create(char *description)
{
    struct orte_machine *machine = calloc(1, sizeof *machine);

    if (machine)
        machine->description = description;
    else
        free(description);
    return machine;
}

void orte_machine_destroy(struct orte_machine *machine)
{
    if (!machine)
        return;
    unload(machine);
    free(machine->description);
    free(machine);
}

const struct orte_part *orte_machine_next(const struct orte_machine *machine, enum orte_object kind,
                                          hwloc_const_bitmap_t within,
                                          const struct orte_part *previous)
{
    const struct orte_part *part = previous ? previous + 1 : machine->parts[kind];

    while (part->cpuset && !hwloc_bitmap_intersects(part->cpuset, within))
        part++;
    return part->cpuset ? part : NULL;
}

uint32_t orte_machine_count(const struct orte_machine *machine, enum orte_object kind,
                            hwloc_const_bitmap_t within)
{
    uint32_t count = 0;

    for (const struct orte_part *part = NULL;
         (part = orte_machine_next(machine, kind, within, part));)
        count++;
    return count;
}
