/* SPDX-License-Identifier: BSD-3-Clause */
/* Fortran's callbacks take integer handles and everything by reference, and end with ierror. */
#include "ompi/fortran/callbacks.h"

#include "ompi/communicator/calls.h"
#include "ompi/datatype/calls.h"
#include "ompi/io/datarep.h"
#include "ompi/op/calls.h"
#include "ompi/request/calls.h"
#include "ompi/win/calls.h"

#include <stdlib.h>

static int number_of(void *handle)
{
    int number = 0;
    ompi_f_put_handles(&number, &handle, 1);
    return number;
}

/* Attributes */

static MPI_Aint as_number(const struct ompi_attribute_value *value)
{
    if (value->form == OMPI_VALUE_POINTER)
        return (MPI_Aint)value->pointer;
    return value->form == OMPI_VALUE_INT ? value->integer : value->aint;
}

/* A number in the width that the keyval's callbacks take. */
static struct ompi_attribute_value for_callback(const struct ompi_keyval *keyval, MPI_Aint number)
{
    return keyval->language == &ompi_f_old_keyval_language ? OMPI_F_INT((int)number)
                                                           : OMPI_F_AINT(number);
}

static int copy_attribute(const struct ompi_keyval *keyval, void *handle,
                          struct ompi_attribute_value *value, struct ompi_attribute_value *copy,
                          int *keep)
{
    struct ompi_attribute_value given = for_callback(keyval, as_number(value)),
                                state = for_callback(keyval, (MPI_Aint)keyval->extra_state);
    int number = number_of(handle), key = keyval->key, code = MPI_SUCCESS;
    *copy = for_callback(keyval, 0);
    ((ompi_f_copy_function *)keyval->copy)(&number, &key, &state.aint, &given.aint, &copy->aint,
                                           keep, &code);
    return code;
}

static int discard_attribute(const struct ompi_keyval *keyval, void *handle,
                             struct ompi_attribute_value *value)
{
    struct ompi_attribute_value given = for_callback(keyval, as_number(value)),
                                state = for_callback(keyval, (MPI_Aint)keyval->extra_state);
    int number = number_of(handle), key = keyval->key, code = MPI_SUCCESS;
    ((ompi_f_delete_function *)keyval->discard)(&number, &key, &given.aint, &state.aint, &code);
    return code;
}

const struct ompi_keyval_language ompi_f_keyval_language = {copy_attribute, discard_attribute};
const struct ompi_keyval_language ompi_f_old_keyval_language = {copy_attribute, discard_attribute};

int ompi_f_keyval_create(enum ompi_attribute_kind kind, const struct ompi_keyval_language *language,
                         ompi_f_procedure *copy, ompi_f_procedure *discard, int *key,
                         MPI_Aint extra_state)
{
    struct ompi_keyval keyval = {kind, language, copy, discard, (void *)extra_state};
    return ompi_keyval_create(keyval, key);
}

static int report(int status, const struct ompi_attribute_value *found, MPI_Aint *value, int *flag)
{
    if ((*flag = found != NULL))
        *value = as_number(found);
    return status;
}

int ompi_f_comm_attribute(struct ompi_comm *comm, int key, MPI_Aint *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_comm_find_attribute(comm, key, &found);
    return report(status, found, value, flag);
}

int ompi_f_type_attribute(struct ompi_datatype *type, int key, MPI_Aint *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_attribute_find(ompi_datatype_owner(type), key, &found);
    return report(status, found, value, flag);
}

int ompi_f_win_attribute(struct ompi_win *win, int key, MPI_Aint *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_win_find_attribute(win, key, &found);
    return report(status, found, value, flag);
}

int ompi_f_old_attribute(struct ompi_comm *comm, int key, int *value, int *flag)
{
    MPI_Aint wide = 0;
    int status = ompi_f_comm_attribute(comm, key, &wide, flag);
    if (*flag)
        *value = (int)wide;
    return status;
}

/* Operations */

int ompi_f_op_create(bool large, ompi_f_procedure *function, bool commutative, struct ompi_op **op)
{
    int status = ompi_op_create(large ? NULL : (MPI_User_function *)function,
                                large ? (MPI_User_function_c *)function : NULL, commutative, op);
    if (!status)
        (*op)->is_fortran = true;
    return status;
}

/* Generalised requests */

