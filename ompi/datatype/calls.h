/* SPDX-License-Identifier: BSD-3-Clause */
/* What the bindings of datatype.api call. */
#pragma once

#include "ompi/datatype/recipe.h"

/* construct.c */
int ompi_datatype_construct(const struct ompi_recipe *recipe, struct ompi_datatype **type);

/* datatype.c */
int ompi_datatype_dup(struct ompi_datatype *type, struct ompi_datatype **copy);
int ompi_datatype_commit(struct ompi_datatype *type);
int ompi_datatype_free(struct ompi_datatype *type);
int ompi_datatype_set_name(struct ompi_datatype *type, const char *name);
int ompi_datatype_get_name(const struct ompi_datatype *type, char *name, int *length);
int ompi_datatype_value_index(const struct ompi_datatype *value, const struct ompi_datatype *index,
                              struct ompi_datatype **pair);

static inline struct ompi_attribute_owner ompi_datatype_owner(struct ompi_datatype *type)
{
    return (struct ompi_attribute_owner){OMPI_ATTRIBUTE_TYPE, type->handle, &type->attributes};
}

/* For the calls that only read a field or two. */
static inline int ompi_datatype_answer(int64_t value, int64_t *answer)
{
    *answer = value;
    return MPI_SUCCESS;
}

static inline int ompi_datatype_bounds(int64_t lb, int64_t extent, int64_t *lb_answer,
                                       int64_t *extent_answer)
{
    *lb_answer = lb;
    return ompi_datatype_answer(extent, extent_answer);
}

/* decode.c. large_counts is NULL in the plain forms. */
int ompi_datatype_envelope(const struct ompi_datatype *type, int64_t *integers, int64_t *addresses,
                           int64_t *large_counts, int64_t *datatypes, int *combiner);

struct ompi_contents {
    int64_t max_integers, max_addresses, max_large_counts, max_datatypes;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    MPI_Datatype *datatypes;
};

int ompi_datatype_contents(const struct ompi_datatype *type, bool large, struct ompi_contents room);

/* elements.c */
int ompi_get_count(const MPI_Status *status, const struct ompi_datatype *type, int64_t *count);
int ompi_get_elements(const MPI_Status *status, const struct ompi_datatype *type, int64_t *count);
int ompi_status_set_elements(MPI_Status *status, const struct ompi_datatype *type, int64_t count);

/* fortran.c. Precision or range may be MPI_UNDEFINED. */
int ompi_datatype_f90(int combiner, int precision, int range, struct ompi_datatype **type);
int ompi_datatype_match_size(int type_class, int size, struct ompi_datatype **type);

/* pack.c */
enum ompi_representation { OMPI_NATIVE, OMPI_EXTERNAL32 };

int ompi_pack_size(enum ompi_representation representation, int64_t count,
                   const struct ompi_datatype *type, int64_t *size);
int ompi_pack(enum ompi_representation representation, const void *buffer, int64_t count,
              const struct ompi_datatype *type, void *packed, int64_t size, int64_t *position);
int ompi_unpack(enum ompi_representation representation, const void *packed, int64_t size,
                int64_t *position, void *buffer, int64_t count, const struct ompi_datatype *type);
