/* SPDX-License-Identifier: BSD-3-Clause */
/* What ranks ask of their daemon. The other side is in orte/mca/ess/base/client.c. */
#include "orte/cmdline/ranges.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/pmi/pmi.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a service returns if it has parked the request. */
enum { ANSWER_LATER = 1 };

bool orte_proc_is_to_be_held(const struct orte_proc *proc)
{
    const char *wanted = proc->job->spec->wait_for_debugger;
    bool named = wanted && (!strcmp(wanted, "all") || orte_ranges_contain(wanted, proc->name.vpid));
    return (named || proc->job->spec->debugged) && !proc->job->local.released;
}

static int join(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    struct orte_job *job = proc->job;
    struct orte_identity identity = {
        .job_size = job->map->size,
        .universe_size = job->universe_size,
        .app_number = proc->app,
        .node_count = job->map->nodes_used,
        .local_size = job->local.count,
        .local_rank = proc->local_rank,
        .node_rank = proc->node_rank,
        .held = orte_proc_is_to_be_held(proc),
        .traceable = orte_proc_is_to_be_held(proc) || job->spec->get_stack_traces,
        .host = (char *)orte_daemon_host(),
        .parent_port = job->parent_port,
    };
    memcpy(identity.key, job->key, sizeof identity.key);
    opal_dss_u32(reply, &proc->round);
    orte_identity_codec(reply, &identity);
    orte_map_codec(reply, &job->map);
    orte_proc_mark(proc, true);
    return OPAL_OK;
}

static int mark(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    bool in_mpi = true;
    opal_dss_bool(request, &in_mpi);
    orte_proc_mark(proc, in_mpi);
    return opal_dss_status(request);
}

static char *locality_of(const struct orte_proc *proc)
{
    const struct orte_bindings *bindings = proc ? proc->job->local.bindings : NULL;
    hwloc_bitmap_t cpus = bindings ? bindings->cpus[proc->local_rank] : NULL;
    return cpus ? opal_locality_string(bindings->machine->topology, cpus) : NULL;
}

static int locate(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    struct opal_name name = {0};
    bool with_locality = false;
    uint32_t node;
    opal_dss_name(request, &name);
    opal_dss_bool(request, &with_locality);
    int status = orte_daemon_of(name, &node);
    if (status)
        return status;
    char *locality = with_locality ? locality_of(orte_proc_find(name)) : NULL;
    opal_dss_u32(reply, &node);
    opal_dss_string(reply, &locality);
    free(locality);
    return OPAL_OK;
}

static int abort_job(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    struct orte_abort abort = {0};
    orte_abort_codec(request, &abort);
    int status = opal_dss_status(request);
    orte_children_reap(); /* a rank that has died is the likelier cause */
    if (!status)
        orte_proc_abort(proc, abort.job, abort.code, abort.reason);
    free(abort.reason);
    return status;
}

static void unpark(struct orte_proc *proc, int status)
{
    orte_rml_reply(&proc->parked, status, NULL);
    proc->parked.ticket = 0;
}

static void invite_debugger(const struct orte_proc *proc)
{
    const char *host = orte_daemon_host();
    char login[300] = "", line[1024];
    if (!orte_daemon_is_hnp())
        snprintf(login, sizeof login, "ssh -t %s ", host);
    snprintf(
        line, sizeof line,
        "rank %u on %s (pid %d) waits for a debugger: %sgdb -p %d (then: orte-ctl release %u)\n",
        proc->name.vpid, host, proc->claimant, login, proc->claimant, proc->name.job.local);
    orte_iof_output(proc->name, ORTE_IOF_STDDIAG, line);
}

bool orte_proc_hold(struct orte_proc *proc)
{
    if (proc->job->local.released || proc->state != ORTE_PROC_IN_MPI)
        return false;
    if (!proc->job->spec->debugged)
        invite_debugger(proc);
    proc->state = ORTE_PROC_HELD;
    return true;
}

static int hold(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    return orte_proc_hold(proc) ? ANSWER_LATER : OPAL_OK;
}

void orte_release_ranks(struct orte_job *job)
{
    job->local.released = true;
    orte_pmi_job_release(job);
    for (uint32_t i = 0; i < job->local.count; i++) {
        struct orte_proc *proc = &job->local.procs[i];
        if (proc->state == ORTE_PROC_HELD) {
            proc->state = ORTE_PROC_IN_MPI;
            unpark(proc, OPAL_OK);
        }
    }
}

static bool runs_here(struct opal_name name)
{
    return orte_proc_find(name);
}

/* Copies of other nodes' values go, so that whatever was committed before the fence is seen. */
static void on_fence_over(struct opal_dss *all, void *arg)
{
    struct orte_job *job = arg;
    if (!all)
        return;
    orte_modex_purge_unless((struct opal_name){job->id, OPAL_ID_WILDCARD}, runs_here);
    for (uint32_t i = 0; i < job->local.count; i++)
        unpark(&job->local.procs[i], OPAL_OK);
}

static int fence(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply)
{
    struct orte_job *job = proc->job;
    if (++job->local.fenced < job->local.count)
        return ANSWER_LATER;
    job->local.fenced = 0;
    int status = orte_grpcomm->fence(ORTE_TAG_FENCE, &(struct opal_name){job->id, OPAL_ID_WILDCARD},
                                     1, opal_dss_create(), on_fence_over, job);
    return status ? status : ANSWER_LATER;
}

static const struct service {
    uint32_t tag;
    int (*serve)(struct orte_proc *proc, struct opal_dss *request, struct opal_dss *reply);
} services[] = {
    {ORTE_TAG_JOIN, join},       {ORTE_TAG_MARK, mark},     {ORTE_TAG_LOCATE, locate},
    {ORTE_TAG_ABORT, abort_job}, {ORTE_TAG_DEBUGGER, hold}, {ORTE_TAG_FENCE, fence},
};

static void on_request(const struct orte_rml_sender *from, struct opal_dss *request, void *arg)
{
    const struct service *service = arg;
    struct orte_proc *proc = orte_proc_find(from->name);
    struct opal_dss *reply = opal_dss_create();
    int status = proc ? service->serve(proc, request, reply)
                      : opal_fail(OPAL_ERR_DENIED, "only this node's ranks may ask that");
    if (status == ANSWER_LATER) {
        proc->parked = *from;
        opal_dss_destroy(reply);
    } else {
        orte_rml_reply(from, status, reply);
    }
}

int orte_serve_ranks(void)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < OPAL_COUNT_OF(services) && !status; i++)
        status = orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, services[i].tag, true, on_request,
                                         (void *)&services[i]);
    return status;
}