struct grequest {
    void (*query)(MPI_Aint *state, MPI_Status *status, int *ierror);
    void (*discard)(MPI_Aint *state, int *ierror);
    void (*cancel)(MPI_Aint *state, int *complete, int *ierror);
    MPI_Aint state, *variable;
};

/* Callbacks get a copy of the state, since the program may have passed an expression. One that
 * changes its state expects the program's variable to change, as it does in other MPIs.
 */
static void keep_state(struct grequest *request, MPI_Aint state)
{
    if (state != request->state)
        *request->variable = request->state = state;
}

static int query_request(void *state, MPI_Status *status)
{
    struct grequest *request = state;
    int code = MPI_SUCCESS;
    MPI_Aint given = request->state;
    request->query(&given, status, &code);
    keep_state(request, given);
    return code;
}

static int discard_request(void *state)
{
    struct grequest *request = state;
    int code = MPI_SUCCESS;
    MPI_Aint given = request->state;
    request->discard(&given, &code);
    keep_state(request, given);
    free(request);
    return code;
}

static int cancel_request(void *state, int complete)
{
    struct grequest *request = state;
    int code = MPI_SUCCESS;
    MPI_Aint given = request->state;
    request->cancel(&given, &(int){complete != 0}, &code);
    keep_state(request, given);
    return code;
}

int ompi_f_grequest_start(ompi_f_procedure *query, ompi_f_procedure *discard,
                          ompi_f_procedure *cancel, MPI_Aint *extra_state,
                          struct ompi_request **request)
{
    struct grequest *state = malloc(sizeof *state);
    if (!state)
        return opal_fail_memory();
    *state = (struct grequest){(void *)query, (void *)discard, (void *)cancel, *extra_state,
                               extra_state};
    int status =
        ompi_grequest_start(query_request, discard_request, cancel_request, state, request);
    if (status)
        free(state);
    return status;
}

/* Data representations, which last as long as the process */

struct datarep {
    ompi_f_conversion_function *read, *write;
    void (*extent)(int *type, MPI_Aint *extent, MPI_Aint *state, int *ierror);
    MPI_Aint state;
    bool large;
};

static int convert(struct datarep *datarep, ompi_f_conversion_function *function, void *user_data,
                   MPI_Datatype type, MPI_Count count, void *file_data, MPI_Offset position)
{
    int number = number_of(type), small = (int)count, code = MPI_SUCCESS;
    if (!datarep->large && small != count)
        return MPI_ERR_VALUE_TOO_LARGE;
    function(user_data, &number, datarep->large ? (void *)&count : &small, file_data, &position,
             &datarep->state, &code);
    return code;
}

static int convert_read(void *user_data, MPI_Datatype type, MPI_Count count, void *file_data,
                        MPI_Offset position, void *state)
{
    struct datarep *datarep = state;
    return convert(datarep, datarep->read, user_data, type, count, file_data, position);
}

static int convert_written(void *user_data, MPI_Datatype type, MPI_Count count, void *file_data,
                           MPI_Offset position, void *state)
{
    struct datarep *datarep = state;
    return convert(datarep, datarep->write, user_data, type, count, file_data, position);
}

static int extent_in_file(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    struct datarep *datarep = state;
    int code = MPI_SUCCESS;
    datarep->extent(&(int){number_of(type)}, extent, &datarep->state, &code);
    return code;
}

static ompi_f_procedure *unless_null(ompi_f_conversion_function *given,
                                     MPI_Datarep_conversion_function_c *adapter)
{
    bool is_null = given == mpi_conversion_fn_null_ || given == mpi_conversion_fn_null_c_;
    return is_null ? NULL : (ompi_f_procedure *)adapter;
}

int ompi_f_datarep_register(bool large, const char *name, ompi_f_procedure *read,
                            ompi_f_procedure *write, ompi_f_procedure *extent, MPI_Aint extra_state)
{
    struct datarep *state = malloc(sizeof *state);
    if (!state)
        return opal_fail_memory();
    *state = (struct datarep){(void *)read, (void *)write, (void *)extent, extra_state, large};
    int status =
        ompi_datarep_register(true, name, unless_null(state->read, convert_read),
                              unless_null(state->write, convert_written), extent_in_file, state);
    if (status)
        free(state);
    else
        ompi_datarep_own_state();
    return status;
}
