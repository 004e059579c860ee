/* SPDX-License-Identifier: BSD-3-Clause */
/* The daemons' collectives, over the RML. A fence is a gather whose result the HNP broadcasts. */
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/job.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct fence {
    struct orte_gathering id;
    orte_fence_fn *over;
    void *arg;
    struct fence *prev, *next;
    struct opal_name members[];
};

static struct orte_collectives *collectives;
static struct fence *fences;

static void send_to(void *arg, uint32_t daemon, uint32_t tag, struct opal_dss *buffer)
{
    if (orte_rml_send(orte_daemon_name(daemon), tag, buffer) == OPAL_ERR_NO_MEMORY)
        orte_daemon_give_up();
}

static void deliver(void *arg, uint32_t tag, struct opal_dss *buffer)
{
    orte_rml_deliver(&(struct orte_rml_sender){orte_daemon_name(0)}, tag, buffer);
}

static int locate(void *arg, struct opal_name member, hwloc_bitmap_t daemons)
{
    uint32_t daemon;
    if (member.vpid != OPAL_ID_WILDCARD) {
        int status = orte_daemon_of(member, &daemon);
        return status || !hwloc_bitmap_set(daemons, daemon) ? status : opal_fail_memory();
    }
    if (member.job.local == 0)
        return hwloc_bitmap_set_range(daemons, 0, (int)orte_daemon.tree.size - 1)
                   ? opal_fail_memory()
                   : OPAL_OK;
    const struct orte_job *job = orte_job_find(member.job);
    if (!job || !job->map)
        return opal_fail(OPAL_ERR_NOT_FOUND, "job %u is not running", member.job.local);
    for (daemon = 0; daemon < job->map->node_limit; daemon++)
        if (orte_map_node_size(job->map, daemon) && hwloc_bitmap_set(daemons, daemon))
            return opal_fail_memory();
    return OPAL_OK;
}

static void xcast(uint32_t tag, struct opal_dss *message)
{
    orte_collectives_xcast(collectives, tag, message);
}

static void gather(const struct orte_gathering *gathering, struct opal_dss *payload)
{
    orte_collectives_gather(collectives, gathering, payload);
}

static void on_xcast(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    if (orte_collectives_receive(collectives, from->name.vpid, ORTE_TAG_XCAST, buffer))
        orte_daemon_give_up();
}

static void on_gather(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    if (orte_collectives_receive(collectives, from->name.vpid, ORTE_TAG_GATHER, buffer))
        orte_daemon_give_up();
}

/* Whether the members are all on this node, so that no other daemon need hear of the fence. */
static int check_local(const struct orte_gathering *id, bool *local)
{
    hwloc_bitmap_t daemons = hwloc_bitmap_alloc();
    int status = daemons ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = 0; i < id->count && !status; i++)
        status = locate(NULL, id->members[i], daemons);
    *local = !status && hwloc_bitmap_weight(daemons) == 1;
    hwloc_bitmap_free(daemons);
    return status;
}

static int start_fence(uint32_t channel, const struct opal_name *members, uint32_t count,
                       struct opal_dss *payload, orte_fence_fn *over, void *arg)
{
    struct orte_gathering id = {ORTE_TAG_FENCE_FULL, channel, count, (struct opal_name *)members};
    struct fence *fence = NULL;
    bool local;
    int status = check_local(&id, &local);
    if (status || !(fence = malloc(sizeof *fence + count * sizeof *members))) {
        opal_dss_destroy(payload);
        return status ? status : opal_fail_memory();
    }
    *fence = (struct fence){id, over, arg};
    fence->id.members = memcpy(fence->members, members, count * sizeof *members);
    DL_APPEND(fences, fence);
    if (local) {
        struct opal_dss *result = opal_dss_create();
        orte_gathering_codec(result, &id);
        opal_dss_copy_payload(result, payload);
        opal_dss_destroy(payload);
        send_to(NULL, orte_daemon.tree.self, ORTE_TAG_FENCE_OVER, result);
    } else {
        gather(&id, payload);
    }
    return OPAL_OK;
}

static void end_fence(struct fence *fence, struct opal_dss *all)
{
    DL_DELETE(fences, fence);
    fence->over(all, fence->arg);
    free(fence);
}

static void on_fence_full(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    struct opal_dss *copy = opal_dss_create();
    opal_dss_copy_payload(copy, result);
    xcast(ORTE_TAG_FENCE_OVER, copy);
}

static void on_fence_over(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    struct orte_gathering id = {0};
    struct fence *fence;
    orte_gathering_codec(result, &id);
    DL_FOREACH(fences, fence)
        if (orte_gathering_equal(&fence->id, &id))
            break;
    free(id.members);
    if (fence)
        end_fence(fence, result);
}

static void exclude(uint32_t daemon)
{
    orte_collectives_exclude(collectives, daemon);
}

static void forget(struct opal_jobid job)
{
    struct fence *fence, *next;
    orte_collectives_forget(collectives, job);
    DL_FOREACH_SAFE(fences, fence, next)
        if (orte_gathering_involves(&fence->id, job))
            end_fence(fence, NULL);
}

static int start(void)
{
    static const struct orte_collectives_ops ops = {send_to, deliver, locate};
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_XCAST, on_xcast},
        {ORTE_TAG_GATHER, on_gather},
        {ORTE_TAG_FENCE_FULL, on_fence_full},
        {ORTE_TAG_FENCE_OVER, on_fence_over},
        {0},
    };
    collectives = orte_collectives_create(orte_daemon.tree, &ops, NULL);
    return collectives ? orte_rml_serve(handlers, NULL) : opal_fail_memory();
}

static void stop(void)
{
    while (fences)
        end_fence(fences, NULL);
    orte_collectives_destroy(collectives);
    collectives = NULL;
}

const struct orte_grpcomm_component mca_grpcomm_tree_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_GRPCOMM_VERSION,
             .name = "tree",
             .priority = 50,
             .help = "Collectives along the tree of daemons"},
    .daemon = &(const struct orte_grpcomm_daemon_ops){start, stop, xcast, gather, start_fence,
                                                      exclude, forget},
};
