/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's hardware and the part of it that its daemon may use. */
#pragma once

#include "opal/dss/dss.h"
#include "opal/topo/topo.h"
#include "orte/cmdline/policy.h"

/* The fields are valid after orte_machine_load(). */
struct orte_machine {
    hwloc_topology_t topology;
    hwloc_bitmap_t allowed;
    hwloc_bitmap_t taken; /* CPUs that running ranks have to themselves */
    char *description;    /* of another machine: its allowed CPUs, a newline and its XML */
};

/* This one, which lives as long as the process. Costs nothing until it is loaded. */
struct orte_machine *orte_machine_local(void);

/* Idempotent. */
OPAL_MUST_CHECK int orte_machine_load(struct orte_machine *machine);

/* The object of a kind after previous (or the first, for NULL) that has CPUs in within. */
hwloc_obj_t orte_machine_next(const struct orte_machine *machine, enum orte_object kind,
                              hwloc_const_bitmap_t within, hwloc_obj_t previous);

uint32_t orte_machine_count(const struct orte_machine *machine, enum orte_object kind,
                            hwloc_const_bitmap_t within);

/* For a daemon's first report to the HNP, which calls orte_allocation_learn(). */
OPAL_MUST_CHECK int orte_machine_pack(struct orte_machine *machine, struct opal_dss *dss);

/* Another node's machine. Consumes description. NULL without memory. */
struct orte_machine *orte_machine_create(char *description);
void orte_machine_destroy(struct orte_machine *machine);
