/* SPDX-License-Identifier: BSD-3-Clause */
/* The constructors for parts of multidimensional arrays. */
#pragma once

#include "ompi/datatype/recipe.h"
#include "ompi/datatype/shape.h"

int ompi_subarray_check(const struct ompi_recipe *recipe);
struct ompi_shape ompi_subarray_compile(struct ompi_build *build, const struct ompi_recipe *recipe);

int ompi_darray_check(const struct ompi_recipe *recipe);
struct ompi_shape ompi_darray_compile(struct ompi_build *build, const struct ompi_recipe *recipe);
