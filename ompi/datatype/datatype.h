/* SPDX-License-Identifier: BSD-3-Clause */
/* Datatypes. */
#pragma once

#include "opal/util/error.h"

#include <mpi.h>

struct ompi_datatype {
    MPI_Datatype handle;
    int64_t size; /* bytes of data in one element */
    int64_t lb, extent;
    int64_t true_lb, true_extent;
    bool dense; /* any count of elements is one run of bytes in order, which starts at true_lb */
    bool committed;
    bool predefined;
    int refs; /* not kept for predefined types */
};

/* MPI_BYTE, for the library's own messages. */
extern struct ompi_datatype *const ompi_byte;

void ompi_datatype_destroy(struct ompi_datatype *type);

static inline void ompi_datatype_retain(struct ompi_datatype *type)
{
    if (!type->predefined)
        type->refs++;
}

static inline void ompi_datatype_release(struct ompi_datatype *type)
{
    if (!type->predefined && --type->refs == 0)
        ompi_datatype_destroy(type);
}
