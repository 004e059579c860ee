/* SPDX-License-Identifier: BSD-3-Clause */
/* Process launch management: starting the daemons, and noticing when one is lost.
 *
 * Each daemon starts its own children in the tree, through an agent such as ssh. The agent's
 * standard input carries all that a new daemon needs to connect to its parent, so that its command
 * line holds no secret and no setting.
 */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/runtime/daemon.h"

#define ORTE_PLM_VERSION 1

/* Lists for strv.h. */
struct orte_plm_command {
    char **argv;
    char **env; /* NULL for this process's */
};

struct orte_plm_component {
    struct opal_component base;

    /* If one agent starts many daemons: the variable that tells each the name of its node. */
    const char *node_variable;

    /* The agent's command that runs daemon, a command too, on count nodes. */
    int (*command)(const struct orte_station *nodes, uint32_t count, char *const *daemon,
                   struct orte_plm_command *command);
};

extern struct opal_framework orte_plm_framework;

/* In the HNP: choose the component, the run's key and the tree's radix. */
OPAL_MUST_CHECK int orte_plm_prepare(void);

/* In an orted: read standard input, open the daemon, and learn the tree from the parent. */
OPAL_MUST_CHECK int orte_plm_join(void);

/* Once the daemon serves: start its children, and report to the HNP when they have reported. */
OPAL_MUST_CHECK int orte_plm_launch(void);

/* Tell the HNP that a daemon has failed, because of opal_error_text(). */
void orte_plm_report(uint32_t daemon);

/* Dismiss the children, and wait a little for their agents. Not from a loop callback. */
void orte_plm_stop(void);
