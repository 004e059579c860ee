/* SPDX-License-Identifier: BSD-3-Clause */
/* Contiguous copies of array sections. */
#pragma once

#include "ompi/fortran/convert.h"

/* Of the first dimensions. */
int64_t ompi_f_element_count(const CFI_cdesc_t *array, int rank);

/* The address of a copy that lasts as long as the call, or as the request that the call makes.
 * NULL, with the call's status set, if there can be none.
 */
void *ompi_f_copy_of(struct ompi_f_call *call, const char *name, const CFI_cdesc_t *array,
                     enum ompi_f_copy how);
