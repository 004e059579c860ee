/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/fortran/profiler.h"

/* The numeric and logical types have the same codes in both kinds of descriptor. */
static signed char type_of(const CFI_cdesc_t *array)
{
    enum { DERIVED = 5, CHARACTER = 6 };
    int type = array->type & CFI_type_mask;
    if (type == CFI_type_Character)
        return CHARACTER;
    return (signed char)(type <= CFI_type_Complex ? type : DERIVED);
}

static ptrdiff_t unit_of(const CFI_cdesc_t *array)
{
    ptrdiff_t unit = (ptrdiff_t)OPAL_MAX(array->elem_len, 1);
    for (int d = 0; d < array->rank; d++)
        if (array->dim[d].sm % unit)
            unit = 1;
    return unit;
}

struct ompi_f_array *ompi_f_array_of(const CFI_cdesc_t *array, struct ompi_f_array *result)
{
    *result = (struct ompi_f_array){.base = array->base_addr,
                                    .element_size = array->elem_len,
                                    .rank = array->rank,
                                    .type = type_of(array),
                                    .unit = unit_of(array)};
    for (int d = 0; d < array->rank; d++) {
        result->dimensions[d].stride = array->dim[d].sm / result->unit;
        result->dimensions[d].lower = 1;
        result->dimensions[d].upper = array->dim[d].extent;
        result->offset -= result->dimensions[d].stride;
    }
    return result;
}
