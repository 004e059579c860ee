/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program can ask about its process, its machine and this library. */
#pragma once

#include "ompi/info/info.h"

/* Add the keys of MPI_INFO_ENV. A NULL command line stands for the process's own. */
OPAL_MUST_CHECK int ompi_environment_describe(char *const *command_line, struct ompi_info *info);

/* The alignment for memory that is allocated with these hints. */
OPAL_MUST_CHECK int ompi_info_alignment(const struct ompi_info *hints, size_t *alignment);

/* The MPI calls. */
int ompi_environment_info(int argc, char *const *argv, struct ompi_info **info);
int ompi_processor_name(char *name, int *length);
int ompi_library_version(char *version, int *length);
int ompi_standard_version(int *version, int *subversion);
double ompi_clock_resolution(void);
int ompi_alloc_mem(MPI_Aint size, const struct ompi_info *hints, void **base);
int ompi_free_mem(void *base);
