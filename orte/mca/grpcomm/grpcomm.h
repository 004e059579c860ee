/* SPDX-License-Identifier: BSD-3-Clause */
/* Group communication: collectives among daemons, and the exchange of values among ranks. */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/mca/grpcomm/collective.h"
#include "orte/mca/grpcomm/modex.h"

/* all holds the payloads of every daemon, in no particular order. It is NULL if a job that takes
 * part has ended first.
 */
typedef void orte_fence_fn(struct opal_dss *all, void *arg);

/* For daemons, on the loop's thread. Each call consumes its buffer. */
struct orte_grpcomm_daemon_ops {
    int (*start)(void);
    void (*stop)(void);

    /* From the HNP to the RML handler of tag in every daemon, itself included. */
    void (*xcast)(uint32_t tag, struct opal_dss *message);

    /* To the HNP's RML handler of the gathering's tag. */
    void (*gather)(const struct orte_gathering *gathering, struct opal_dss *payload);

    /* An allgather among the daemons of members, or with empty payloads a barrier. Each calls once,
     * when its own members have arrived. Callers keep their fences apart with the channel.
     */
    int (*fence)(uint32_t channel, const struct opal_name *members, uint32_t count,
                 struct opal_dss *payload, orte_fence_fn *over, void *arg);

    /* As in collective.h. */
    void (*exclude)(uint32_t daemon);
    void (*forget)(struct opal_jobid job);
};

#define ORTE_GRPCOMM_VERSION 1

/* A component serves one of the two roles. */
struct orte_grpcomm_component {
    struct opal_component base;
    const struct orte_grpcomm_daemon_ops *daemon;
    const struct orte_exchange *rank;
};

extern struct opal_framework orte_grpcomm_framework;

/* A daemon's collectives, once it has been selected. */
extern const struct orte_grpcomm_daemon_ops *orte_grpcomm;

/* Select the best component for the role: set orte_grpcomm, or the modex's exchange. */
OPAL_MUST_CHECK int orte_grpcomm_select_for_daemon(void);
OPAL_MUST_CHECK int orte_grpcomm_select_for_rank(void);
