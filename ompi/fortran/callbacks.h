/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls that take a Fortran procedure, and attributes as Fortran sees them. */
#pragma once

#include "ompi/attribute/attribute.h"
#include "ompi/fortran/convert.h"

struct ompi_comm;
struct ompi_datatype;
struct ompi_op;
struct ompi_request;
struct ompi_win;

#define OMPI_F_AINT(value) ((struct ompi_attribute_value){OMPI_VALUE_AINT, .aint = (value)})
#define OMPI_F_INT(value) ((struct ompi_attribute_value){OMPI_VALUE_INT, .integer = (value)})

/* The old callbacks have default integers for values and for the extra state. */
extern const struct ompi_keyval_language ompi_f_keyval_language, ompi_f_old_keyval_language;

int ompi_f_keyval_create(enum ompi_attribute_kind kind, const struct ompi_keyval_language *language,
                         ompi_f_procedure *copy, ompi_f_procedure *discard, int *key,
                         MPI_Aint extra_state);
int ompi_f_comm_attribute(struct ompi_comm *comm, int key, MPI_Aint *value, int *flag);
int ompi_f_type_attribute(struct ompi_datatype *type, int key, MPI_Aint *value, int *flag);
int ompi_f_win_attribute(struct ompi_win *win, int key, MPI_Aint *value, int *flag);
int ompi_f_old_attribute(struct ompi_comm *comm, int key, int *value, int *flag);

int ompi_f_op_create(bool large, ompi_f_procedure *function, bool commutative, struct ompi_op **op);
int ompi_f_grequest_start(ompi_f_procedure *query, ompi_f_procedure *discard,
                          ompi_f_procedure *cancel, MPI_Aint *extra_state,
                          struct ompi_request **request);
int ompi_f_datarep_register(bool large, const char *name, ompi_f_procedure *read,
                            ompi_f_procedure *write, ompi_f_procedure *extent,
                            MPI_Aint extra_state);

/* Values, the extra state and counts are of either width. */
typedef void ompi_f_copy_function(int *handle, int *key, void *state, void *value, void *copy,
                                  int *keep, int *ierror);
typedef void ompi_f_delete_function(int *handle, int *key, void *value, void *state, int *ierror);
typedef void ompi_f_conversion_function(void *user_data, int *type, void *count, void *file_data,
                                        MPI_Offset *position, MPI_Aint *state, int *ierror);

/* The predefined callbacks. The last two are known by their addresses, and not for calling. */
ompi_f_copy_function mpi_null_copy_fn_, mpi_dup_fn_, mpi_comm_dup_fn_;
ompi_f_delete_function mpi_null_delete_fn_;
ompi_f_conversion_function mpi_conversion_fn_null_, mpi_conversion_fn_null_c_;
