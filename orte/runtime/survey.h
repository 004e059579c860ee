/* SPDX-License-Identifier: BSD-3-Clause */
/* Asking all daemons what a job's ranks are doing. The HNP keeps nothing for each rank. */
#pragma once

#include "orte/runtime/job.h"

#include <stdio.h>

struct orte_proc_info {
    uint32_t rank, node, app, local_rank;
    enum orte_proc_state state;
    int32_t pid; /* of the process that has called MPI, else of the one that was started */
    int32_t wait_status;
    char *cpus; /* the kernel's numbers, as in "0-3,8", or NULL if unbound */
    struct orte_wait wait;
    char *stack;      /* only for ORTE_TAG_STACKS: lines, each after a newline */
    const char *host; /* borrowed */

    /* From the kernel, while it lives. */
    uint8_t run_state; /* 'R', 'S', 'D', 'T' and so on */
    char *program;     /* its file, or NULL */
    uint32_t threads;
    double cpu_seconds;
    uint64_t resident_bytes;
};

void orte_proc_info_codec(struct opal_dss *dss, struct orte_proc_info *info);
void orte_proc_info_clear(struct orte_proc_info *info);

/* Borrows procs, which are in the order of their ranks. There are none if a daemon was too slow or
 * the job has ended meanwhile.
 */
typedef void orte_survey_fn(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                            void *arg);

/* In the HNP. Unless this fails, done runs once. OPAL_ERR_NOT_FOUND for a job that has no ranks. */
OPAL_MUST_CHECK int orte_hnp_survey(struct orte_job *job, double seconds, orte_survey_fn *done,
                                    void *arg);

/* The same with another command than ORTE_TAG_SURVEY, which the daemons answer in their own time.
 */
OPAL_MUST_CHECK int orte_hnp_survey_as(uint32_t tag, struct orte_job *job, double seconds,
                                       orte_survey_fn *done, void *arg);

/* A daemon's answer, and in the HNP the gather's handler and the end of a job. */
void orte_survey_answer(struct orte_job *job, int32_t serial);
orte_rml_buffer_fn orte_survey_complete;
void orte_survey_cancel(struct orte_job *job);

/* Whether a local rank runs, or waits only for a CPU or a disk. */
bool orte_proc_is_busy(const struct orte_proc *proc);
