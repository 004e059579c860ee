/* SPDX-License-Identifier: BSD-3-Clause */
/* A few threads that help the loop's thread to start processes. */
#pragma once

#include <stddef.h>

/* Call task for each index below count, several at once, and return when all have returned. The
 * threads last as long as the process, because a child dies with the thread that made it.
 */
void orte_crew_share(size_t count, void (*task)(void *arg, size_t index), void *arg);
