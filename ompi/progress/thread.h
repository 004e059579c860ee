/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread that makes progress while the program does not, for peers that must be served then. */
#pragma once

#include "opal/util/error.h"

/* The thread works while anything holds it. Starting it turns the library's lock on for good. */
OPAL_MUST_CHECK int ompi_progress_thread_retain(void);
void ompi_progress_thread_release(void);

/* Wait for the thread to end, if there is one, and let other threads in meanwhile. */
void ompi_progress_thread_stop(void);
