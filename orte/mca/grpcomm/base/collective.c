/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/grpcomm/collective.h"

#include "orte/mca/rml/tags.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct gather {
    struct orte_gathering id;
    hwloc_bitmap_t daemons;           /* all that take part */
    hwloc_bitmap_t expected, arrived; /* of this daemon and its children */
    struct opal_dss *result;
    struct gather *prev, *next;
};

struct orte_collectives {
    struct orte_tree tree;
    const struct orte_collectives_ops *ops;
    void *arg;
    hwloc_bitmap_t excluded;
    struct gather *gathers;
};

void orte_gathering_codec(struct opal_dss *dss, struct orte_gathering *gathering)
{
    opal_dss_u32(dss, &gathering->tag);
    opal_dss_u32(dss, &gathering->serial);
    gathering->members =
        opal_dss_array(dss, gathering->members, &gathering->count, sizeof *gathering->members);
    for (uint32_t i = 0; i < gathering->count; i++)
        opal_dss_name(dss, &gathering->members[i]);
}

bool orte_gathering_equal(const struct orte_gathering *a, const struct orte_gathering *b)
{
    return a->tag == b->tag && a->serial == b->serial && a->count == b->count &&
           (!a->count || !memcmp(a->members, b->members, a->count * sizeof *a->members));
}

bool orte_gathering_involves(const struct orte_gathering *gathering, struct opal_jobid job)
{
    for (uint32_t i = 0; i < gathering->count; i++)
        if (opal_jobid_equal(gathering->members[i].job, job))
            return true;
    return false;
}

static void gather_destroy(struct orte_collectives *c, struct gather *gather)
{
    DL_DELETE(c->gathers, gather);
    free(gather->id.members);
    hwloc_bitmap_free(gather->daemons);
    hwloc_bitmap_free(gather->expected);
    hwloc_bitmap_free(gather->arrived);
    opal_dss_destroy(gather->result);
    free(gather);
}

struct orte_collectives *orte_collectives_create(struct orte_tree tree,
                                                 const struct orte_collectives_ops *ops, void *arg)
{
    struct orte_collectives *c = malloc(sizeof *c);
    if (!c)
        return NULL;
    *c = (struct orte_collectives){tree, ops, arg, hwloc_bitmap_alloc()};
    if (c->excluded)
        return c;
    free(c);
    return NULL;
}

void orte_collectives_destroy(struct orte_collectives *c)
{
    if (!c)
        return;
    while (c->gathers)
        gather_destroy(c, c->gathers);
    hwloc_bitmap_free(c->excluded);
    free(c);
}

static struct opal_dss *copy_of(const struct opal_dss *buffer)
{
    struct opal_dss *copy = opal_dss_create();
    opal_dss_copy_payload(copy, buffer);
    return copy;
}

void orte_collectives_xcast(struct orte_collectives *c, uint32_t tag, struct opal_dss *message)
{
    struct opal_dss *buffer = opal_dss_create();
    opal_dss_u32(buffer, &tag);
    opal_dss_copy_payload(buffer, message);
    opal_dss_destroy(message);
    c->ops->send(c->arg, c->tree.self, ORTE_TAG_XCAST, buffer);
}

static int relay(struct orte_collectives *c, struct opal_dss *buffer)
{
    uint32_t count, tag = 0;
    uint32_t first = orte_tree_children(&c->tree, &count);
    for (uint32_t child = first; child < first + count; child++)
        if (!hwloc_bitmap_isset(c->excluded, child))
            c->ops->send(c->arg, child, ORTE_TAG_XCAST, copy_of(buffer));

    struct opal_dss *message = copy_of(buffer);
    opal_dss_rewind(message);
    opal_dss_u32(message, &tag);
    int status = opal_dss_status(message);
    if (status)
        opal_dss_destroy(message);
    else
        c->ops->deliver(c->arg, tag, message);
    return status;
}

void orte_collectives_gather(struct orte_collectives *c, const struct orte_gathering *gathering,
                             struct opal_dss *payload)
{
    struct opal_dss *buffer = opal_dss_create();
    struct orte_gathering id = *gathering;
    orte_gathering_codec(buffer, &id);
    opal_dss_copy_payload(buffer, payload);
    opal_dss_destroy(payload);
    c->ops->send(c->arg, c->tree.self, ORTE_TAG_GATHER, buffer);
}

