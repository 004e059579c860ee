/* SPDX-License-Identifier: BSD-3-Clause */
/* Data representations: how values are written in a file. */
#pragma once

#include "ompi/datatype/datatype.h"

struct ompi_datarep;

/* *datarep is NULL for one that needs no conversion. */
OPAL_MUST_CHECK int ompi_datarep_find(const char *name, const struct ompi_datarep **datarep);

/* A type, for the caller to release, with the shape that type has in such a file. */
OPAL_MUST_CHECK int ompi_datarep_layout(const struct ompi_datarep *datarep,
                                        struct ompi_datatype *type, struct ompi_datatype **layout);

/* Between count elements at buffer and their packed form in the file. */
OPAL_MUST_CHECK int ompi_datarep_convert(const struct ompi_datarep *datarep, bool write,
                                         void *buffer, int64_t count,
                                         const struct ompi_datatype *type, void *packed);

/* Have the state of the one that was registered last freed with it. */
void ompi_datarep_own_state(void);

void ompi_datarep_forget_all(void);

/* The MPI calls. With large, the conversion functions are MPI_Datarep_conversion_function_c. */
int ompi_datarep_register(bool large, const char *name, void (*read)(void), void (*write)(void),
                          MPI_Datarep_extent_function *extent, void *state);
int ompi_datarep_extent(const struct ompi_datarep *datarep, struct ompi_datatype *type,
                        int64_t *extent);
