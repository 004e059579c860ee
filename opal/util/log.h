/* SPDX-License-Identifier: BSD-3-Clause */
/* Messages on standard error. Each is one write, so lines of different processes do not mix. */
#pragma once

#include "opal/util/compiler.h"

/* Print "<program>: <text>" and a newline. */
OPAL_PRINTF(1, 2) void opal_warn(const char *format, ...);

/* Print "[<host>:<pid>] <topic>: <text>" and a newline. See opal_verbose() in mca.h. */
OPAL_PRINTF(2, 3) void opal_trace(const char *topic, const char *format, ...);
