/* SPDX-License-Identifier: BSD-3-Clause */
/* Waiting for something outside MPI, such as a socket or the launcher. */
#pragma once

#include "ompi/progress/progress.h"

/* Make progress, and return for how many seconds to block on that thing before the next call.
 * Pass the last result, or 0 at first. The result is 0 if anything has happened. A peer's message
 * does not end such a pause, so pauses start short.
 */
static inline double ompi_serve_peers(double last_pause)
{
    const double shortest = 100e-6, longest = 20e-3;
    return ompi_progress() ? 0 : OPAL_MIN(2 * last_pause + shortest, longest);
}
