/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding and explaining hangs, in the daemons. Loop thread only.
 *
 * A rank that has slept for a while tells its daemon what it waits for, and again when that ends
 * (rank.h). A daemon whose ranks have all been blocked for their delay tells the HNP, which then
 * sweeps the job until a sweep finds it moving or two agree (verdict.h). Nothing here has a timer
 * while a job runs, so one that moves costs no message.
 */
#pragma once

#include "orte/runtime/job.h"

/* In every daemon: watch.c */

OPAL_MUST_CHECK int orte_hang_serve(void);

/* A rank has exited. */
void orte_hang_proc_exited(struct orte_proc *proc);

/* Answer the survey once each rank has confirmed its wait, or with nothing once one moves. */
void orte_hang_answer_sweep(struct orte_job *job, int32_t serial);

/* In every daemon: stacks.c */

/* How long a daemon may take over its ranks' stacks. */
#define ORTE_STACKS_SECONDS 30.0

/* Answer the survey once each rank has its stack. */
void orte_hang_answer_stacks(struct orte_job *job, int32_t serial);
void orte_hang_cancel_stacks(struct orte_job *job);

/* In the HNP: sweep.c */

orte_rml_buffer_fn orte_hang_on_quiet;

/* Say what each rank of a job is doing, and end it for having passed its time limit. */
void orte_hang_time_out(struct orte_job *job);
