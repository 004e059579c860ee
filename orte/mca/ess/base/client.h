/* SPDX-License-Identifier: BSD-3-Clause */
/* The services of ess.h as requests to our own daemon, for any component that has one. */
#pragma once

#include "orte/mca/ess/ess.h"

/* Claim orte_process.name from the daemon at uri, learn the identity, open the modex, and make all
 * of orte_ess's services go to that daemon. OPAL_ERR_EXISTS if another process holds the rank.
 */
OPAL_MUST_CHECK int orte_client_join(const char *uri, struct orte_identity *identity);
