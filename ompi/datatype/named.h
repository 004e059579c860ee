/* SPDX-License-Identifier: BSD-3-Clause */
/* Facts about the named datatypes. */
#pragma once

#include "ompi/datatype/datatype.h"

#include <float.h>

/* IEEE binary128: Fortran's REAL*16, and long double in external32. */
#if LDBL_MANT_DIG == 113
typedef long double ompi_quad;
#else
typedef __float128 ompi_quad;
#endif

struct ompi_pair {
    MPI_Datatype handle, value, index;
};

/* Its name in the standard, or "" for any other handle. */
const char *ompi_named_type_name(MPI_Datatype handle);

/* NULL if the type is not one of the pairs for MPI_MINLOC and MPI_MAXLOC. */
const struct ompi_pair *ompi_pair_members(MPI_Datatype pair);

/* MPI_DATATYPE_NULL if there is no such pair. */
MPI_Datatype ompi_pair_of(MPI_Datatype value, MPI_Datatype index);
