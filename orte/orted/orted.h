/* SPDX-License-Identifier: BSD-3-Clause */
/* The message handlers of every daemon, the HNP included. */
#pragma once

#include "orte/runtime/job.h"

/* The HNP's broadcasts about jobs, and news on its way there. */
OPAL_MUST_CHECK int orte_serve_commands(void);

/* The requests of this node's ranks. */
OPAL_MUST_CHECK int orte_serve_ranks(void);

/* Whether a rank is to wait for a debugger; and it has begun to, unless that gives false. */
bool orte_proc_is_to_be_held(const struct orte_proc *proc);
bool orte_proc_hold(struct orte_proc *proc);

/* Let the job's ranks that wait for a debugger go on. */
void orte_release_ranks(struct orte_job *job);

/* Commits, and fetches from ranks and from other daemons. */
OPAL_MUST_CHECK int orte_serve_modex(void);

/* Whether a rank waits for the values of another of its job, and of which. */
bool orte_modex_awaits(struct opal_name asker, uint32_t *rank);

/* Those who wait for the values of procs, which may hold a wildcard, will not get them. */
void orte_modex_give_up_on(struct opal_name procs);
