/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/errhandler/errhandler.h"

#include "ompi/communicator/communicator.h"
#include "ompi/progress/lock.h"
#include "ompi/runtime/rte.h"
#include "opal/mca/base/param.h"
#include "opal/util/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ompi_errhandler {
    struct ompi_object object;
    MPI_Errhandler handle;
    void (*function)(void); /* NULL in the predefined ones, which suit all objects */
    enum ompi_kind suits;
    int refs;
    const char *name; /* of a predefined one, as an info value */
    bool is_fortran;
};

/* In the order of the choices of mpi_initial_errhandler. */
static struct ompi_errhandler predefined[] = {
    {.handle = MPI_ERRORS_ARE_FATAL, .name = "mpi_errors_are_fatal"},
    {.handle = MPI_ERRORS_ABORT, .name = "mpi_errors_abort"},
    {.handle = MPI_ERRORS_RETURN, .name = "mpi_errors_return"},
};

static int initial_choice;

static const struct opal_param errhandler_params[] = {
    OPAL_PARAM_CHOICE("mpi_initial_errhandler", &initial_choice, "mpi_errors_are_fatal",
                      "mpi_errors_are_fatal|mpi_errors_abort|mpi_errors_return",
                      "The error handler of MPI_COMM_WORLD and MPI_COMM_SELF at the start, and of "
                      "errors outside MPI_Init and MPI_Finalize"),
    {0},
};
OPAL_PARAM_GROUP("mpi", errhandler_params)

/* From ompi_errors_blame(), with a reference to its handler. */
static _Thread_local struct ompi_errors blamed;

static struct ompi_errhandler *or_initial(struct ompi_errhandler *handler)
{
    if (handler)
        return handler;
    if (opal_param_register(errhandler_params))
        opal_warn("%s", opal_error_text());
    return &predefined[initial_choice];
}

const char *ompi_errhandler_initial_name(void)
{
    return or_initial(NULL)->name;
}

struct ompi_errhandler *ompi_errhandler_from(MPI_Errhandler handle)
{
    if (!ompi_handle_is_predefined(handle))
        return ompi_object_from(handle, OMPI_KIND_ERRHANDLER);
    for (size_t i = 0; i < OPAL_COUNT_OF(predefined); i++)
        if (predefined[i].handle == handle)
            return &predefined[i];
    return NULL;
}

MPI_Errhandler ompi_errhandler_handle(struct ompi_errhandler *handler)
{
    return handler ? handler->handle : MPI_ERRHANDLER_NULL;
}

static struct ompi_errhandler *retain(struct ompi_errhandler *handler)
{
    if (handler && handler->function)
        handler->refs++;
    return handler;
}

int ompi_errhandler_free(struct ompi_errhandler *handler)
{
    if (handler && handler->function && --handler->refs == 0) {
        ompi_object_retire(&handler->object);
        free(handler);
    }
    return MPI_SUCCESS;
}

int ompi_errhandler_create(enum ompi_kind kind, void (*function)(void),
                           struct ompi_errhandler **handler)
{
    if (!(*handler = malloc(sizeof **handler)))
        return opal_fail_memory();
    **handler = (struct ompi_errhandler){.object.kind = OMPI_KIND_ERRHANDLER,
                                         .handle = (MPI_Errhandler)*handler,
                                         .function = function,
                                         .suits = kind,
                                         .refs = 1};
    return MPI_SUCCESS;
}

int ompi_errhandler_create_fortran(enum ompi_kind kind, void (*function)(void),
                                   struct ompi_errhandler **handler)
{
    int status = ompi_errhandler_create(kind, function, handler);
    if (!status)
        (*handler)->is_fortran = true;
    return status;
}

int ompi_errhandler_check(const struct ompi_errhandler *handler, enum ompi_kind kind)
{
    if (handler && handler->function && handler->suits != kind)
        return opal_fail(MPI_ERR_ERRHANDLER, "errhandler was made for another kind of object");
    return MPI_SUCCESS;
}

void ompi_errors_init(struct ompi_errors *errors, enum ompi_kind kind, void *handle,
                      struct ompi_errhandler *handler)
{
    *errors = (struct ompi_errors){kind, handle, retain(handler)};
}

void ompi_errors_clear(struct ompi_errors *errors)
{
    ompi_errhandler_free(errors->handler);
    *errors = (struct ompi_errors){0};
}

