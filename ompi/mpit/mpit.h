/* SPDX-License-Identifier: BSD-3-Clause */
/* The tool information interface, MPI_T. Its calls return their own codes, and raise no errors. */
#pragma once

#include "ompi/info/info.h"
#include "opal/mca/base/param.h"

/* How often MPI_T_init_thread has been called, less MPI_T_finalize. */
extern int ompi_t_users;

/* Results that the caller may decline with a null pointer. */
#define OMPI_T_PUT(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

static inline int ompi_t_put_number(int *to, size_t number)
{
    OMPI_T_PUT(to, (int)number);
    return to ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

/* By the standard's convention: *length gives the room, and learns the length with the NUL. */
void ompi_t_put_string(const char *text, char *to, int *length);

/* A new, empty info object: this interface has no hints. */
int ompi_t_put_info(MPI_Info *info);

/* An MPI_T_enum. Its items count from 0. */
struct ompi_t_enum {
    const char *name;
    const char *items; /* "a|b|c" */
};

/* The catalog, which is read when it is first needed, since that opens every plugin. */

struct ompi_t_cvar {
    const struct opal_param *param;
    struct ompi_t_enum choices;
    int category;
};

struct ompi_t_category {
    char name[64];
    const char *help;
    int parent; /* or -1 */
};

extern struct ompi_t_catalog {
    struct ompi_t_cvar *cvars;
    struct ompi_t_category *categories;
    size_t cvar_count, category_count;
} ompi_t_catalog;

/* MPI_SUCCESS once MPI_T is initialised and the catalog is read. */
OPAL_MUST_CHECK int ompi_t_catalog_status(void);
void ompi_t_catalog_clear(void);

/* The name of the category of a performance variable or an event. NULL past the last one. */
const char *ompi_t_pvar_category(int index);
const char *ompi_t_event_category(int index);

/* Release what the program has not, at the last MPI_T_finalize. */
void ompi_t_pvar_clear(void);
void ompi_t_event_clear(void);

enum ompi_t_member { OMPI_T_CVARS, OMPI_T_PVARS, OMPI_T_EVENTS, OMPI_T_CATEGORIES };

/* The MPI calls. */
int ompi_t_init(int required, int *provided);
int ompi_t_finalize(void);
int ompi_t_enum_info(MPI_T_enum handle, int *count, char *name, int *name_length);
int ompi_t_enum_item(MPI_T_enum handle, int index, int *value, char *name, int *name_length);

int ompi_t_category_count(int *count);
int ompi_t_category_index(const char *name, int *index);
int ompi_t_category_info(int index, char *name, int *name_length, char *help, int *help_length,
                         int *cvars, int *pvars, int *categories);
int ompi_t_category_members(enum ompi_t_member kind, int index, int room, int *members, int *count);

int ompi_t_cvar_count(int *count);
int ompi_t_cvar_index(const char *name, int *index);
int ompi_t_cvar_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *type,
                     MPI_T_enum *choices, char *help, int *help_length, int *bind, int *scope);
int ompi_t_cvar_open(int index, MPI_T_cvar_handle *handle, int *count);
int ompi_t_cvar_close(MPI_T_cvar_handle *handle);
int ompi_t_cvar_read(MPI_T_cvar_handle handle, void *value);
int ompi_t_cvar_write(MPI_T_cvar_handle handle, const void *value);

enum ompi_t_action { OMPI_T_START, OMPI_T_STOP, OMPI_T_RESET };

int ompi_t_pvar_count(int *count);
int ompi_t_pvar_index(const char *name, int var_class, int *index);
int ompi_t_pvar_info(int index, char *name, int *name_length, int *verbosity, int *var_class,
                     MPI_Datatype *type, MPI_T_enum *choices, char *help, int *help_length,
                     int *bind, int *readonly, int *continuous, int *atomic);
int ompi_t_session_create(MPI_T_pvar_session *handle);
int ompi_t_session_free(MPI_T_pvar_session *handle);
int ompi_t_pvar_open(MPI_T_pvar_session session, int index, void *object, MPI_T_pvar_handle *handle,
                     int *count);
int ompi_t_pvar_close(MPI_T_pvar_session session, MPI_T_pvar_handle *handle);
int ompi_t_pvar_act(enum ompi_t_action action, MPI_T_pvar_session session,
                    MPI_T_pvar_handle handle);
int ompi_t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value, bool reset);
int ompi_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *value);

int ompi_t_source_info(int index, char *name, int *name_length, char *help, int *help_length,
                       MPI_T_source_order *order, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                       MPI_Info *info);
int ompi_t_source_time(int index, MPI_Count *time);
int ompi_t_event_count(int *count);
int ompi_t_event_index(const char *name, int *index);
int ompi_t_event_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *types,
                      MPI_Aint *displacements, int *count, MPI_T_enum *fields, MPI_Info *info,
                      char *help, int *help_length, int *bind);
int ompi_t_event_open(int index, MPI_T_event_registration *handle);
int ompi_t_event_close(MPI_T_event_registration handle, void *state,
                       MPI_T_event_free_cb_function *callback);
int ompi_t_event_register(MPI_T_event_registration handle, MPI_T_cb_safety safety, void *state,
                          MPI_T_event_cb_function *callback);

/* For the calls whose settings have no effect here: hints, and the handler of dropped events. */
int ompi_t_event_check(MPI_T_event_registration handle);
int ompi_t_event_hints(MPI_T_event_registration handle, MPI_Info *info);

int ompi_t_event_copy(MPI_T_event_instance handle, void *fields);
int ompi_t_event_read(MPI_T_event_instance handle, int field, void *value);
int ompi_t_event_time(MPI_T_event_instance handle, MPI_Count *time);
