/* SPDX-License-Identifier: BSD-3-Clause */
/* The arithmetic of the predefined operations. */
#pragma once

#include "ompi/op/op.h"

#define OMPI_OP_SLOT(handle) ((uintptr_t)(handle)-OMPI_OP_FIRST)

/* NULL if the predefined operation does not apply to the named type. */
ompi_kernel_fn *ompi_kernel_find(MPI_Op op, const struct ompi_datatype *type);

/* A kernel for padded pairs takes arrays of C structs, but still the size of their packed form. */
ompi_kernel_fn *ompi_kernel_find_for_pair(MPI_Op op, MPI_Datatype pair, bool padded);

/* MPI_REPLACE and MPI_NO_OP. */
ompi_kernel_fn ompi_kernel_first, ompi_kernel_second;
