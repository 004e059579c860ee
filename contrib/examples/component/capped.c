/* SPDX-License-Identifier: BSD-3-Clause */
/* ras/capped: a component built outside the tree. It gives jobs a few slots of this machine, as a
 * shared login node might. docs/components.md explains it.
 */
#include "orte/mca/ras/ras.h"

static int slots;

static const struct opal_param params[] = {
    OPAL_PARAM_INT("ras_capped_slots", &slots, "2", 1, 1024, "How many ranks a job may have"),
    {0},
};

static int list_hosts(const struct orte_job_spec *spec, struct orte_hosts *hosts)
{
    opal_verbose(&orte_ras_framework, 1, "capped offers %d slots", slots);
    struct orte_host here = {.name = "localhost", .slots = slots, .max_slots = slots};
    return orte_hosts_add(hosts, &here, "ras_capped_slots");
}

const struct orte_ras_component mca_ras_capped_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RAS_VERSION,
             .name = "capped",
             .priority = 90,
             .help = "A few slots of this machine",
             .params = params},
    .list_hosts = list_hosts,
};
