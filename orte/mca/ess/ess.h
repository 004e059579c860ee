/* SPDX-License-Identifier: BSD-3-Clause */
/* Environment-specific services: who this rank is, and how it reaches its launcher. Any thread. */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/runtime/protocol.h"

struct orte_process {
    struct opal_name name;
    struct opal_name daemon; /* under our own launcher */
    struct orte_identity identity;
    bool singleton;
};

/* This process, between init and finalize. */
extern struct orte_process orte_process;

#define ORTE_ESS_VERSION 1

struct orte_ess_component {
    struct opal_component base;

    /* Fill in orte_process, whose strings the base frees, open the modex (modex.h), and mark the
     * process as in MPI. OPAL_ERR_NOT_FOUND passes the turn to the next component, and
     * OPAL_ERR_EXISTS says that another process holds the rank, which makes this one a singleton.
     * After a failure finalize is not called.
     */
    int (*init)(void);

    /* The base supplies any of the rest that is NULL, as for a process that is on its own. */
    void (*finalize)(void);
    void (*mark)(bool in_mpi);
    int (*node_of)(struct opal_name proc, uint32_t *node);
    int (*locality)(struct opal_name proc, char **locality);

    /* End a job. The caller then exits if it is its own. */
    int (*abort)(struct opal_jobid job, int code, const char *reason);
    int (*wait_for_debugger)(void);

    /* Start a job whose ranks get parent_port, and return when they have all been started. */
    int (*spawn)(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size);

    /* The name service. The caller frees a value that it has looked up. */
    int (*publish)(const char *name, const char *value);
    int (*lookup)(const char *name, char **value);
    int (*unpublish)(const char *name);
};

extern struct opal_framework orte_ess_framework;

/* The selected component, with nothing NULL. */
extern struct orte_ess_component orte_ess;

OPAL_MUST_CHECK int orte_ess_init(void);
void orte_ess_finalize(void);

/* Whether this process runs as a singleton only because its rank was taken. */
extern bool orte_ess_displaced;
