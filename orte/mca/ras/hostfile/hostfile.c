/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes that the user names. */
#include "orte/cmdline/fields.h"
#include "orte/mca/ras/ras.h"

#include <stdlib.h>
#include <string.h>

static const char *default_hostfile;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("orte_default_hostfile", &default_hostfile, "",
                      "A hostfile for jobs outside a scheduler that give none"),
    {0},
};

static int add_list(struct orte_hosts *hosts, const struct orte_hosts *list)
{
    int status = OPAL_OK;

    /* A refusal must not blame one list for what another says. */
    if (hosts->origin && list->origin && strcmp(hosts->origin, list->origin) != 0)
        status = orte_field_set(&hosts->origin, "the programs' lists of hosts");
    return status ? status : orte_hosts_add_all(hosts, list);
}

/* Programs that name the same hostfile share its slots. */
static bool hostfile_is_new(const struct orte_job_spec *spec, uint32_t app)
{
    const struct orte_hosts *own = &spec->apps[app].hostfile;

    while (app--)
        if (spec->apps[app].hostfile.count && !strcmp(spec->apps[app].hostfile.origin, own->origin))
            return false;
    return true;
}

static int list_hosts(const struct orte_job_spec *spec, struct orte_hosts *hosts)
{
    int status = OPAL_OK;

    for (uint32_t i = 0; !status && i < spec->app_count; i++)
        if (spec->apps[i].hostfile.count && hostfile_is_new(spec, i))
            status = add_list(hosts, &spec->apps[i].hostfile);
    if (!status && !hosts->count && default_hostfile && *default_hostfile &&
        strcmp(default_hostfile, "none") != 0)
        return orte_hosts_read(hosts, default_hostfile);
    for (uint32_t i = 0; !status && i < spec->app_count; i++)
        if (!spec->apps[i].hostfile.count)
            status = add_list(hosts, &spec->apps[i].hosts);
    if (hosts->count)
        return status;
    for (uint32_t i = 0; !status && i < spec->policy.seat_count; i++)
        status = orte_hosts_add(hosts, &(struct orte_host){.name = spec->policy.seats[i].host},
                                spec->policy.rankfile);
    return status;
}

const struct orte_ras_component mca_ras_hostfile_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RAS_VERSION,
             .name = "hostfile",
             .priority = 10,
             .help = "The nodes of --hostfile, --host or --rankfile",
             .params = params},
    .list_hosts = list_hosts,
};
