/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/settings.h"

#include "opal/mca/base/param.h"

struct orte_settings orte_settings;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("orte_tmpdir_base", &orte_settings.tmpdir, "",
                      "Where session directories go, instead of TMPDIR or /tmp"),
    OPAL_PARAM_TIME("odls_base_sigkill_timeout", &orte_settings.grace, "2s",
                    "How long ranks have to exit after a fatal signal, before SIGKILL"),
    OPAL_PARAM_TIME("orte_abort_reprieve", &orte_settings.reprieve, "500ms",
                    "How long busy ranks may go on after another has failed, before SIGTERM"),
    OPAL_PARAM_BOOL("orte_abort_on_non_zero_status", &orte_settings.abort_on_non_zero_status,
                    "true", "End the job when one rank exits with a status other than 0"),
    {0},
};

OPAL_PARAM_GROUP("orte", params)

int orte_settings_load(void)
{
    return opal_param_register(params);
}