static void find_expected(const struct orte_collectives *c, struct gather *gather)
{
    unsigned daemon;
    hwloc_bitmap_zero(gather->expected);
    hwloc_bitmap_foreach_begin(daemon, gather->daemons)
    {
        uint32_t hop = orte_tree_next_hop(&c->tree, daemon);
        if (hop >= c->tree.self && !hwloc_bitmap_isset(c->excluded, daemon))
            hwloc_bitmap_set(gather->expected, hop);
    }
    hwloc_bitmap_foreach_end();
}

/* Takes over id's members. */
static int find_gather(struct orte_collectives *c, struct orte_gathering id, struct gather **found)
{
    struct gather *gather;
    DL_FOREACH(c->gathers, gather)
        if (orte_gathering_equal(&gather->id, &id))
            break;
    if (gather || !(gather = malloc(sizeof *gather))) {
        free(id.members);
        return (*found = gather) ? OPAL_OK : opal_fail_memory();
    }
    *gather = (struct gather){id, hwloc_bitmap_alloc(), hwloc_bitmap_alloc(), hwloc_bitmap_alloc(),
                              opal_dss_create()};
    DL_APPEND(c->gathers, gather);
    orte_gathering_codec(gather->result, &gather->id);
    int status =
        gather->daemons && gather->expected && gather->arrived ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = 0; i < id.count && !status; i++)
        status = c->ops->locate(c->arg, id.members[i], gather->daemons);
    if (status) {
        gather_destroy(c, gather);
        return status;
    }
    find_expected(c, gather);
    *found = gather;
    return OPAL_OK;
}

static bool pass_on_if_complete(struct orte_collectives *c, struct gather *gather)
{
    if (!hwloc_bitmap_isincluded(gather->expected, gather->arrived))
        return false;
    struct opal_dss *result = gather->result;
    uint32_t tag = gather->id.tag;
    gather->result = NULL;
    gather_destroy(c, gather);
    if (c->tree.self) {
        c->ops->send(c->arg, orte_tree_parent(&c->tree, c->tree.self), ORTE_TAG_GATHER, result);
    } else {
        opal_dss_rewind(result);
        c->ops->deliver(c->arg, tag, result);
    }
    return true;
}

static int contribute(struct orte_collectives *c, uint32_t daemon, struct opal_dss *buffer)
{
    struct orte_gathering id = {0};
    orte_gathering_codec(buffer, &id);
    int status = opal_dss_status(buffer);
    if (status) {
        free(id.members);
        return status;
    }
    struct gather *gather;
    if ((status = find_gather(c, id, &gather)))
        return status == OPAL_ERR_NOT_FOUND ? OPAL_OK : status; /* the job has ended meanwhile */
    hwloc_bitmap_set(gather->arrived, daemon);
    opal_dss_copy_payload(gather->result, buffer);
    pass_on_if_complete(c, gather);
    return OPAL_OK;
}

int orte_collectives_receive(struct orte_collectives *c, uint32_t daemon, uint32_t tag,
                             struct opal_dss *buffer)
{
    return tag == ORTE_TAG_XCAST ? relay(c, buffer) : contribute(c, daemon, buffer);
}

void orte_collectives_exclude(struct orte_collectives *c, uint32_t top)
{
    for (uint32_t daemon = top; daemon < c->tree.size; daemon++)
        if (orte_tree_contains(&c->tree, top, daemon))
            hwloc_bitmap_set(c->excluded, daemon);
    /* A delivery may change the list. */
    for (struct gather *gather = c->gathers; gather;) {
        find_expected(c, gather);
        gather = pass_on_if_complete(c, gather) ? c->gathers : gather->next;
    }
}

void orte_collectives_forget(struct orte_collectives *c, struct opal_jobid job)
{
    struct gather *gather, *next;
    DL_FOREACH_SAFE(c->gathers, gather, next)
        if (orte_gathering_involves(&gather->id, job))
            gather_destroy(c, gather);
}
