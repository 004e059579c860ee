/* SPDX-License-Identifier: BSD-3-Clause */
/* The job description: the one thing that mpirun, orte-submit, the tool API and MPI_Comm_spawn
 * hand to the HNP. It owns all that it points to, and zero is every field's default.
 */
#pragma once

#include "orte/cmdline/hosts.h"
#include "orte/cmdline/policy.h"
#include "orte/mca/iof/options.h"

struct orte_app_spec {
    char **argv;
    char **env;     /* NAME=VALUE, set on top of the job's environment on every node */
    char *wdir;     /* must exist; absolute, or relative to the job's cwd */
    char *path;     /* directories, with ":" between, to search for argv[0] before PATH */
    char *pset;     /* the name of a process set made of this program's ranks */
    uint32_t count; /* ranks; 0 for one per slot */
    /* Where it may run. Each list that is not empty narrows the allocation, in this order. */
    struct orte_hosts hostfile, hosts;
};

/* What a job takes from the command that submits it, wherever its ranks run. Spawned jobs have
 * their root's. Zero leaves a field to the daemon.
 */
struct orte_submitter {
    char name[32];       /* starts each report */
    uint32_t file_modes; /* those that its umask allows */
    double grace;        /* seconds from a fatal signal to SIGKILL */
    bool keep_going;     /* when a rank exits outside MPI with a status other than 0 */
};

struct orte_job_spec {
    struct orte_app_spec *apps;
    uint32_t app_count;
    char **env; /* the submitter's environment, with its parameters as OMPI_MCA_* */
    char *cwd;  /* the submitter's directory; a node that lacks it uses the home directory */
    struct orte_submitter submitter;
    struct orte_policy policy;
    struct orte_iof_options iof;
    double timeout;          /* seconds */
    uint32_t universe_size;  /* 0 for the allocation's slots */
    char *wait_for_debugger; /* the ranks to hold in MPI_Init: "all", or a list such as "0,4-7" */
    bool debugged;           /* hold them all, silently, for the debugger that runs the submitter */
    bool get_stack_traces;
    bool report_bindings;
    bool display_allocation, display_map, do_not_launch;
};

/* A job without programs, in the caller's environment and directory. NULL without memory. */
struct orte_job_spec *orte_job_spec_create(void);
void orte_job_spec_destroy(struct orte_job_spec *spec);

/* Add count ranks of a program, with a copy of argv. The result is valid until the next addition,
 * and NULL without memory.
 */
struct orte_app_spec *orte_job_spec_add_app(struct orte_job_spec *spec, char *const *argv,
                                            uint32_t count);

void orte_app_spec_clear(struct orte_app_spec *app);

/* Unpacking creates *place, which the caller destroys also after an error. */
void orte_job_spec_codec(struct opal_dss *dss, struct orte_job_spec **place);
