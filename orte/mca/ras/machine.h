/* SPDX-License-Identifier: BSD-3-Clause */
/* What placement needs to know of a node's hardware, and the part of it that the daemon may use.
 * Host names and memory sizes are left out, so the nodes of a cluster have few different machines.
 */
#pragma once

#include "opal/dss/dss.h"
#include "opal/topo/topo.h"
#include "orte/cmdline/policy.h"

/* A package, cache, core or the like. */
struct orte_part {
    hwloc_bitmap_t cpuset;
};

/* The fields are valid after orte_machine_load(). */
struct orte_machine {
    /* In hwloc's logical order, up to one without a cpuset. The node's first is all of it. */
    struct orte_part *parts[ORTE_OBJECT_COUNT];
    hwloc_bitmap_t allowed;
    hwloc_bitmap_t taken; /* CPUs that running ranks have to themselves */
    char *description;
    hwloc_topology_t topology; /* of the local one alone */
};

/* This one, which lives as long as the process. Costs nothing until it is loaded. */
struct orte_machine *orte_machine_local(void);

/* A machine as text, for the caller to free. */
OPAL_MUST_CHECK int orte_machine_describe(hwloc_topology_t topology, hwloc_const_bitmap_t allowed,
                                          char **description);

/* Another node's machine. Consumes description. NULL without memory. */
struct orte_machine *orte_machine_create(char *description);
void orte_machine_destroy(struct orte_machine *machine);

/* Idempotent. */
OPAL_MUST_CHECK int orte_machine_load(struct orte_machine *machine);

/* For a daemon's first report to the HNP, which calls orte_allocation_learn(). */
OPAL_MUST_CHECK int orte_machine_pack(struct orte_machine *machine, struct opal_dss *dss);

/* The part of a kind after previous (or the first, for NULL) that has CPUs in within. */
const struct orte_part *orte_machine_next(const struct orte_machine *machine, enum orte_object kind,
                                          hwloc_const_bitmap_t within,
                                          const struct orte_part *previous);
uint32_t orte_machine_count(const struct orte_machine *machine, enum orte_object kind,
                            hwloc_const_bitmap_t within);
