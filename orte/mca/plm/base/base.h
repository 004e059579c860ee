/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the plm's base share. */
#pragma once

#include "orte/mca/plm/plm.h"

struct orte_plm_settings {
    const char *launch_agent, *prefix;
    int radix;
    bool flat;
    double timeout;
};

extern struct orte_plm_settings orte_plm_settings;
extern const struct orte_plm_component *orte_plm;

/* A file for an agent's standard input, for the count daemons from first on. */
OPAL_MUST_CHECK int orte_plm_write_boot(uint32_t first, uint32_t count, int *fd);

/* The answer to ORTE_TAG_DAEMON_JOIN: the tree and its stations. */
void orte_plm_tree_codec(struct opal_dss *dss);

/* agent.c. A failure to start goes to orte_plm_report(). */
OPAL_MUST_CHECK int orte_plm_start_agent(uint32_t first, uint32_t count);
void orte_plm_agent_joined(uint32_t daemon);
void orte_plm_agent_lost(uint32_t daemon);
void orte_plm_stop_agents(void);
