/* SPDX-License-Identifier: BSD-3-Clause */
/* The picture of a job that hangs, for people. Each line is printed after a newline. */
#pragma once

#include "orte/runtime/survey.h"

/* What each rank does, who waits for whom, and what may be the cause. procs are in the order of
 * their ranks. Unless the job is known to be deadlocked, a wait that any of several ranks could end
 * is part of no cycle.
 */
void orte_picture_print(FILE *out, const struct orte_proc_info *procs, size_t count,
                        bool deadlocked);

/* Their stacks, each different one once. */
void orte_picture_print_stacks(FILE *out, const struct orte_proc_info *procs, size_t count);
