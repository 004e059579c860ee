/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists of hosts, as --host, a hostfile or a scheduler gives them. */
#pragma once

#include "opal/dss/dss.h"

/* The most ranks of a job, and so the most slots of a host and the most mentions in a list. */
#define ORTE_MAX_RANKS (1 << 24)
#define ORTE_MAX_NODES (1 << 20)

/* One mention. The name may also be "^host" to leave one out, "+n<i>" for the allocation's i-th
 * node, or "+e[:<count>]" for nodes that nothing uses yet.
 */
struct orte_host {
    char *name;
    char *user;         /* to log in as, or NULL */
    uint32_t port;      /* of ssh, or 0 */
    uint32_t slots;     /* 0 if not stated */
    uint32_t max_slots; /* a limit that oversubscription obeys too, or 0 */
    bool local;         /* known to be this machine, whatever its name */
    bool detect;        /* without stated slots: one for each core, not one for the mention */
};

/* Zero is an empty list. */
struct orte_hosts {
    struct orte_host *items;
    uint32_t count;
    char *origin; /* for messages: "--host", "hostfile F", "the Slurm allocation" */
};

/* Add a copy of host. The first addition gives the list its origin. */
OPAL_MUST_CHECK int orte_hosts_add(struct orte_hosts *hosts, const struct orte_host *host,
                                   const char *origin);

OPAL_MUST_CHECK int orte_hosts_add_all(struct orte_hosts *hosts, const struct orte_hosts *more);

/* A node's slots with one more mention, where 0 is one for each core. */
uint32_t orte_host_add_slots(const struct orte_host *host, uint32_t slots, bool mentioned_before);

/* Refuse a name that no host has, and that ssh or a shell might take for something else. */
OPAL_MUST_CHECK int orte_host_check_name(const char *name);

/* Add the hosts of "a,b:4,[::1]:2", or those of a hostfile in Open MPI's or MPICH's form. */
OPAL_MUST_CHECK int orte_hosts_parse(struct orte_hosts *hosts, const char *text);
OPAL_MUST_CHECK int orte_hosts_read(struct orte_hosts *hosts, const char *path);

void orte_hosts_clear(struct orte_hosts *hosts);
void orte_hosts_codec(struct opal_dss *dss, struct orte_hosts *hosts);
