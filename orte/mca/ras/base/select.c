/* SPDX-License-Identifier: BSD-3-Clause */
/* Asking the components for nodes. */
#include "orte/mca/ras/ras.h"

OPAL_FRAMEWORK(orte_ras_framework, .name = "ras", .version = ORTE_RAS_VERSION,
               .help = "Which nodes and slots a job may use");

int orte_ras_allocate(const struct orte_job_spec *spec, struct orte_allocation **allocation)
{
    const struct opal_component *component;
    struct orte_hosts hosts = {0};
    size_t position = 0;
    int status;

    *allocation = NULL;
    do {
        status = opal_mca_next(&orte_ras_framework, &position, &component);
        if (!status && component)
            status = ((const struct orte_ras_component *)component)->list_hosts(spec, &hosts);
    } while (!status && component && !hosts.count);
    if (!status)
        status = orte_allocation_create(&hosts, allocation);
    orte_hosts_clear(&hosts);
    return status;
}
