/* SPDX-License-Identifier: BSD-3-Clause */
/* The runtime's parameters that belong to no framework. */
#pragma once

#include "opal/util/error.h"

struct orte_settings {
    const char *tmpdir;
    double grace, reprieve;
    bool abort_on_non_zero_status;
};

extern struct orte_settings orte_settings;

/* Idempotent. */
OPAL_MUST_CHECK int orte_settings_load(void);
