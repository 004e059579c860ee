/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and ending MPI. MPI_Init and each session are users of one set of subsystems. */
#pragma once

#include "opal/util/error.h"

#include <mpi.h>

/* The value of the info key mpi_memory_alloc_kinds, for every object. */
#define OMPI_MEMORY_KINDS "mpi,system"

/* Whether there is a user. */
extern bool ompi_instance_is_open;

/* Report a call that was made while there is none, and return its error code. */
OPAL_COLD int ompi_instance_refuse(const char *call);

/* Add a user, who has been granted a thread level. This waits for no other process. */
OPAL_MUST_CHECK int ompi_instance_open(int thread_level);

/* Drop a user. The subsystems stay open, so that another can come without the peers' agreement,
 * until MPI_Finalize drops the last user or the process exits.
 */
void ompi_instance_close(void);

/* Call before naming other processes. It waits for them only if MPI_Finalize has closed the
 * subsystems and they have been opened again, since their addresses have changed.
 */
OPAL_MUST_CHECK int ompi_instance_meet_peers(void);

/* Whether the world or any session has been granted MPI_THREAD_MULTIPLE. */
bool ompi_instance_has_threads(void);

/* A thread level's name, such as "MPI_THREAD_SINGLE", and back. Unknown names give -1. */
const char *ompi_thread_level_name(int level);
int ompi_thread_level_named(const char *name);

/* The MPI calls. */
int ompi_init(int required, int *provided);
int ompi_finalize(void);
int ompi_initialized(int *flag);
int ompi_finalized(int *flag);
int ompi_query_thread(int *provided);
int ompi_is_thread_main(int *flag);
int ompi_abort(MPI_Comm handle, int code);
