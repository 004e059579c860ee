/* SPDX-License-Identifier: BSD-3-Clause */
/* What users' scripts say to Open MPI, and what it means here. */
#pragma once

#include "opal/util/compiler.h"

/* Our name for a parameter, for the caller to free. Most names are their own. */
char *opal_compat_param_name(const char *name);

/* Our name for a component. */
const char *opal_compat_component_name(const char *framework, const char *name);

/* Whether Open MPI has it. If we do not, it is accepted and has no effect. */
bool opal_compat_has_param(const char *name);
bool opal_compat_has_component(const char *framework, const char *name);
