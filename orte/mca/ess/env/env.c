/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank that our own daemon started. Its environment says who it is and where the daemon is. */
#include "orte/mca/ess/base/client.h"

#include <stdlib.h>

static int init(void)
{
    const char *name = getenv(ORTE_ENV_NAME), *daemon = getenv(ORTE_ENV_DAEMON);
    if (!name || !daemon)
        return opal_fail(OPAL_ERR_NOT_FOUND, "%s is not set",
                         name ? ORTE_ENV_DAEMON : ORTE_ENV_NAME);
    int status = opal_name_from_string(name, &orte_process.name);
    if (status)
        return opal_fail(status, ORTE_ENV_NAME ": %s", opal_error_text());
    return orte_client_join(daemon, &orte_process.identity);
}

const struct orte_ess_component mca_ess_env_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_ESS_VERSION,
             .name = "env",
             .priority = 80,
             .help = "Under Starling's own mpirun or DVM",
             .triggers = ORTE_ENV_NAME},
    .init = init,
};
