/* SPDX-License-Identifier: BSD-3-Clause */
/* Datatypes. */
#pragma once

#include "ompi/attribute/attribute.h"
#include "ompi/datatype/loop.h"
#include "ompi/mpi/handle.h"

/* The families by which the standard says which operations suit a type. */
enum ompi_family {
    OMPI_FAMILY_NONE,
    OMPI_FAMILY_C_INTEGER,
    OMPI_FAMILY_INTEGER, /* of Fortran: no logical operations */
    OMPI_FAMILY_REAL,
    OMPI_FAMILY_COMPLEX,
    OMPI_FAMILY_LOGICAL,
    OMPI_FAMILY_BYTE,
    OMPI_FAMILY_PAIR,
};

/* How a predefined type's bits are to be read. */
enum ompi_format {
    OMPI_FORMAT_I8,
    OMPI_FORMAT_I16,
    OMPI_FORMAT_I32,
    OMPI_FORMAT_I64,
    OMPI_FORMAT_I128,
    OMPI_FORMAT_U8,
    OMPI_FORMAT_U16,
    OMPI_FORMAT_U32,
    OMPI_FORMAT_U64,
    OMPI_FORMAT_HALF,
    OMPI_FORMAT_FLOAT,
    OMPI_FORMAT_DOUBLE,
    OMPI_FORMAT_LONG_DOUBLE,
    OMPI_FORMAT_QUAD,
    OMPI_FORMAT_COUNT,
};

/* Resizing sets both, and the markers MPI_LB and MPI_UB one each. */
enum ompi_bound { OMPI_LOWER_BOUND = 1, OMPI_UPPER_BOUND = 2 };

struct ompi_datatype {
    struct ompi_object object;
    MPI_Datatype handle;
    int64_t size; /* bytes of data in one element */
    int64_t lb, extent;
    int64_t true_lb, true_extent;
    bool dense; /* any count of elements is one run of bytes in order, which starts at true_lb */
    bool committed;
    bool predefined;
    uint8_t bounds; /* the ompi_bound bits of those that are explicit in it, or in a type in it */
    int refs;       /* not kept for predefined types */

    /* The predefined type that all its data is of, or NULL. A pair counts as one type. */
    MPI_Datatype basic;
    int64_t elements;      /* as MPI_Get_elements counts them */
    int64_t external_size; /* in external32 */
    struct ompi_loop loop; /* where the data of one element lies */
    uint8_t alignment;
    uint8_t family, format; /* of named types; a complex number has the format of its parts */

    struct ompi_recipe *recipe; /* how it was made; NULL for named types */
    char *name;                 /* from MPI_Type_set_name, or NULL */
    struct ompi_attributes attributes;
};

/* The named types, by handle. Slots between them have no handle. */
enum { OMPI_DATATYPE_FIRST = 0x200, OMPI_DATATYPE_SLOTS = 0xf0 };
extern struct ompi_datatype ompi_named_types[OMPI_DATATYPE_SLOTS];

/* NULL for MPI_DATATYPE_NULL and handles that are not valid. */
static inline struct ompi_datatype *ompi_datatype_from(MPI_Datatype handle)
{
    uintptr_t slot = (uintptr_t)handle - OMPI_DATATYPE_FIRST;
    if (OPAL_LIKELY(slot < OMPI_DATATYPE_SLOTS))
        return ompi_named_types[slot].handle ? &ompi_named_types[slot] : NULL;
    return ompi_handle_is_predefined(handle) ? NULL : ompi_object_from(handle, OMPI_KIND_DATATYPE);
}

static inline MPI_Datatype ompi_datatype_handle(const struct ompi_datatype *type)
{
    return type ? type->handle : MPI_DATATYPE_NULL;
}

/* The predefined type that all of type's data is of, or NULL if it mixes several or is empty. */
static inline struct ompi_datatype *ompi_datatype_basic(const struct ompi_datatype *type)
{
    return ompi_datatype_from(type->basic);
}

/* For messages: the type's name, or some words in its place. */
const char *ompi_datatype_label(const struct ompi_datatype *type);

/* The bytes that count elements reach over, and where those begin: memory of that size serves as a
 * buffer whose address is memory - *first.
 */
static inline size_t ompi_datatype_span(const struct ompi_datatype *type, int64_t count,
                                        int64_t *first)
{
    int64_t reach = count ? (count - 1) * type->extent : 0;
    *first = type->true_lb + OPAL_MIN(reach, 0);
    return count ? (size_t)(type->true_extent + OPAL_MAX(reach, -reach)) : 0;
}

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
