/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking signals on a thread that may make the tool API's blocking calls. */
#pragma once

#include "opal/util/error.h"

/* Block the signals, whose list ends with 0, so that none is lost before they are watched. Call
 * before any thread is started. As is the custom, one that was ignored at the start stays so.
 */
void orte_util_hold_signals(const int *signals);

/* From now on, call act for each of them. */
OPAL_MUST_CHECK int orte_util_watch_signals(void (*act)(int signal_number));

/* Wait for an act that is under way, and start no more. */
void orte_util_unwatch_signals(void);
