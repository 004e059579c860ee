/* SPDX-License-Identifier: BSD-3-Clause */
/* Resource allocation: which nodes there are, and how many slots each has. */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/cmdline/spec.h"
#include "orte/mca/ras/machine.h"

struct orte_node {
    char *name;
    char *user;                   /* to log in as, or NULL */
    uint32_t port;                /* of ssh, or 0 */
    uint32_t slots;               /* 0 for one on each core; see orte_node_slots() */
    uint32_t max_slots;           /* 0 for no such limit */
    const char *limit;            /* who stated the slots, or NULL if they are no limit */
    bool listed;                  /* takes ranks */
    uint32_t used;                /* by the ranks of claimed maps */
    struct orte_machine *machine; /* NULL until orte_allocation_learn(); see orte_node_machine() */
};

/* A node's index is the vpid of its daemon. nodes[0] is the HNP's own, listed or not. */
struct orte_allocation {
    struct orte_node *nodes;
    uint32_t node_count;
    uint32_t *listed; /* the nodes that take ranks, in the order of the user or scheduler */
    uint32_t listed_count;
    struct orte_allocation_private *private;
};

/* The scheduler's nodes, or else those that spec names, or else this one alone. Nodes that
 * all of spec's programs leave out are dropped.
 */
OPAL_MUST_CHECK int orte_ras_allocate(const struct orte_job_spec *spec,
                                      struct orte_allocation **allocation);

/* The same from a list. */
OPAL_MUST_CHECK int orte_allocation_create(const struct orte_hosts *hosts,
                                           struct orte_allocation **allocation);
void orte_allocation_destroy(struct orte_allocation *allocation);

/* Unpack what a node's daemon packed with orte_machine_pack(). Equal machines are kept once. */
OPAL_MUST_CHECK int orte_allocation_learn(struct orte_allocation *allocation, uint32_t node,
                                          struct opal_dss *dss);

/* The node of that name, or false. Any name of this machine finds node 0. */
bool orte_allocation_find(const struct orte_allocation *allocation, const char *name,
                          uint32_t *node);

/* Node 0's machine is this one. Others that have not been learnt are taken to be like it. */
struct orte_machine *orte_node_machine(const struct orte_node *node);

/* The slots of a node, and of all listed ones. These load a topology only if slots are unstated. */
OPAL_MUST_CHECK int orte_node_slots(const struct orte_node *node, bool hwthread_cpus,
                                    uint32_t *slots);
OPAL_MUST_CHECK int orte_allocation_slots(const struct orte_allocation *allocation,
                                          bool hwthread_cpus, uint32_t *slots);

#define ORTE_RAS_VERSION 1

struct orte_ras_component {
    struct opal_component base;
    /* Add the nodes that this source knows of. If it adds none, the next component is asked. */
    int (*list_hosts)(const struct orte_job_spec *spec, struct orte_hosts *hosts);
};

extern struct opal_framework orte_ras_framework;
