/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPIR process acquisition interface, by which parallel debuggers find a job's ranks. They look
 * for its symbols in the program that starts the job, so this is part of no library.
 *
 * A debugger that starts the launcher finds the ranks held in MPI_Init at MPIR_Breakpoint(). For
 * one that attaches later the table is filled in anyway, but only if the job lasts a while.
 */
#pragma once

#include "orte/util/submit.h"

struct orte_job;

/* In an HNP, for a job that was just submitted, and before the HNP stops. */
OPAL_MUST_CHECK int mpir_follow(struct orte_job *job);
void mpir_unfollow(void);

/* orte_submit_main(), for a job under another HNP. */
int mpir_submit(const struct orte_cmdline *cmdline);
