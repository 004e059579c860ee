/* SPDX-License-Identifier: BSD-3-Clause */
/* The connection to a PMI-1 server. Any thread, also while another waits in a barrier. */
#pragma once

#include "orte/mca/pmi/base/wire.h"

OPAL_MUST_CHECK int link_open(int socket);

/* Send a request, which ends in a newline, and wait for the answer. An answer that reports a
 * failure gives OPAL_ERR_NOT_FOUND. After success the caller frees reply->text; reply may be NULL.
 */
OPAL_PRINTF(2, 3) int link_ask(struct orte_pmi1_message *reply, const char *format, ...);

/* Send a request that has no answer of its own. */
OPAL_MUST_CHECK int link_tell(const char *request);

int link_barrier_start(void);
int link_barrier_test(double seconds, bool *done);
