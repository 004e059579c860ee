/* SPDX-License-Identifier: BSD-3-Clause */
/* Handing a buffer to a profiler's procedure, which the standard writes without BIND(C).
 *
 * The library's own procedures need BIND(C): without it, gfortran passes a section such as a%x as a
 * temporary, which is gone before a nonblocking call is done with it.
 */
#pragma once

#include "ompi/fortran/convert.h"

/* The descriptor that gfortran, since version 8, passes to such a procedure. */
struct ompi_f_array {
    void *base;
    ptrdiff_t offset;
    size_t element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t unit; /* of the strides, in bytes */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[CFI_MAX_RANK];
};

/* Fill in the result, and return it. */
struct ompi_f_array *ompi_f_array_of(const CFI_cdesc_t *array, struct ompi_f_array *result);
