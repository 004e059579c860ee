/* SPDX-License-Identifier: BSD-3-Clause */
/* Handles. A predefined one is a small number, and any other is its object's address. */
#pragma once

#include "opal/util/error.h"

#include <mpi.h>

enum { OMPI_HANDLE_LIMIT = 4096 }; /* predefined handles are below this */

/* Unlikely numbers, so that stale memory seldom passes for an object. */
enum ompi_kind {
    OMPI_KIND_COMM = 0x5ea71a01,
    OMPI_KIND_DATATYPE,
    OMPI_KIND_ERRHANDLER,
    OMPI_KIND_FILE,
    OMPI_KIND_GROUP,
    OMPI_KIND_INFO,
    OMPI_KIND_MESSAGE,
    OMPI_KIND_OP,
    OMPI_KIND_SESSION,
    OMPI_KIND_WIN,
};

/* The first member of every object that has a handle, except requests. */
struct ompi_object {
    enum ompi_kind kind;
    int32_t number; /* its integer handle, or 0 if it has none yet */
};

static inline bool ompi_handle_is_predefined(const void *handle)
{
    return (uintptr_t)handle < OMPI_HANDLE_LIMIT;
}

/* The object behind a handle that is not predefined. NULL if it is retired or of another kind. */
static inline void *ompi_object_from(void *handle, enum ompi_kind kind)
{
    struct ompi_object *object = handle;
    return OPAL_LIKELY(object->kind == kind) ? object : NULL;
}

/* Give up an integer handle, which is not 0. */
void ompi_handle_forget(int32_t number);

/* Make the object's handle invalid. Call it before freeing the object, at the latest. */
static inline void ompi_object_retire(struct ompi_object *object)
{
    if (object->number)
        ompi_handle_forget(object->number);
    object->number = 0;
    *(volatile enum ompi_kind *)&object->kind = 0; /* or a following free() would drop the store */
}

/* The integer for a handle, which is kept in *number. 0, which is never valid, without memory. */
int ompi_handle_number(void *handle, int32_t *number);

/* The same for a handle that is predefined or begins with a struct ompi_object. */
int ompi_handle_to_int(void *handle);

/* NULL, which is never valid, for an integer that no handle has. */
void *ompi_handle_from_int(int number);
