/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/topo/topo.h"

#include "opal/mca/base/param.h"
#include "opal/util/memory.h"
#include "opal/util/strv.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if HWLOC_API_VERSION >= 0x20800
#define SKIP_EXTRAS                                                       \
    (HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | \
     HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS)
#else
#define SKIP_EXTRAS 0
#endif

static const char *synthetic;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("topo_synthetic", &synthetic, "",
                      "An invented machine to use in place of this one, in hwloc's notation, such "
                      "as \"pack:2 core:4 pu:2\""),
    {0},
};

OPAL_PARAM_GROUP("topo", params)

/* hwloc loads its plugins, which take milliseconds and only find devices, when its first topology
 * is made, and only a variable stops it. setenv() could pull the environment from under another
 * thread, so a longer copy stands in for a moment. Both the copy and that first topology stay.
 */
static void start_hwloc_without_plugins(void)
{
    static char **stand_in;
    static hwloc_topology_t first;
    char **original = environ;
    if (opal_strv_add_all(&stand_in, original) ||
        opal_strv_add(&stand_in, "HWLOC_PLUGINS_PATH=/dev/null"))
        return;
    environ = stand_in;
    hwloc_topology_init(&first);
    environ = original;
}

static int create(hwloc_topology_t *topology)
{
    enum { DISCOVERY_BYTES = 8 << 20 }; /* hwloc does not survive running out of memory */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int status = opal_memory_check(DISCOVERY_BYTES);
    if (status)
        return status;
    pthread_once(&once, start_hwloc_without_plugins);
    return hwloc_topology_init(topology) < 0 ? opal_fail_memory() : OPAL_OK;
}

static int load_machine(hwloc_topology_t *result)
{
    hwloc_topology_t topology;
    int status = opal_param_register(params);
    if (status || (status = create(&topology)))
        return status;

    /* The x86 component visits every CPU to learn what Linux has already told. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, SKIP_EXTRAS);
    if (*synthetic && hwloc_topology_set_synthetic(topology, synthetic) < 0)
        status = opal_fail(OPAL_ERR_BAD_INPUT,
                           "topo_synthetic: '%s' is not a machine, such as \"pack:2 core:4 pu:2\"",
                           synthetic);
    else if (hwloc_topology_load(topology) < 0)
        status = opal_fail_errno("cannot discover this machine's topology");

    if (status)
        hwloc_topology_destroy(topology);
    else
        *result = topology;
    return status;
}

int opal_topo_get(hwloc_topology_t *topology)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static hwloc_topology_t machine;
    pthread_mutex_lock(&lock);
    int status = machine ? OPAL_OK : load_machine(&machine);
    *topology = machine;
    pthread_mutex_unlock(&lock);
    return status;
}

static int all_cpus(hwloc_bitmap_t cpus)
{
    hwloc_topology_t topology;
    int status = opal_topo_get(&topology);
    if (!status && hwloc_bitmap_copy(cpus, hwloc_topology_get_allowed_cpuset(topology)) < 0)
        status = opal_fail_memory();
    return status;
}

/* The kernel keeps the mask within the cpuset, so this needs no discovery. */
static int inherited_cpus(hwloc_bitmap_t cpus)
{
    enum { KERNEL_CPU_LIMIT = 8192 };
    unsigned long mask[KERNEL_CPU_LIMIT / (8 * sizeof(unsigned long))];
    if (sched_getaffinity(getpid(), sizeof mask, (cpu_set_t *)mask) < 0)
        return opal_fail_errno("cannot read the CPU mask");
    return hwloc_bitmap_from_ulongs(cpus, OPAL_COUNT_OF(mask), mask) < 0 ? opal_fail_memory()
                                                                         : OPAL_OK;
}

int opal_topo_allowed(hwloc_bitmap_t cpus)
{
    int status = opal_param_register(params);
    if (status)
        return status;
    return *synthetic ? all_cpus(cpus) : inherited_cpus(cpus);
}
