/* SPDX-License-Identifier: BSD-3-Clause */
/* A datatype as an object of the program: its life and its name. */
#include "ompi/datatype/calls.h"
#include "ompi/datatype/named.h"
#include "ompi/mpi/name.h"

#include <stdlib.h>
#include <string.h>

int ompi_datatype_dup(struct ompi_datatype *type, struct ompi_datatype **copy)
{
    int status = ompi_datatype_construct(OMPI_RECIPE(DUP, &type->handle, 1), copy);
    if (status)
        return status;
    (*copy)->committed = type->committed;
    status = ompi_attributes_copy(ompi_datatype_owner(type), ompi_datatype_owner(*copy));
    if (status)
        ompi_datatype_release(*copy);
    return status;
}

/* A type is compiled when it is made, since the types that are made from it need its loops. */
int ompi_datatype_commit(struct ompi_datatype *type)
{
    type->committed = true;
    return MPI_SUCCESS;
}

/* The handle stays valid while the type is in use, because users' operations are given it. */
int ompi_datatype_free(struct ompi_datatype *type)
{
    if (type->predefined)
        return opal_fail(MPI_ERR_TYPE, "%s is predefined, and cannot be freed",
                         ompi_datatype_label(type));
    if (!type->recipe->handles)
        return opal_fail(MPI_ERR_TYPE, "the datatype has already been freed");
    int status = type->recipe->handles == 1 ? ompi_attributes_clear(ompi_datatype_owner(type)) : 0;
    if (status)
        return status;
    type->recipe->handles--;
    ompi_datatype_release(type);
    return MPI_SUCCESS;
}

int ompi_datatype_set_name(struct ompi_datatype *type, const char *name)
{
    return ompi_name_set(&type->name, name);
}

int ompi_datatype_get_name(const struct ompi_datatype *type, char *name, int *length)
{
    const char *text =
        type && type->name ? type->name : ompi_named_type_name(ompi_datatype_handle(type));
    *length = (int)strlen(text);
    memcpy(name, text, *length + 1);
    return MPI_SUCCESS;
}

int ompi_datatype_value_index(const struct ompi_datatype *value, const struct ompi_datatype *index,
                              struct ompi_datatype **pair)
{
    *pair = ompi_datatype_from(ompi_pair_of(value->handle, index->handle));
    return MPI_SUCCESS;
}
