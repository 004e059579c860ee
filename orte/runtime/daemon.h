/* SPDX-License-Identifier: BSD-3-Clause */
/* What the HNP and the orteds have in common. Loop thread only. */
#pragma once

#include "orte/mca/grpcomm/tree.h"
#include "orte/mca/rml/rml.h"
#include "orte/runtime/protocol.h"

/* A node, as every daemon knows it. */
struct orte_station {
    char *host;
    char *user;    /* to log in as, or NULL */
    uint32_t port; /* of ssh, or 0 */
};

struct orte_daemon {
    struct opal_name name;
    struct orte_tree tree;
    struct orte_station *stations; /* by vpid */
    char *contact;                 /* for this node's ranks and tools */
    _Atomic bool finished;         /* main() runs the loop until this is set */
    bool broken;                   /* and then fails */
};

extern struct orte_daemon orte_daemon;

static inline bool orte_daemon_is_hnp(void)
{
    return orte_daemon.name.vpid == 0;
}

static inline struct opal_name orte_daemon_name(uint32_t vpid)
{
    return (struct opal_name){orte_daemon.name.job, vpid};
}

static inline const char *orte_daemon_host(void)
{
    return orte_daemon.stations[orte_daemon.name.vpid].host;
}

/* The daemon that hosts a rank, or a daemon itself. */
OPAL_MUST_CHECK int orte_daemon_of(struct opal_name proc, uint32_t *daemon);

/* Take a name, and open the loop and the RML. */
OPAL_MUST_CHECK int orte_daemon_open(struct opal_name name);

/* Once tree and stations are known: route messages, and serve daemons, ranks and tools. */
OPAL_MUST_CHECK int orte_daemon_serve(void);

/* Kill whatever still runs here. Takes any state that the two calls above left. */
void orte_daemon_close(void);

/* This daemon cannot go on, because of opal_error_text(). */
void orte_daemon_give_up(void);
