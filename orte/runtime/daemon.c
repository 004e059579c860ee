/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/daemon.h"

#include "opal/event/loop.h"
#include "opal/util/memory.h"
#include "orte/hang/hang.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/plm/plm.h"
#include "orte/mca/pmi/pmi.h"
#include "orte/orted/orted.h"
#include "orte/runtime/settings.h"

#include <stdlib.h>

/* How long output may still take when a daemon closes with jobs unfinished. */
#define LAST_OUTPUT_SECONDS 1.0

struct orte_daemon orte_daemon;

static bool rml_open, iof_open;

int orte_daemon_of(struct opal_name proc, uint32_t *daemon)
{
    const struct orte_job *job = orte_job_find(proc.job);
    if (opal_jobid_equal(proc.job, orte_daemon.name.job) && proc.vpid < orte_daemon.tree.size)
        *daemon = proc.vpid;
    else if (job && job->map && proc.vpid < job->map->size)
        *daemon = orte_map_node_of(job->map, proc.vpid);
    else
        return opal_fail(OPAL_ERR_NOT_FOUND, "the launcher knows no process %s",
                         opal_name_print(proc).text);
    return OPAL_OK;
}

/* Tools are attached to the HNP. */
static struct opal_name route(struct opal_name target)
{
    uint32_t daemon = 0;
    if (target.job.family == orte_daemon.name.job.family && orte_daemon_of(target, &daemon))
        return OPAL_NAME_INVALID;
    uint32_t hop = orte_tree_next_hop(&orte_daemon.tree, daemon);
    return hop == orte_daemon.name.vpid ? OPAL_NAME_INVALID : orte_daemon_name(hop);
}

static int admit_local(struct opal_name peer, pid_t pid)
{
    if (peer.job.family != orte_daemon.name.job.family)
        return OPAL_OK;
    struct orte_proc *proc = orte_proc_find(peer);
    if (!proc)
        return opal_fail(OPAL_ERR_NOT_FOUND, "%s does not run here", opal_name_print(peer).text);
    int status = orte_proc_claim(proc, pid);
    if (!status)
        orte_rml_purge(peer);
    return status;
}

static void on_link_lost(struct opal_name peer, void *arg)
{
    struct orte_proc *proc = orte_proc_find(peer);
    if (proc)
        orte_proc_disconnect(proc);
    if (peer.job.family != orte_daemon.name.job.family) {
        orte_iof_peer_lost(peer);
        orte_rml_purge(peer);
    }
}

int orte_daemon_open(struct opal_name name)
{
    opal_memory_make_vital();
    orte_daemon.name = name;
    int status;
    if ((status = orte_settings_load()) || (status = orte_children_prepare()) ||
        (status = orte_rml_open(name)))
        return status;
    rml_open = true;
    return orte_children_open();
}

int orte_daemon_serve(void)
{
    static struct orte_rml_watcher watcher = {on_link_lost};
    orte_rml_watch(&watcher);
    orte_rml_set_router(route);
    int status;
    if ((status = orte_rml_listen("unix", admit_local)) ||
        (status = orte_grpcomm_select_for_daemon()) || (status = orte_grpcomm->start()) ||
        (status = orte_iof_init(orte_daemon_is_hnp() ? "hnp" : "orted", orte_daemon_name(0))))
        return status;
    iof_open = true;
    if (!(orte_daemon.contact = orte_rml_get_contact_info("unix")))
        return opal_fail_memory();
    if ((status = orte_serve_commands()) || (status = orte_serve_ranks()) ||
        (status = orte_serve_modex()) || (status = orte_hang_serve()))
        return status;
    return orte_pmi_start();
}

void orte_daemon_close(void)
{
    orte_signals_watch(NULL);
    while (orte_jobs)
        orte_job_destroy(orte_jobs);
    orte_plm_stop();
    orte_pmi_stop();
    if (iof_open)
        orte_iof_finalize(LAST_OUTPUT_SECONDS);
    if (orte_grpcomm)
        orte_grpcomm->stop();
    orte_children_close();
    if (rml_open)
        orte_rml_close();
    iof_open = rml_open = false;
    for (uint32_t i = 0; orte_daemon.stations && i < orte_daemon.tree.size; i++) {
        free(orte_daemon.stations[i].host);
        free(orte_daemon.stations[i].user);
    }
    free(orte_daemon.stations);
    free(orte_daemon.contact);
}

void orte_daemon_give_up(void)
{
    if (!orte_daemon.broken)
        opal_warn("%s", opal_error_text());
    orte_daemon.finished = orte_daemon.broken = true;
}
