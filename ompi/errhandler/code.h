/* SPDX-License-Identifier: BSD-3-Clause */
/* Error classes and codes: the standard's, the program's own, and those that carry a message. */
#pragma once

#include "opal/util/error.h"

/* The attribute MPI_LASTUSEDCODE: the highest class. */
extern int ompi_last_used_code;

/* An error code that carries the current explanation, as for the MPI_ERROR field of a status.
 * A status that is not a class of the standard or an OPAL code comes back as it is.
 */
OPAL_COLD int ompi_error_code(int status);

/* The same, with the call's name before the explanation, which opal_error_text() then has too. */
OPAL_COLD int ompi_error_code_of_call(int status, const char *call);

/* The name of a code's class, or NULL if the standard does not define that. */
const char *ompi_error_class_name(int code);

/* The MPI calls. */
int ompi_error_class(int code, int *error_class);
int ompi_error_string(int code, char *text, int *length);
int ompi_error_add_class(int *error_class);
int ompi_error_add_code(int error_class, int *code);
int ompi_error_add_string(int code, const char *text);
int ompi_error_remove_class(int error_class);
int ompi_error_remove_code(int code);
int ompi_error_remove_string(int code);
