/* SPDX-License-Identifier: BSD-3-Clause */
/* Datatypes for Fortran's numeric kinds, chosen by size or by precision and range. */
#include "ompi/datatype/calls.h"
#include "ompi/datatype/shape.h"

#include <float.h>
#include <stdlib.h>

/* In the order in which selected_int_kind() and selected_real_kind() try them. */
static const struct kind {
    int combiner;
    int precision, range; /* in decimal digits */
    MPI_Datatype type;
} kinds[] = {
    {MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1},
    {MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2},
    {MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4},
    {MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8},
    {MPI_COMBINER_F90_INTEGER, 0, 38, MPI_INTEGER16},
    {MPI_COMBINER_F90_REAL, FLT_DIG, -FLT_MIN_10_EXP, MPI_REAL4},
    {MPI_COMBINER_F90_REAL, DBL_DIG, -DBL_MIN_10_EXP, MPI_REAL8},
    {MPI_COMBINER_F90_REAL, LDBL_DIG, -LDBL_MIN_10_EXP, MPI_LONG_DOUBLE},
    {MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16},
    {MPI_COMBINER_F90_COMPLEX, FLT_DIG, -FLT_MIN_10_EXP, MPI_COMPLEX8},
    {MPI_COMBINER_F90_COMPLEX, DBL_DIG, -DBL_MIN_10_EXP, MPI_COMPLEX16},
    {MPI_COMBINER_F90_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP, MPI_C_LONG_DOUBLE_COMPLEX},
    {MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32},
};

static const struct {
    int type_class;
    MPI_Datatype types[5];
} classes[] = {
    {MPI_TYPECLASS_INTEGER,
     {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16}},
    {MPI_TYPECLASS_REAL, {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16}},
    {MPI_TYPECLASS_COMPLEX, {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}},
};

/* The types made so far. They count as predefined, so they last as long as the process. */
struct made {
    SLIST_ENTRY(made) link;
    int precision, range;
    struct ompi_datatype *type;
};

static SLIST_HEAD(, made) all_made;

static int make(const struct kind *kind, int precision, int range, struct ompi_datatype **type)
{
    int both[] = {precision, range};
    int skip = kind->combiner == MPI_COMBINER_F90_INTEGER;
    struct ompi_recipe recipe = {
        .combiner = kind->combiner,
        .arguments = {OMPI_ARGUMENT(INTEGER, &both[skip], 2 - skip)},
    };
    struct made *made = malloc(sizeof *made);
    int status = made ? ompi_datatype_create(&recipe, type) : opal_fail_memory();
    if (status) {
        free(made);
        return status;
    }
    *made = (struct made){.precision = precision, .range = range, .type = *type};
    SLIST_INSERT_HEAD(&all_made, made, link);
    (*type)->predefined = (*type)->committed = true;
    struct ompi_shape shape = ompi_shape_of(ompi_datatype_from(kind->type));
    return ompi_shape_finish(&(struct ompi_build){.type = *type}, &shape);
}

int ompi_datatype_f90(int combiner, int precision, int range, struct ompi_datatype **type)
{
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return opal_fail(MPI_ERR_ARG, "neither a precision nor a range is given");
    struct made *made;
    SLIST_FOREACH(made, &all_made, link)
        if (made->type->recipe->combiner == combiner && made->precision == precision &&
            made->range == range) {
            *type = made->type;
            return MPI_SUCCESS;
        }
    for (const struct kind *kind = kinds; kind < kinds + OPAL_COUNT_OF(kinds); kind++)
        if (kind->combiner == combiner && kind->precision >= precision && kind->range >= range)
            return make(kind, precision, range, type);
    return opal_fail(MPI_ERR_ARG, "no Fortran kind has a precision of %d and a range of %d",
                     OPAL_MAX(precision, 0), OPAL_MAX(range, 0));
}

int ompi_datatype_match_size(int type_class, int size, struct ompi_datatype **type)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(classes); i++) {
        if (classes[i].type_class != type_class)
            continue;
        for (size_t j = 0; j < OPAL_COUNT_OF(classes[i].types); j++)
            if ((*type = ompi_datatype_from(classes[i].types[j])) && (*type)->size == size)
                return MPI_SUCCESS;
        return opal_fail(MPI_ERR_ARG, "size is %d, which no type of that class has", size);
    }
    return opal_fail(MPI_ERR_ARG, "typeclass is %d, which is not an MPI_TYPECLASS_ constant",
                     type_class);
}
