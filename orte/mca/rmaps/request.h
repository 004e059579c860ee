/* SPDX-License-Identifier: BSD-3-Clause */
/* What a mapper is given for one program, and what it may ask of the base. */
#pragma once

#include "orte/mca/rmaps/rmaps.h"

/* A node that the program may use. All counts are of further ranks. */
struct orte_candidate {
    uint32_t node;
    uint32_t slots;    /* if no other job ran */
    uint32_t free;     /* without oversubscribing */
    uint32_t room;     /* at most */
    const char *limit; /* who set that, or NULL */
    bool at_max_slots; /* and no flag lifts it */
    uint32_t count;    /* dealt so far */
};

struct orte_rmaps_request {
    const struct orte_job_spec *spec;
    const struct orte_policy *policy;
    const struct orte_app_spec *app;
    const struct orte_allocation *allocation;
    uint32_t first_rank;
    uint32_t *placed; /* by node: ranks of the job's earlier programs */

    struct orte_candidate *candidates; /* in the user's order */
    uint32_t candidate_count;
    struct orte_deal *deal; /* the result */

    /* Kept by the base. */
    struct orte_candidate **by_node;
    bool as_if_idle; /* other jobs' ranks do not count */
    bool contended;  /* they are in the way */
};

/* The candidate that a host name or "+n<i>" stands for. */
OPAL_MUST_CHECK int orte_rmaps_find(struct orte_rmaps_request *request, const char *name,
                                    struct orte_candidate **candidate);

/* How many objects of a kind the job can use on a candidate. */
OPAL_MUST_CHECK int orte_rmaps_count(const struct orte_rmaps_request *request,
                                     const struct orte_candidate *candidate, enum orte_object kind,
                                     uint32_t *count);

/* Add a share to the program's deal (see map.h), or refuse it for lack of room. */
OPAL_MUST_CHECK int orte_rmaps_deal(struct orte_rmaps_request *request,
                                    struct orte_candidate *candidate, uint32_t count,
                                    uint32_t chunk);

/* Fail because a limit of the candidate's leaves room for fewer ranks than are wanted at a place.
 */
OPAL_MUST_CHECK int orte_rmaps_refuse(const struct orte_candidate *candidate, uint32_t wanted,
                                      uint32_t room, const char *place);
