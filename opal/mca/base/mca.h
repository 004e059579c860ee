/* SPDX-License-Identifier: BSD-3-Clause */
/* Frameworks and components.
 *
 * Component "x" of framework "f" is the shared object mca_f_x.so, which exports the constant
 * mca_f_x_component. That starts with struct opal_component and goes on with the framework's
 * functions. Plugins are opened one by one, best first, and never unloaded. The installation's
 * manifest gives their priorities, so that the losers need not be opened at all.
 */
#pragma once

#include "opal/mca/base/param.h"
#include "opal/util/log.h"

/* Changes with the layout of struct opal_component. */
#define OPAL_MCA_ABI 1

struct opal_component {
    uint32_t abi;     /* OPAL_MCA_ABI */
    uint32_t version; /* of the framework's interface */
    const char *name;
    int priority; /* higher wins; the parameter <framework>_<name>_priority overrides it */
    const char *help;
    /* Optional, with commas between: environment variables, absolute glob patterns of files, or the
     * framework's events. Unless the user names the component, it is opened only if one exists.
     */
    const char *triggers;
    const struct opal_param *params; /* optional; registered when the plugin is opened */
};

struct opal_framework {
    const char *name;
    uint32_t version;
    const char *help;
    const struct opal_param *params; /* optional; registered when the framework is opened */
    const char *built_in;            /* optional: a name that selections accept, with no plugin */

    /* Kept by the base. */
    int verbose; /* the parameter <framework>_base_verbose */
    struct opal_mca_state *state;
    struct opal_framework *next;
};

void opal_mca_declare(struct opal_framework *framework);

/* Define a framework, which ompi_info then lists:
 *
 *     OPAL_FRAMEWORK(orte_ras_framework, .name = "ras", .version = ORTE_RAS_VERSION,
 *                    .help = "Which nodes and slots a job may use");
 */
#define OPAL_FRAMEWORK(variable, ...)                                 \
    extern struct opal_framework variable;                            \
    __attribute__((constructor)) static void declare_##variable(void) \
    {                                                                 \
        opal_mca_declare(&(variable));                                \
    }                                                                 \
    struct opal_framework variable = {__VA_ARGS__}

/* Register the parameters and rank the components that "--mca <framework> a,b" or "^a,b" allows.
 * Opens none that the manifest lists. Idempotent, and implied by the calls below.
 */
OPAL_MUST_CHECK int opal_mca_open(struct opal_framework *framework);

/* Open the next allowed and triggered component, best first. *position starts at 0. At the end
 * *component is NULL. A broken plugin is skipped with a warning, or is an error if the user named
 * it.
 */
OPAL_MUST_CHECK int opal_mca_next(struct opal_framework *framework, size_t *position,
                                  const struct opal_component **component);

/* Note an event that triggers components from now on. Their positions do not depend on events. */
OPAL_MUST_CHECK int opal_mca_trigger(struct opal_framework *framework, const char *event);

/* Open one component by name, triggered or not. OPAL_ERR_NOT_FOUND if it is absent or not allowed.
 */
OPAL_MUST_CHECK int opal_mca_find(struct opal_framework *framework, const char *name,
                                  const struct opal_component **component);

/* The same whatever the selection says, for a process that the selection was not meant for. */
OPAL_MUST_CHECK int opal_mca_fall_back_on(struct opal_framework *framework, const char *name,
                                          const struct opal_component **component);

/* Whether the user's selection lists the component by name. */
bool opal_mca_requested(const struct opal_framework *framework, const char *name);

#define opal_verbose(framework, level, ...)                 \
    do {                                                    \
        if (OPAL_UNLIKELY((framework)->verbose >= (level))) \
            opal_trace((framework)->name, __VA_ARGS__);     \
    } while (0)
