/* SPDX-License-Identifier: BSD-3-Clause */
/* Everything that an installation offers, for tools. Only the layers that the process has linked
 * declare their frameworks.
 */
#pragma once

#include "opal/mca/base/mca.h"

/* A framework, a component or a parameter group, with its parameters. */
struct opal_catalog_entry {
    const char *framework;                  /* or the group's name */
    const char *name;                       /* of the component, and otherwise "base" */
    const char *help;                       /* NULL for a group */
    uint32_t version;                       /* of the framework's interface */
    const struct opal_component *component; /* NULL for a base */
    const char *path;                       /* of the component's file */
    const struct opal_param *tables[2];     /* either may be NULL; not yet registered */
};

/* Visit the groups, then each framework followed by its components, all in the order of their
 * names. Opens every plugin, and skips a broken one with a warning. Stops at the first failure.
 */
OPAL_MUST_CHECK int
opal_catalog_walk(int (*visit)(const struct opal_catalog_entry *entry, void *arg), void *arg);

/* Write the manifest of the installed plugins beside them. No setting has a say in it. */
OPAL_MUST_CHECK int opal_catalog_write_manifest(void);
