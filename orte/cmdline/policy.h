/* SPDX-License-Identifier: BSD-3-Clause */
/* How a job's ranks are placed, numbered and bound. Zero is every field's default. */
#pragma once

#include "orte/cmdline/hosts.h"
#include "orte/cmdline/ranges.h"

/* Parts of a machine, from the largest to the smallest. */
enum orte_object {
    ORTE_OBJECT_NONE,
    ORTE_OBJECT_NODE,
    ORTE_OBJECT_PACKAGE,
    ORTE_OBJECT_NUMA,
    ORTE_OBJECT_L3CACHE,
    ORTE_OBJECT_L2CACHE,
    ORTE_OBJECT_L1CACHE,
    ORTE_OBJECT_CORE,
    ORTE_OBJECT_HWTHREAD,
    ORTE_OBJECT_COUNT,
};

enum orte_mapping {
    ORTE_MAP_BY_SLOT, /* fill one node's slots before the next */
    ORTE_MAP_BY_NODE, /* one rank to each node in turn */
    ORTE_MAP_BY_SEQ,  /* one rank for each mention of a host */
    ORTE_MAP_BY_RANKFILE,
    ORTE_MAPPING_COUNT,
};

enum orte_ranking {
    ORTE_RANK_AS_MAPPED,
    ORTE_RANK_BY_SLOT,   /* node after node */
    ORTE_RANK_BY_NODE,   /* the nodes in turn */
    ORTE_RANK_BY_OBJECT, /* node after node; within one, its objects in turn */
    ORTE_RANK_BY_FILL,   /* object after object */
    ORTE_RANK_BY_SPAN,   /* the objects of all nodes in turn */
    ORTE_RANKING_COUNT,
};

enum orte_oversubscription {
    ORTE_OVERSUBSCRIBE_UNSTATED, /* only stated slots are a limit */
    ORTE_OVERSUBSCRIBE_ALWAYS,   /* only max_slots is */
    ORTE_OVERSUBSCRIBE_NEVER,    /* all slots are */
    ORTE_OVERSUBSCRIPTION_COUNT,
};

/* One line of a rankfile. */
struct orte_seat {
    char *host;
    char *cpus; /* what follows "slot=", or NULL */
};

struct orte_policy {
    enum orte_mapping mapping;
    enum orte_object map_object; /* within a node, ranks go round these */
    enum orte_object ppr_object; /* each of these gets per_object ranks */
    uint32_t per_object;
    bool wrap;              /* ranks beyond that pattern start it again, as with MPICH's -ppn */
    uint32_t cpus_per_rank; /* PE= */
    char *cpu_list;         /* the only CPUs to use, by logical index: "0,2-5" */
    enum orte_oversubscription oversubscription;
    bool span;          /* spread over the objects of all nodes instead of filling one node first */
    bool no_local;      /* keep off mpirun's node */
    bool hwthread_cpus; /* a CPU is a hardware thread, not a core */
    bool ordered;       /* each rank gets the next CPU of cpu_list, in the order written */

    enum orte_ranking ranking;
    enum orte_object rank_object; /* if not the one that ranks are mapped by */

    enum orte_object bind_object; /* ORTE_OBJECT_NODE leaves the ranks unbound */
    bool overload_allowed;        /* more ranks may share an object than it has CPUs */
    bool if_supported;            /* a binding that cannot be had is left out */

    char *rankfile;          /* its path, for messages */
    struct orte_seat *seats; /* by rank */
    uint32_t seat_count;
};

/* Apply the text of --map-by, --rank-by or --bind-to, or a rankfile. */
OPAL_MUST_CHECK int orte_policy_map_by(struct orte_policy *policy, const char *text);
OPAL_MUST_CHECK int orte_policy_rank_by(struct orte_policy *policy, const char *text);
OPAL_MUST_CHECK int orte_policy_bind_to(struct orte_policy *policy, const char *text);
OPAL_MUST_CHECK int orte_policy_read_rankfile(struct orte_policy *policy, const char *path);

/* Call visit for each range of a seat's "0-3", "1:0,2" or "0:*;1:4". Where the text names no
 * package, packages is NULL. A "*" is a range that ends at ORTE_RANGE_END.
 */
OPAL_MUST_CHECK int orte_seat_visit(const char *cpus,
                                    int (*visit)(const struct orte_range *packages,
                                                 struct orte_range cpus, void *arg),
                                    void *arg);

/* What counts as one CPU: a core or a hardware thread. */
enum orte_object orte_policy_cpu(const struct orte_policy *policy);

const char *orte_object_name(enum orte_object object);

void orte_policy_clear(struct orte_policy *policy);
void orte_policy_codec(struct opal_dss *dss, struct orte_policy *policy);
