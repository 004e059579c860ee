/* SPDX-License-Identifier: BSD-3-Clause */
/* Control variables: the MCA parameters. A handle is the address of the catalog's row. */
#include "ompi/mpit/mpit.h"

#include "ompi/instance/instance.h"

#include <stdio.h>
#include <string.h>

enum { STRING_ROOM = 2048 };

static const MPI_Datatype types[] = {
    [OPAL_PARAM_TYPE_BOOL] = MPI_INT,           [OPAL_PARAM_TYPE_INT] = MPI_INT,
    [OPAL_PARAM_TYPE_SIZE] = MPI_UNSIGNED_LONG, [OPAL_PARAM_TYPE_TIME] = MPI_DOUBLE,
    [OPAL_PARAM_TYPE_STRING] = MPI_CHAR,        [OPAL_PARAM_TYPE_CHOICE] = MPI_INT,
};

static struct ompi_t_cvar *cvar_at(int index)
{
    return (size_t)index < ompi_t_catalog.cvar_count ? &ompi_t_catalog.cvars[index] : NULL;
}

static struct ompi_t_cvar *cvar_of(MPI_T_cvar_handle handle)
{
    size_t index =
        ((uintptr_t)handle - (uintptr_t)ompi_t_catalog.cvars) / sizeof(struct ompi_t_cvar);
    return index < ompi_t_catalog.cvar_count ? &ompi_t_catalog.cvars[index] : NULL;
}

int ompi_t_cvar_count(int *count)
{
    return ompi_t_put_number(count, ompi_t_catalog.cvar_count);
}

int ompi_t_cvar_index(const char *name, int *index)
{
    for (size_t i = 0; name && i < ompi_t_catalog.cvar_count; i++)
        if (!strcmp(ompi_t_catalog.cvars[i].param->name, name))
            return ompi_t_put_number(index, i);
    return MPI_T_ERR_INVALID_NAME;
}

int ompi_t_cvar_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *type,
                     MPI_T_enum *choices, char *help, int *help_length, int *bind, int *scope)
{
    struct ompi_t_cvar *cvar = cvar_at(index);
    if (!cvar)
        return MPI_T_ERR_INVALID_INDEX;
    ompi_t_put_string(cvar->param->name, name, name_length);
    ompi_t_put_string(cvar->param->help, help, help_length);
    OMPI_T_PUT(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    OMPI_T_PUT(type, types[cvar->param->type]);
    OMPI_T_PUT(choices, cvar->choices.items ? (MPI_T_enum)&cvar->choices : MPI_T_ENUM_NULL);
    OMPI_T_PUT(bind, MPI_T_BIND_NO_OBJECT);
    OMPI_T_PUT(scope, MPI_T_SCOPE_ALL_EQ);
    return MPI_SUCCESS;
}

int ompi_t_cvar_open(int index, MPI_T_cvar_handle *handle, int *count)
{
    struct ompi_t_cvar *cvar = cvar_at(index);
    if (!cvar || !handle)
        return cvar ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_INDEX;
    *handle = (MPI_T_cvar_handle)cvar;
    OMPI_T_PUT(count, cvar->param->type == OPAL_PARAM_TYPE_STRING ? STRING_ROOM : 1);
    return MPI_SUCCESS;
}

int ompi_t_cvar_close(MPI_T_cvar_handle *handle)
{
    if (!handle || !cvar_of(*handle))
        return MPI_T_ERR_INVALID_HANDLE;
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int ompi_t_cvar_read(MPI_T_cvar_handle handle, void *value)
{
    const struct ompi_t_cvar *cvar = cvar_of(handle);
    if (!cvar || !value)
        return cvar ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE;
    const struct opal_param *param = cvar->param;
    if (param->type == OPAL_PARAM_TYPE_STRING) {
        const char *text = *(const char **)param->value;
        snprintf(value, STRING_ROOM, "%s", text ? text : "");
    } else if (param->type == OPAL_PARAM_TYPE_BOOL) {
        *(int *)value = *(bool *)param->value;
    } else {
        memcpy(value, param->value, types[param->type] == MPI_INT ? sizeof(int) : sizeof(double));
    }
    return MPI_SUCCESS;
}

/* As the user would have written it. */
static int value_as_text(struct ompi_t_cvar *cvar, const void *value, char *text)
{
    switch (cvar->param->type) {
    case OPAL_PARAM_TYPE_CHOICE:
        return ompi_t_enum_item((MPI_T_enum)&cvar->choices, *(const int *)value, NULL, text,
                                &(int){STRING_ROOM});
    case OPAL_PARAM_TYPE_STRING:
        return snprintf(text, STRING_ROOM, "%s", (const char *)value) >= STRING_ROOM;
    case OPAL_PARAM_TYPE_SIZE:
        return snprintf(text, STRING_ROOM, "%lu", *(const unsigned long *)value) < 0;
    case OPAL_PARAM_TYPE_TIME:
        return snprintf(text, STRING_ROOM, "%.9f", *(const double *)value) < 0;
    default:
        return snprintf(text, STRING_ROOM, "%d", *(const int *)value) < 0;
    }
}

/* A value that the parameter refuses is replaced by the one before it. */
static int set(const struct opal_param *param, const char *text)
{
    const struct opal_param table[] = {*param, {0}};
    const struct opal_setting *setting = opal_param_setting(param->name);
    const char *current = setting ? setting->text : param->default_text;
    char before[STRING_ROOM];
    snprintf(before, sizeof before, "%s", current ? current : "");
    if (opal_param_set(param->name, text, OPAL_SOURCE_COMMAND_LINE))
        return MPI_T_ERR_MEMORY;
    if (!opal_param_register(table))
        return MPI_SUCCESS;
    bool restored = !opal_param_set(param->name, before, OPAL_SOURCE_COMMAND_LINE) &&
                    !opal_param_register(table);
    return restored ? MPI_T_ERR_INVALID : MPI_T_ERR_MEMORY;
}

/* Ranks have acted on their parameters, and agreed on what follows from them, once MPI is open. */
int ompi_t_cvar_write(MPI_T_cvar_handle handle, const void *value)
{
    struct ompi_t_cvar *cvar = cvar_of(handle);
    char text[STRING_ROOM];
    if (!cvar)
        return MPI_T_ERR_INVALID_HANDLE;
    if (ompi_instance_is_open)
        return MPI_T_ERR_CVAR_SET_NOT_NOW;
    return !value || value_as_text(cvar, value, text) ? MPI_T_ERR_INVALID : set(cvar->param, text);
}
