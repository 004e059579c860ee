/* SPDX-License-Identifier: BSD-3-Clause */
/* Plugin files, and what the manifest says of them. Callers hold the lock of lock.h. */
#pragma once

#include "opal/mca/base/mca.h"

#include <limits.h>

/* Files beside the installed plugins: a line for each plugin, and one for each parameter. */
#define OPAL_MANIFEST_COMPONENTS "components.manifest"
#define OPAL_MANIFEST_PARAMS "parameters.manifest"

struct opal_plugin {
    char *path;
    char *framework, *name; /* from the file's name */
    bool installed;         /* in this installation's own folder */
    bool listed;            /* in the manifest, so that the next two are known without opening it */
    int default_priority;
    const char *triggers;
    const struct opal_component *component; /* once opened */

    int priority;
    struct opal_param priority_param[2];
    char priority_default[sizeof "-2147483648"];

    bool reported;
    bool allowed, requested; /* kept by its framework */
    struct opal_plugin *next;
};

/* All plugins, of which the first with a name hides the others. Opens none. */
OPAL_MUST_CHECK int opal_plugin_list(struct opal_plugin **plugins);

/* Add the plugins of one folder to a list. */
OPAL_MUST_CHECK int opal_plugin_scan(const char *folder, struct opal_plugin **plugins);

/* Load the file and check it, against its framework too unless that is NULL. Idempotent. */
OPAL_MUST_CHECK int opal_plugin_open(struct opal_plugin *plugin,
                                     const struct opal_framework *framework);

/* Warn of its failure to open, the first time. */
void opal_plugin_report(struct opal_plugin *plugin);

/* The table of its one parameter <framework>_<name>_priority. It must be listed or open. */
const struct opal_param *opal_plugin_priority_param(struct opal_plugin *plugin);

/* Call visit for each line of one of the manifest's files. */
OPAL_MUST_CHECK int opal_manifest_read(const char *file, int (*visit)(char *line, void *arg),
                                       void *arg);

/* A framework's parameters <framework> and <framework>_base_verbose, or NULL without memory. */
const struct opal_param *opal_mca_base_params(struct opal_framework *framework);
