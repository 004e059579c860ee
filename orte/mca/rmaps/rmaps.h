/* SPDX-License-Identifier: BSD-3-Clause */
/* Placing ranks: the HNP maps them to nodes, and each daemon binds its own. Nothing here does I/O
 * or changes a process.
 */
#pragma once

#include "orte/mca/ras/ras.h"
#include "orte/mca/rmaps/map.h"

/* Map a job onto the free slots, once the daemons' machines have been learnt. Any binding that the
 * job demands is checked too, so that no rank starts unless all can.
 *
 * With may_wait, a job that would fit better once others have ended gives OPAL_OK and a NULL map:
 * try again after a release. Without it, slots that are no limit are oversubscribed at once.
 */
OPAL_MUST_CHECK int orte_rmaps_map(const struct orte_job_spec *spec,
                                   const struct orte_allocation *allocation, bool may_wait,
                                   struct orte_map **map);

/* Count a map's ranks against the slots, until they are released. */
void orte_rmaps_claim(struct orte_allocation *allocation, const struct orte_map *map);
void orte_rmaps_release(struct orte_allocation *allocation, const struct orte_map *map);

/* The CPUs of one job's ranks on one node. */
struct orte_bindings {
    struct orte_machine *machine;
    uint32_t count;
    uint32_t *ranks;      /* by local rank */
    hwloc_bitmap_t *cpus; /* by local rank: the kernel's CPU numbers, or NULL for an unbound rank */
    hwloc_bitmap_t taken; /* what later jobs on the machine avoid, until these are destroyed */
    bool claimed;
    char *report; /* with --report-bindings: lines for the job's stderr */
};

/* A daemon passes its vpid and orte_machine_local(). The machine is loaded only if need be. */
OPAL_MUST_CHECK int orte_bindings_create(const struct orte_job_spec *spec,
                                         const struct orte_map *map, uint32_t node,
                                         struct orte_machine *machine,
                                         struct orte_bindings **bindings);
void orte_bindings_destroy(struct orte_bindings *bindings);

/* What --display-allocation, --display-map and --do-not-launch ask the HNP to write on the job's
 * stdout, for the caller to free. NULL if nothing is asked for.
 */
OPAL_MUST_CHECK int orte_rmaps_draw(const struct orte_job_spec *spec,
                                    const struct orte_allocation *allocation,
                                    const struct orte_map *map, char **text);

#define ORTE_RMAPS_VERSION 1

struct orte_rmaps_request;

struct orte_rmaps_component {
    struct opal_component base;
    unsigned mappings; /* a bit for each orte_mapping that it does */
    /* Deal out one program's ranks; see request.h. */
    int (*map_app)(struct orte_rmaps_request *request);
};

extern struct opal_framework orte_rmaps_framework;
