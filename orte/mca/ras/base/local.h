/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of this machine. */
#pragma once

#include <stdbool.h>

/* Uses the resolver only for a name that differs from ours by a domain. */
bool orte_ras_is_local(const char *name);