int ompi_errors_set_handler(struct ompi_errors *errors, struct ompi_errhandler *handler)
{
    int status = ompi_errhandler_check(handler, errors->kind);
    if (status)
        return status;
    struct ompi_errhandler *former = errors->handler;
    errors->handler = retain(handler);
    return ompi_errhandler_free(former);
}

int ompi_errors_get_handler(const struct ompi_errors *errors, struct ompi_errhandler **handler)
{
    *handler = retain(or_initial(errors->handler));
    return MPI_SUCCESS;
}

void ompi_errors_blame(const struct ompi_errors *errors)
{
    if (errors) {
        ompi_errors_clear(&blamed);
        ompi_errors_init(&blamed, errors->kind, errors->handle, errors->handler);
    }
}

/* The function may never return, as when it throws an exception, so it runs without the lock.
 * It may change the code, which is the one that the call is to return.
 */
static int call_function(const struct ompi_errhandler *handler, enum ompi_kind kind, void *handle,
                         int code)
{
    void (*function)(void) = handler->function;
    MPI_Fint number = handler->is_fortran ? ompi_handle_to_int(handle) : 0;
    int depth = ompi_lock_suspend();
    if (handler->is_fortran)
        ((void (*)(MPI_Fint *, MPI_Fint *))function)(&number, &code);
    else if (kind == OMPI_KIND_COMM)
        ((MPI_Comm_errhandler_function *)function)(&(MPI_Comm){handle}, &code);
    else if (kind == OMPI_KIND_SESSION)
        ((MPI_Session_errhandler_function *)function)(&(MPI_Session){handle}, &code);
    else if (kind == OMPI_KIND_WIN)
        ((MPI_Win_errhandler_function *)function)(&(MPI_Win){handle}, &code);
    else
        ((MPI_File_errhandler_function *)function)(&(MPI_File){handle}, &code);
    ompi_lock_resume(depth);
    ompi_lock_catch_up();
    return code;
}

_Noreturn static void end_job(int code, const char *explanation)
{
    const char *class_name = ompi_error_class_name(code);
    char reason[2 * MPI_MAX_ERROR_STRING];
    if (class_name && strstr(explanation, class_name))
        snprintf(reason, sizeof reason, "%s", explanation);
    else if (class_name)
        snprintf(reason, sizeof reason, "%s (%s)", explanation, class_name);
    else
        snprintf(reason, sizeof reason, "%s (error code %d)", explanation, code);
    int error_class = MPI_SUCCESS;
    ompi_error_class(code, &error_class);
    ompi_rte_abort(error_class ? error_class : MPI_ERR_UNKNOWN, reason);
}

/* Give a code, which opal_error_text() explains, to the handler of the blamed object. */
static int deliver(int code)
{
    char explanation[MPI_MAX_ERROR_STRING]; /* reading the parameter may replace the text */
    snprintf(explanation, sizeof explanation, "%s", opal_error_text());
    struct ompi_errors errors = blamed;
    struct ompi_errhandler handler = *or_initial(errors.handler);
    ompi_errors_clear(&blamed);
    if (handler.function)
        return call_function(&handler, errors.kind, errors.handle, code);
    if (handler.handle != MPI_ERRORS_RETURN)
        end_job(code, explanation);
    return code;
}

/* MPI-4 moved these from MPI_COMM_WORLD to MPI_COMM_SELF, which older programs never set. */
static const struct ompi_errors *errors_of_no_object(void)
{
    if (!ompi_comm_self)
        return NULL;
    bool older_program = !ompi_comm_self->errors.handler && ompi_comm_world->errors.handler;
    return older_program ? &ompi_comm_world->errors : &ompi_comm_self->errors;
}

int ompi_errors_raise(const struct ompi_errors *errors, int status, const char *call)
{
    ompi_enter();
    if (!blamed.kind)
        ompi_errors_blame(errors ? errors : errors_of_no_object());
    int code = deliver(ompi_error_code_of_call(status, call));
    ompi_leave();
    return code;
}

int ompi_errors_call_handler(const struct ompi_errors *errors, int code, const char *call)
{
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    ompi_error_string(code, text, &length);
    opal_error_set("%s: %s", call, length ? text : "the program raised an error");
    ompi_errors_blame(errors);
    deliver(code);
    return MPI_SUCCESS;
}
