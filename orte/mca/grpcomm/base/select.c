/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the grpcomm component. */
#include "orte/mca/grpcomm/grpcomm.h"

OPAL_FRAMEWORK(orte_grpcomm_framework, .name = "grpcomm", .version = ORTE_GRPCOMM_VERSION,
               .help = "Broadcast, allgather and barrier, and the exchange of addresses");

const struct orte_grpcomm_daemon_ops *orte_grpcomm;

int orte_grpcomm_select_for_daemon(void)
{
    const struct opal_component *component;
    size_t position = 0;
    int status;
    while (!(status = opal_mca_next(&orte_grpcomm_framework, &position, &component)) && component)
        if ((orte_grpcomm = ((const struct orte_grpcomm_component *)component)->daemon))
            return OPAL_OK;
    return status ? status : opal_fail(OPAL_ERR_NOT_FOUND, "no grpcomm component serves daemons");
}

int orte_grpcomm_select_for_rank(void)
{
    const struct opal_component *component;
    int status = opal_mca_find(&orte_grpcomm_framework, "client", &component);
    if (!status)
        orte_modex_use(((const struct orte_grpcomm_component *)component)->rank);
    return status;
}
