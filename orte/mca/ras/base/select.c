/* SPDX-License-Identifier: BSD-3-Clause */
/* Asking the components for nodes, and leaving out those that no program may use. */
#include "orte/mca/ras/ras.h"

#include <stdlib.h>

OPAL_FRAMEWORK(orte_ras_framework, .name = "ras", .version = ORTE_RAS_VERSION,
               .help = "Which nodes and slots a job may use");

static int ask_components(const struct orte_job_spec *spec, struct orte_hosts *hosts)
{
    const struct opal_component *component;
    size_t position = 0;
    int status;

    do {
        status = opal_mca_next(&orte_ras_framework, &position, &component);
        if (!status && component)
            status = ((const struct orte_ras_component *)component)->list_hosts(spec, hosts);
    } while (!status && component && !hosts->count);
    return status;
}

/* "+n2" and "+e" count the nodes of the whole allocation. */
static bool counts_nodes(const struct orte_job_spec *spec)
{
    bool found = false;

    for (uint32_t index = 0; index < spec->app_count; index++) {
        const struct orte_app_spec *app = &spec->apps[index];
        for (uint32_t i = 0; i < app->hosts.count; i++)
            found |= *app->hosts.items[i].name == '+';
        for (uint32_t i = 0; i < app->hostfile.count; i++)
            found |= *app->hostfile.items[i].name == '+';
    }
    for (uint32_t i = 0; i < spec->policy.seat_count; i++)
        found |= *spec->policy.seats[i].host == '+';
    return found;
}

/* Add 1 to the users of each node that a list names. One that only leaves nodes out names the rest.
 */
static void count_users(const struct orte_allocation *allocation, const struct orte_hosts *list,
                        int *users)
{
    bool names_any = false;
    uint32_t node;

    for (uint32_t i = 0; i < list->count; i++)
        names_any |= *list->items[i].name != '^';
    for (node = 0; !names_any && node < allocation->node_count; node++)
        users[node]++;
    for (uint32_t i = 0; i < list->count; i++) {
        const char *name = list->items[i].name;
        if ((*name != '^') == names_any &&
            orte_allocation_find(allocation, name + !names_any, &node))
            users[node] += names_any ? 1 : -1;
    }
}

/* Every node gets a daemon, so one that the job cannot use would only cost time, or be down. */
static int keep_usable(const struct orte_job_spec *spec, const struct orte_allocation *allocation,
                       const struct orte_hosts *hosts, struct orte_hosts *kept)
{
    int *users = calloc(allocation->node_count, sizeof *users);
    int status = users ? OPAL_OK : opal_fail_memory();
    uint32_t node;

    for (uint32_t i = 0; users && i < spec->app_count; i++) {
        const struct orte_app_spec *app = &spec->apps[i];
        count_users(allocation, app->hosts.count ? &app->hosts : &app->hostfile, users);
    }
    for (uint32_t i = 0; !status && i < hosts->count; i++)
        if (orte_allocation_find(allocation, hosts->items[i].name, &node) && users[node] > 0)
            status = orte_hosts_add(kept, &hosts->items[i], hosts->origin);
    free(users);
    return status;
}

int orte_ras_allocate(const struct orte_job_spec *spec, struct orte_allocation **allocation)
{
    struct orte_hosts hosts = {0}, kept = {0};

    *allocation = NULL;
    int status = ask_components(spec, &hosts);
    if (!status && !(status = orte_allocation_create(&hosts, allocation)) && !counts_nodes(spec))
        status = keep_usable(spec, *allocation, &hosts, &kept);
    if (status || (kept.count && kept.count < hosts.count)) {
        orte_allocation_destroy(*allocation);
        *allocation = NULL;
        if (!status)
            status = orte_allocation_create(&kept, allocation);
    }
    orte_hosts_clear(&hosts);
    orte_hosts_clear(&kept);
    return status;
}
