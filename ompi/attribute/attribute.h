/* SPDX-License-Identifier: BSD-3-Clause */
/* Keyvals, and the attributes that programs cache on communicators, datatypes and windows. */
#pragma once

#include "opal/util/error.h"

#include <mpi.h>

enum ompi_attribute_kind { OMPI_ATTRIBUTE_COMM, OMPI_ATTRIBUTE_TYPE, OMPI_ATTRIBUTE_WIN };

/* How a value was set decides what each language reads: C gets a pointer as it is, and the
 * address of an integer. Fortran gets the number.
 */
enum ompi_attribute_form { OMPI_VALUE_POINTER, OMPI_VALUE_INT, OMPI_VALUE_AINT };

struct ompi_attribute_value {
    enum ompi_attribute_form form;
    union {
        void *pointer;
        int integer;
        MPI_Aint aint;
    };
};

#define OMPI_ATTRIBUTE_POINTER(value) \
    ((struct ompi_attribute_value){.form = OMPI_VALUE_POINTER, .pointer = (value)})

static inline void *ompi_attribute_value_in_c(struct ompi_attribute_value *value)
{
    return value->form == OMPI_VALUE_POINTER ? value->pointer : (void *)&value->aint;
}

/* An object's attributes. All zero is an empty set. */
struct ompi_attributes {
    struct ompi_attribute *list;
};

/* The object that a call is about. */
struct ompi_attribute_owner {
    enum ompi_attribute_kind kind;
    void *handle; /* for callbacks: its MPI_Comm, MPI_Datatype or MPI_Win */
    struct ompi_attributes *attributes;
};

struct ompi_keyval;

/* How the callbacks of one language are called. Each returns the callback's error code. */
struct ompi_keyval_language {
    int (*copy)(const struct ompi_keyval *keyval, void *handle, struct ompi_attribute_value *value,
                struct ompi_attribute_value *copy, int *keep);
    int (*discard)(const struct ompi_keyval *keyval, void *handle,
                   struct ompi_attribute_value *value);
};

extern const struct ompi_keyval_language ompi_keyval_language_c;

/* The type that callbacks of any signature are kept as. */
typedef void ompi_keyval_function(void);

struct ompi_keyval {
    enum ompi_attribute_kind kind;
    const struct ompi_keyval_language *language;
    ompi_keyval_function *copy;    /* may be the constants MPI_*_NULL_COPY_FN and MPI_*_DUP_FN */
    ompi_keyval_function *discard; /* may be MPI_*_NULL_DELETE_FN */
    void *extra_state;
    int key; /* set by ompi_keyval_create() */
};

OPAL_MUST_CHECK int ompi_keyval_create(struct ompi_keyval keyval, int *key);

/* Sets *key to MPI_KEYVAL_INVALID. The keyval lasts while attributes use it. */
OPAL_MUST_CHECK int ompi_keyval_free(enum ompi_attribute_kind kind, int *key);

/* A key that is predefined, unknown or of another kind gives MPI_ERR_KEYVAL, so owners answer for
 * their predefined keys before they call get. A callback's error is returned as it is.
 */
OPAL_MUST_CHECK int ompi_attribute_set(struct ompi_attribute_owner owner, int key,
                                       struct ompi_attribute_value value);
OPAL_MUST_CHECK int ompi_attribute_delete(struct ompi_attribute_owner owner, int key);

/* *value is NULL if the attribute is not set. */
OPAL_MUST_CHECK int ompi_attribute_find(struct ompi_attribute_owner owner, int key,
                                        struct ompi_attribute_value **value);

/* Answer a C program, whose value is really a void **, with what was found or NULL. */
void ompi_attribute_report(struct ompi_attribute_value *found, void *value, int *flag);

/* Find and report. */
OPAL_MUST_CHECK int ompi_attribute_get(struct ompi_attribute_owner owner, int key, void *value,
                                       int *flag);

/* Run the copy callbacks for a duplicate. On an error, it is left with no attributes. */
OPAL_MUST_CHECK int ompi_attributes_copy(struct ompi_attribute_owner from,
                                         struct ompi_attribute_owner to);

/* Run the delete callbacks, newest first. Stops at an error, and keeps what is left. */
OPAL_MUST_CHECK int ompi_attributes_clear(struct ompi_attribute_owner owner);

/* Forget the attributes without callbacks. */
void ompi_attributes_drop(struct ompi_attributes *attributes);
