/* SPDX-License-Identifier: BSD-3-Clause */
/* Running all the pmi components side by side. */
#include "orte/mca/pmi/pmi.h"

OPAL_FRAMEWORK(orte_pmi_framework, .name = "pmi", .version = ORTE_PMI_VERSION,
               .help = "Servers for programs built with other MPIs, and for PMIx clients");

static const struct orte_pmi_component *servers[8];
static size_t count;

int orte_pmi_start(void)
{
    const struct opal_component *component;
    size_t position = 0;
    int status = OPAL_OK;
    while (count < OPAL_COUNT_OF(servers) &&
           !(status = opal_mca_next(&orte_pmi_framework, &position, &component)) && component) {
        const struct orte_pmi_component *server = (const struct orte_pmi_component *)component;
        if (!server->start || !(status = server->start()))
            servers[count++] = server;
        else if (opal_mca_requested(&orte_pmi_framework, component->name))
            break;
        else
            opal_verbose(&orte_pmi_framework, 1, "%s: %s", component->name, opal_error_text());
    }
    return status;
}

void orte_pmi_stop(void)
{
    while (count)
        if (servers[--count]->stop)
            servers[count]->stop();
}

int orte_pmi_job_start(struct orte_job *job)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < count && !status; i++)
        if (servers[i]->job_start)
            status = servers[i]->job_start(job);
    return status;
}

int orte_pmi_prepare_rank(struct orte_proc *proc, struct orte_pmi_rank *rank)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < count && !status; i++)
        if (servers[i]->prepare_rank)
            status = servers[i]->prepare_rank(proc, rank);
    return status;
}

void orte_pmi_rank_exited(struct orte_proc *proc)
{
    for (size_t i = 0; i < count; i++)
        if (servers[i]->rank_exited)
            servers[i]->rank_exited(proc);
}

void orte_pmi_job_release(struct orte_job *job)
{
    for (size_t i = 0; i < count; i++)
        if (servers[i]->job_release)
            servers[i]->job_release(job);
}

void orte_pmi_job_end(struct orte_job *job)
{
    for (size_t i = 0; i < count; i++)
        if (servers[i]->job_end)
            servers[i]->job_end(job);
}
