/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the rmaps base share. */
#pragma once

#include "orte/mca/rmaps/request.h"

#include <stdio.h>

/* Fill in a request's candidates and by_node, which have room for every node. */
OPAL_MUST_CHECK int orte_rmaps_choose_candidates(struct orte_rmaps_request *request);

/* Load a machine and find the CPUs that a policy may use there. */
OPAL_MUST_CHECK int orte_rmaps_usable_cpus(const struct orte_policy *policy,
                                           struct orte_machine *machine, hwloc_bitmap_t cpus);

/* Add the allowed CPUs at a range of the user's indexes, among those of the packages if given. */
OPAL_MUST_CHECK int orte_rmaps_add_cpus(const struct orte_policy *policy,
                                        const struct orte_machine *machine,
                                        const struct orte_range *packages, struct orte_range range,
                                        hwloc_bitmap_t cpus);

/* Make *cpus of a rank's "slot=" in the rankfile, if it has one. The caller frees it in any case.
 */
OPAL_MUST_CHECK int orte_rmaps_seat_cpus(const struct orte_policy *policy,
                                         struct orte_machine *machine, uint32_t rank,
                                         hwloc_bitmap_t *cpus);

/* orte_bindings_create(), without a report and without keeping the CPUs from later jobs. */
OPAL_MUST_CHECK int orte_rmaps_plan_bindings(const struct orte_policy *policy,
                                             const struct orte_map *map, uint32_t node,
                                             struct orte_machine *machine,
                                             struct orte_bindings **bindings);

/* Write the report of --report-bindings into bindings. */
OPAL_MUST_CHECK int orte_rmaps_report_bindings(struct orte_bindings *bindings);
