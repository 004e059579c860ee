/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's hardware and the part of it that its daemon may use. */
#include "orte/mca/ras/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct orte_machine *orte_machine_local(void)
{
    static struct orte_machine local;

    return &local;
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
    if (machine->topology)
        hwloc_topology_destroy(machine->topology);
    hwloc_bitmap_free(machine->allowed);
    hwloc_bitmap_free(machine->taken);
    free(machine->description);
    free(machine);
}

static int import(struct orte_machine *machine)
{
    char *newline = strchr(machine->description, '\n');

    if (!newline)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "a node's description has no topology");
    *newline = '\0';
    int bad = hwloc_bitmap_list_sscanf(machine->allowed, machine->description);
    *newline = '\n';
    if (bad)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "a node's description has no list of CPUs");
    return opal_topo_import(newline + 1, &machine->topology);
}

static int discover(struct orte_machine *machine)
{
    int status = opal_topo_allowed(machine->allowed);

    return status ? status : opal_topo_get(&machine->topology);
}

int orte_machine_load(struct orte_machine *machine)
{
    if (machine->topology)
        return OPAL_OK;
    if ((!machine->allowed && !(machine->allowed = hwloc_bitmap_alloc())) ||
        (!machine->taken && !(machine->taken = hwloc_bitmap_alloc())))
        return opal_fail_memory();
    return machine->description ? import(machine) : discover(machine);
}

int orte_machine_pack(struct orte_machine *machine, struct opal_dss *dss)
{
    char *cpus = NULL, *xml = NULL, *description;
    int status = orte_machine_load(machine);

    if (status || (status = opal_topo_export(machine->topology, &xml)))
        return status;
    if (hwloc_bitmap_list_asprintf(&cpus, machine->allowed) < 0 ||
        asprintf(&description, "%s\n%s", cpus, xml) < 0) {
        status = opal_fail_memory();
    } else {
        opal_dss_string(dss, &description);
        free(description);
    }
    free(cpus);
    free(xml);
    return status;
}

static int depth_of(const struct orte_machine *machine, enum orte_object kind)
{
    static const hwloc_obj_type_t types[ORTE_OBJECT_COUNT] = {
        [ORTE_OBJECT_NODE] = HWLOC_OBJ_MACHINE,    [ORTE_OBJECT_PACKAGE] = HWLOC_OBJ_PACKAGE,
        [ORTE_OBJECT_NUMA] = HWLOC_OBJ_NUMANODE,   [ORTE_OBJECT_L3CACHE] = HWLOC_OBJ_L3CACHE,
        [ORTE_OBJECT_L2CACHE] = HWLOC_OBJ_L2CACHE, [ORTE_OBJECT_L1CACHE] = HWLOC_OBJ_L1CACHE,
        [ORTE_OBJECT_CORE] = HWLOC_OBJ_CORE,       [ORTE_OBJECT_HWTHREAD] = HWLOC_OBJ_PU,
    };

    /* Some virtual machines show neither cores nor packages. */
    if (kind == ORTE_OBJECT_CORE)
        return hwloc_get_type_or_below_depth(machine->topology, types[kind]);
    if (kind == ORTE_OBJECT_PACKAGE)
        return hwloc_get_type_or_above_depth(machine->topology, types[kind]);
    return hwloc_get_type_depth(machine->topology, types[kind]);
}

hwloc_obj_t orte_machine_next(const struct orte_machine *machine, enum orte_object kind,
                              hwloc_const_bitmap_t within, hwloc_obj_t previous)
{
    hwloc_obj_t object =
        previous ? previous->next_cousin
                 : hwloc_get_obj_by_depth(machine->topology, depth_of(machine, kind), 0);

    /* A second kind of memory near the same CPUs is no further NUMA domain. */
    while (object && (!hwloc_bitmap_intersects(object->cpuset, within) ||
                      (previous && hwloc_bitmap_intersects(object->cpuset, previous->cpuset))))
        object = object->next_cousin;
    return object;
}

uint32_t orte_machine_count(const struct orte_machine *machine, enum orte_object kind,
                            hwloc_const_bitmap_t within)
{
    uint32_t count = 0;

    for (hwloc_obj_t object = NULL; (object = orte_machine_next(machine, kind, within, object));)
        count++;
    return count;
}
