/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread that makes progress while the program does not, for peers that must be served then. */
#pragma once

#include "opal/util/error.h"

/* The thread runs while anything holds it. Starting it turns the library's lock on for good. The
 * current call may not hold that lock, so this must be the last thing that it does.
 */
OPAL_MUST_CHECK int ompi_progress_thread_retain(void);

/* The last release waits for the thread to end, and lets other threads in meanwhile. */
void ompi_progress_thread_release(void);
