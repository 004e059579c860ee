/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/io/datarep.h"

#include "ompi/datatype/calls.h"
#include "ompi/datatype/cursor.h"
#include "ompi/datatype/external32.h"
#include "ompi/progress/lock.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct ompi_datarep {
    char name[MPI_MAX_DATAREP_STRING];
    bool large;
    void (*convert[2])(void); /* for reading and for writing; NULL copies the bytes */
    MPI_Datarep_extent_function *extent;
    void *state;
    struct ompi_datarep *next;
    bool owns_state;
};

static const struct ompi_datarep external32 = {"external32"};
static struct ompi_datarep *registered;

int ompi_datarep_find(const char *name, const struct ompi_datarep **datarep)
{
    *datarep = strcasecmp(name, external32.name) ? NULL : &external32;
    if (*datarep || !strcasecmp(name, "native") || !strcasecmp(name, "internal"))
        return OPAL_OK;
    for (*datarep = registered; *datarep; *datarep = (*datarep)->next)
        if (!strcmp((*datarep)->name, name))
            return OPAL_OK;
    return opal_fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%s\", which is not registered",
                     name);
}

int ompi_datarep_register(bool large, const char *name, void (*read)(void), void (*write)(void),
                          MPI_Datarep_extent_function *extent, void *state)
{
    if (!*name || strlen(name) >= MPI_MAX_DATAREP_STRING)
        return opal_fail(MPI_ERR_ARG, "datarep must have 1 to %d characters",
                         MPI_MAX_DATAREP_STRING - 1);
    if (!ompi_datarep_find(name, &(const struct ompi_datarep *){NULL}))
        return opal_fail(MPI_ERR_DUP_DATAREP, "\"%s\" is registered already", name);
    struct ompi_datarep *datarep = malloc(sizeof *datarep);
    if (!datarep)
        return opal_fail_memory();
    *datarep = (struct ompi_datarep){"", large, {read, write}, extent, state, registered};
    snprintf(datarep->name, sizeof datarep->name, "%s", name);
    registered = datarep;
    return OPAL_OK;
}

void ompi_datarep_own_state(void)
{
    registered->owns_state = true;
}

void ompi_datarep_forget_all(void)
{
    for (struct ompi_datarep *datarep; (datarep = registered); free(datarep)) {
        registered = datarep->next;
        if (datarep->owns_state)
            free(datarep->state);
    }
}

static int lay_out_predefined(const struct ompi_datarep *datarep, const struct ompi_datatype *type,
                              struct ompi_datatype **layout)
{
    MPI_Aint size = type->external_size;
    bool failed =
        datarep->extent && (datarep->extent(type->handle, &size, datarep->state) || size <= 0);
    ompi_lock_catch_up();
    if (failed)
        return opal_fail(MPI_ERR_CONVERSION, "the extent function of \"%s\" has failed for %s",
                         datarep->name, ompi_datatype_label(type));
    return ompi_datatype_construct(
        OMPI_RECIPE(CONTIGUOUS, &ompi_byte->handle, 1, OMPI_ARGUMENT(COUNT, &size, 1)), layout);
}

/* The same recipe with other ingredients. Displacements in bytes stay, as the standard says. */
static int lay_out_derived(const struct ompi_datarep *datarep, struct ompi_recipe recipe,
                           struct ompi_datatype **layout)
{
    MPI_Datatype *parts = calloc((size_t)recipe.type_count + 1, sizeof(MPI_Datatype));
    if (!parts)
        return opal_fail_memory();
    int status = OPAL_OK;
    for (int64_t i = 0; !status && i < recipe.type_count; i++) {
        struct ompi_datatype *part;
        if (!(status = ompi_datarep_layout(datarep, ompi_recipe_type(&recipe, i), &part)))
            parts[i] = part->handle;
    }
    recipe.types = parts;
    if (!status)
        status = ompi_datatype_construct(&recipe, layout);
    for (int64_t i = 0; parts[i]; i++)
        ompi_datatype_release(ompi_datatype_from(parts[i]));
    free(parts);
    return status;
}

int ompi_datarep_layout(const struct ompi_datarep *datarep, struct ompi_datatype *type,
                        struct ompi_datatype **layout)
{
    const struct ompi_datatype *basic = ompi_datatype_basic(type);
    if (!datarep || (datarep == &external32 && basic && basic->external_size == basic->extent)) {
        ompi_datatype_retain(*layout = type);
        return OPAL_OK;
    }
    return type->predefined ? lay_out_predefined(datarep, type, layout)
                            : lay_out_derived(datarep, *type->recipe, layout);
}

int ompi_datarep_extent(const struct ompi_datarep *datarep, struct ompi_datatype *type,
                        int64_t *extent)
{
    struct ompi_datatype *layout;
    int status = ompi_datarep_layout(datarep, type, &layout);
    if (status)
        return status;
    *extent = layout->extent;
    ompi_datatype_release(layout);
    return OPAL_OK;
}

/* The program's functions count predefined items. */
static int call_converter(const struct ompi_datarep *datarep, bool write, void *buffer,
                          int64_t items, MPI_Datatype type, void *packed)
{
    void (*function)(void) = datarep->convert[write];
    if (!datarep->large && items > INT_MAX)
        return opal_fail(MPI_ERR_VALUE_TOO_LARGE,
                         "\"%s\" needs MPI_Register_datarep_c for %lld items", datarep->name,
                         (long long)items);
    int code = datarep->large
                   ? ((MPI_Datarep_conversion_function_c *)function)(buffer, type, items, packed, 0,
                                                                     datarep->state)
                   : ((MPI_Datarep_conversion_function *)function)(buffer, type, (int)items, packed,
                                                                   0, datarep->state);
    ompi_lock_catch_up();
    return code ? opal_fail(MPI_ERR_CONVERSION, "the conversion function of \"%s\" returned %d",
                            datarep->name, code)
                : OPAL_OK;
}

int ompi_datarep_convert(const struct ompi_datarep *datarep, bool write, void *buffer,
                         int64_t count, const struct ompi_datatype *type, void *packed)
{
    if (datarep->convert[write])
        return call_converter(datarep, write, buffer, count * type->elements, type->handle, packed);
    if (datarep == &external32 && write)
        return ompi_external32_pack(buffer, count, type, packed);

    struct ompi_cursor data = ompi_cursor_of(buffer, count, type);
    if (datarep == &external32)
        ompi_external32_unpack(buffer, count, type, packed);
    else if (write)
        ompi_cursor_pack(&data, packed, data.size);
    else
        ompi_cursor_unpack(&data, packed, data.size);
    return OPAL_OK;
}
