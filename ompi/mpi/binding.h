/* SPDX-License-Identifier: BSD-3-Clause */
/* What all generated bindings need. */
#pragma once

#include "ompi/errhandler/errhandler.h"
#include "ompi/instance/instance.h"
#include "ompi/mpi/counts.h"
#include "ompi/progress/progress.h"

/* Whether a variable, of either width, can hold the value. */
#define OMPI_FITS(variable, value) (sizeof(variable) == sizeof(int64_t) || (value) == (int)(value))

/* For messages: a constant's name, or else the bits. Valid until the thread's next call of this. */
OPAL_COLD const char *ompi_handle_text(const void *handle);
