/* SPDX-License-Identifier: BSD-3-Clause */
/* The names that programs give to objects. */
#pragma once

#include "opal/util/error.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* Replace *slot, which is owned or NULL. As the standard says, a long name is cut short, and blanks
 * at the end are no part of one.
 */
static inline int ompi_name_set(char **slot, const char *name)
{
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length && name[length - 1] == ' ')
        length--;
    char *copy = strndup(name, length);
    if (!copy)
        return opal_fail_memory();
    free(*slot);
    *slot = copy;
    return OPAL_OK;
}
