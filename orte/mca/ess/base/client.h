/* SPDX-License-Identifier: BSD-3-Clause */
/* The services of ess.h as requests to our own daemon, for any component that has one. */
#pragma once

#include "orte/mca/ess/ess.h"

/* Claim orte_process.name from the daemon at uri, and do all that a component's init does. */
OPAL_MUST_CHECK int orte_client_join(const char *uri);

void orte_client_leave(void);
void orte_client_mark(bool in_mpi);
int orte_client_node_of(struct opal_name proc, uint32_t *node);
int orte_client_locality(struct opal_name proc, char **locality);
int orte_client_abort(struct opal_jobid job, int code, const char *reason);
int orte_client_wait_for_debugger(void);
int orte_client_spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                      uint32_t *size);
int orte_client_publish(const char *name, const char *value);
int orte_client_lookup(const char *name, char **value);
int orte_client_unpublish(const char *name);
