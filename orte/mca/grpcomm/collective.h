/* SPDX-License-Identifier: BSD-3-Clause */
/* One daemon's part in broadcasts down the tree and gathers up it. It has no I/O and no globals, so
 * one process can run any number.
 */
#pragma once

#include "opal/dss/dss.h"
#include "orte/mca/grpcomm/tree.h"

#include <hwloc.h>

/* What tells one gather from others. The daemons that take part all give the same. */
struct orte_gathering {
    uint32_t tag; /* under which the HNP gets the result: this struct, then all the payloads */
    uint32_t serial;
    uint32_t count;
    struct opal_name *members; /* their daemons take part; a vpid may be a wildcard */
};

/* Unpacking allocates members, which the caller frees. */
void orte_gathering_codec(struct opal_dss *dss, struct orte_gathering *gathering);
bool orte_gathering_equal(const struct orte_gathering *a, const struct orte_gathering *b);
bool orte_gathering_involves(const struct orte_gathering *gathering, struct opal_jobid job);

struct orte_collectives_ops {
    /* To a neighbour or this daemon, for its orte_collectives_receive(), later. Consumes buffer. */
    void (*send)(void *arg, uint32_t daemon, uint32_t tag, struct opal_dss *buffer);
    /* A broadcast has arrived, or in the HNP a gather is complete. Consumes buffer. */
    void (*deliver)(void *arg, uint32_t tag, struct opal_dss *buffer);
    /* Add the daemons of member. */
    int (*locate)(void *arg, struct opal_name member, hwloc_bitmap_t daemons);
};

struct orte_collectives;

/* NULL without memory. */
struct orte_collectives *orte_collectives_create(struct orte_tree tree,
                                                 const struct orte_collectives_ops *ops, void *arg);
void orte_collectives_destroy(struct orte_collectives *collectives);

/* These two consume their buffers. A broadcast starts in the HNP and reaches it too. */
void orte_collectives_xcast(struct orte_collectives *collectives, uint32_t tag,
                            struct opal_dss *message);
void orte_collectives_gather(struct orte_collectives *collectives,
                             const struct orte_gathering *gathering, struct opal_dss *payload);

/* A message with ORTE_TAG_XCAST or ORTE_TAG_GATHER. */
OPAL_MUST_CHECK int orte_collectives_receive(struct orte_collectives *collectives, uint32_t daemon,
                                             uint32_t tag, struct opal_dss *buffer);

/* Go on without the daemon top and those below it. */
void orte_collectives_exclude(struct orte_collectives *collectives, uint32_t top);

/* Drop the unfinished gathers that involve a job. */
void orte_collectives_forget(struct orte_collectives *collectives, struct opal_jobid job);
