/* SPDX-License-Identifier: BSD-3-Clause */
/* Servers in the daemon for programs that were built with another MPI. Every allowed component runs
 * in every daemon. Loop thread only.
 *
 * What a server can ask of the daemon:
 *
 *     claim, marks, abort    orte_proc_claim(), orte_proc_mark(), orte_proc_abort() in job.h
 *     fence                  orte_grpcomm->fence(), with one of its own tags as the channel
 *     direct modex           a request with one of its own tags, to orte_daemon_of() the rank
 *     name service, spawn    the requests to the HNP of protocol.h
 */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/runtime/job.h"

#define ORTE_PMI_VERSION 1

/* What a server gives a rank that is about to start. */
struct orte_pmi_rank {
    char **env; /* a list for opal_env_set(); it wins over the job's environment */
    int fd;     /* -1, or one that closes on exec: the rank inherits it, and the daemon closes it */
};

/* Each function is optional. */
struct orte_pmi_component {
    struct opal_component base;

    /* Before the first job. A component that fails is left out, unless the user named it. */
    int (*start)(void);
    void (*stop)(void);

    /* Before a job's ranks start, also in a daemon that has none of them. */
    int (*job_start)(struct orte_job *job);
    int (*prepare_rank)(struct orte_proc *proc, struct orte_pmi_rank *rank);

    /* The rank has exited and is about to be judged: take in whatever it said last. */
    void (*rank_exited)(struct orte_proc *proc);

    /* The ranks that wait for a debugger may go on. */
    void (*job_release)(struct orte_job *job);

    /* Before the job is freed, also if job_start failed or was never called. */
    void (*job_end)(struct orte_job *job);
};

extern struct opal_framework orte_pmi_framework;

/* Each calls every running component. */
OPAL_MUST_CHECK int orte_pmi_start(void);
void orte_pmi_stop(void);
OPAL_MUST_CHECK int orte_pmi_job_start(struct orte_job *job);
OPAL_MUST_CHECK int orte_pmi_prepare_rank(struct orte_proc *proc, struct orte_pmi_rank *rank);
void orte_pmi_rank_exited(struct orte_proc *proc);
void orte_pmi_job_release(struct orte_job *job);
void orte_pmi_job_end(struct orte_job *job);
