/* SPDX-License-Identifier: BSD-3-Clause */
/* The machine as hwloc finds it. */
#include "opal/mca/hardware/hardware.h"
#include "opal/topo/topo.h"

static int find(const char *kind, struct opal_hardware_level *level)
{
    hwloc_obj_type_t type;
    if (hwloc_type_sscanf(kind, &type, NULL, 0) < 0)
        return OPAL_OK;
    level->name = hwloc_obj_type_string(type);

    hwloc_topology_t topology;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    int status = cpus ? opal_topo_get(&topology) : opal_fail_memory();
    if (!status)
        status = opal_topo_allowed(cpus);
    hwloc_obj_t part = NULL;
    while (!status && level->first_cpu < 0 &&
           (part = hwloc_get_next_obj_by_type(topology, type, part))) {
        level->present = true;
        if (part->cpuset && hwloc_bitmap_isincluded(cpus, part->cpuset))
            level->first_cpu = hwloc_bitmap_first(part->cpuset);
    }
    hwloc_bitmap_free(cpus);
    return status;
}

const struct opal_hardware_component mca_hardware_hwloc_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OPAL_HARDWARE_VERSION,
             .name = "hwloc",
             .priority = 50,
             .help = "Packages, NUMA domains, caches and cores, from hwloc"},
    .find = find,
};
