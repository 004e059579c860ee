/* SPDX-License-Identifier: BSD-3-Clause */
/* Statuses. A function that can fail returns an int: zero for success, one of the negative codes
 * below or, in the MPI layer, a positive MPI error class. The code that finds a fault explains it
 * with opal_fail(); callers pass the status up; only main() or an MPI error handler prints.
 */
#pragma once

#include "opal/util/compiler.h"

enum {
    OPAL_OK = 0,
    OPAL_ERR_SYSTEM = -1, /* a system call or library failed */
    OPAL_ERR_NO_MEMORY = -2,
    OPAL_ERR_NO_RESOURCE = -3, /* slots, descriptors, processes */
    OPAL_ERR_BAD_INPUT = -4,   /* the user's arguments, files or parameters */
    OPAL_ERR_BAD_MESSAGE = -5, /* bytes from another process */
    OPAL_ERR_NOT_FOUND = -6,
    OPAL_ERR_EXISTS = -7,
    OPAL_ERR_UNREACHABLE = -8,
    OPAL_ERR_TIMEOUT = -9,
    OPAL_ERR_DENIED = -10,
    OPAL_ERR_UNSUPPORTED = -11,
};

/* Replace the calling thread's explanation. An argument may be opal_error_text(), to add context.
 */
OPAL_COLD OPAL_PRINTF(1, 2) void opal_error_set(const char *format, ...);

/* The same, followed by ": " and the text of errno, which is kept. */
OPAL_COLD OPAL_PRINTF(1, 2) void opal_error_set_errno(const char *format, ...);

/* Say that memory has run out. It does not return if that is fatal: see memory.h. */
OPAL_COLD void opal_error_set_no_memory(void);

/* The calling thread's latest explanation, valid until its next failure. */
const char *opal_error_text(void);

/* Explain a failure and yield its status: return opal_fail(OPAL_ERR_NOT_FOUND, "no job %u", id); */
#define opal_fail(status, ...) (opal_error_set(__VA_ARGS__), (status))
#define opal_fail_errno(...) (opal_error_set_errno(__VA_ARGS__), OPAL_ERR_SYSTEM)
#define opal_fail_memory() (opal_error_set_no_memory(), OPAL_ERR_NO_MEMORY)
