/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes of a PBS or Torque job, whose node file has a line for each slot. */
#include "opal/util/text.h"
#include "orte/mca/ras/ras.h"

#include <stdlib.h>

static int add_slot(char *line, void *hosts)
{
    int status = orte_host_check_name(line);

    return status ? status
                  : orte_hosts_add(hosts, &(struct orte_host){.name = line, .slots = 1},
                                   "the PBS allocation");
}

static int list_hosts(const struct orte_job_spec *spec, struct orte_hosts *hosts)
{
    const char *path = getenv("PBS_NODEFILE");

    if (!path)
        return OPAL_OK;
    int status = opal_read_lines(path, add_slot, hosts);
    if (status)
        return opal_fail(status, "PBS_NODEFILE: %s", opal_error_text());
    if (!hosts->count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "PBS_NODEFILE: %s lists no hosts", path);
    return OPAL_OK;
}

const struct orte_ras_component mca_ras_pbs_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RAS_VERSION,
             .name = "pbs",
             .priority = 40,
             .help = "The nodes of a PBS or Torque job",
             .triggers = "PBS_NODEFILE"},
    .list_hosts = list_hosts,
};
