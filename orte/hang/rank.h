/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's side of hang detection. Any thread, one at a time. */
#pragma once

#include "orte/hang/wait.h"

/* Tell the daemon, if there is one. A job of one rank under none of ours is judged here instead,
 * and then the result is the report of its deadlock, for the caller to free. Otherwise NULL.
 */
char *orte_hang_tell(struct orte_wait *wait);

/* The number of the daemon's latest question, or 0. Never blocks. */
uint32_t orte_hang_question(void);

/* The link to the daemon is about to close. */
void orte_hang_leave(void);
