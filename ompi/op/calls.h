/* SPDX-License-Identifier: BSD-3-Clause */
/* What the bindings of op.api call. */
#pragma once

#include "ompi/op/op.h"

/* One of the two functions is NULL. */
int ompi_op_create(MPI_User_function *function, MPI_User_function_c *large_function,
                   bool commutative, struct ompi_op **op);
int ompi_op_free(struct ompi_op *op);
int ompi_op_commutative(const struct ompi_op *op, int *commutative);
int ompi_reduce_local(const void *in, void *inout, int64_t count, const struct ompi_datatype *type,
                      const struct ompi_op *op);
