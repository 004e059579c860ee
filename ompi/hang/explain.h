/* SPDX-License-Identifier: BSD-3-Clause */
/* Putting a wait into words. */
#pragma once

#include "ompi/progress/report.h"

#include <stdio.h>

/* "MPI_Recv from rank 1 with tag 5 on MPI_COMM_WORLD" */
void ompi_explain_wait(FILE *out, const char *call, const struct ompi_wait_report *report);

/* "has not received a message from ...": of those that have arrived, the one that comes nearest to
 * what is awaited. Nothing if there are none.
 */
void ompi_explain_near_miss(FILE *out, const struct ompi_wait_report *report);

/* A rank of this job that could end the wait, or OPAL_ID_INVALID. */
uint32_t ompi_awaited_rank(const struct ompi_wait_report *report);

/* Whether others could too. */
bool ompi_awaits_any(const char *call, const struct ompi_wait_report *report);

/* The identity of the communicator if the call is a blocking collective, or 0. */
uint64_t ompi_awaited_collective(const char *call, const struct ompi_wait_report *report);
