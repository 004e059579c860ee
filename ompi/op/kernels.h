/* SPDX-License-Identifier: BSD-3-Clause */
/* The arithmetic of the predefined operations. */
#pragma once

#include "ompi/op/op.h"

#define OMPI_OP_SLOT(handle) ((uintptr_t)(handle)-OMPI_OP_FIRST)

/* NULL if the predefined operation does not apply to the named type. */
ompi_kernel_fn *ompi_kernel_find(MPI_Op op, const struct ompi_datatype *type);

/* MPI_REPLACE and MPI_NO_OP. */
ompi_kernel_fn ompi_kernel_first, ompi_kernel_second;
