/* SPDX-License-Identifier: BSD-3-Clause */
/* Selection: which of a framework's plugins are allowed, and in what order. */
#include "opal/mca/base/compat.h"
#include "opal/mca/base/lock.h"
#include "opal/mca/base/plugin.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

struct opal_mca_state {
    const char *selection;
    struct opal_param params[3];
    bool open;
    struct opal_plugin **plugins; /* when open, only the allowed ones, best first */
    size_t count;
    bool built_in_requested;
    char **events;
    char verbose_name[];
};

const struct opal_param *opal_mca_base_params(struct opal_framework *framework)
{
    if (framework->state)
        return framework->state->params;
    struct opal_mca_state *state =
        calloc(1, sizeof *state + strlen(framework->name) + sizeof "_base_verbose");
    if (!state)
        return NULL;
    sprintf(state->verbose_name, "%s_base_verbose", framework->name);
    state->params[0] = (struct opal_param)OPAL_PARAM_STRING(
        framework->name, &state->selection, "",
        "The components to use (a,b) or to leave out (^a,b); empty allows all");
    state->params[1] = (struct opal_param)OPAL_PARAM_INT(
        state->verbose_name, &framework->verbose, "0", -1, INT_MAX,
        "How much the framework tells of its work on standard error, from 0 to 100");
    framework->state = state;
    return state->params;
}

static struct opal_plugin *find_plugin(const struct opal_framework *framework, const char *name)
{
    const struct opal_mca_state *state = framework->state;
    name = opal_compat_component_name(framework->name, name);
    for (size_t i = 0; i < state->count; i++) {
        if (strcmp(state->plugins[i]->name, name) == 0)
            return state->plugins[i];
    }
    return NULL;
}

static int collect_plugins(struct opal_framework *framework)
{
    struct opal_mca_state *state = framework->state;
    struct opal_plugin *plugin;
    int status = opal_plugin_list(&plugin);
    for (state->count = 0; plugin && !status; plugin = plugin->next) {
        if (strcmp(plugin->framework, framework->name) != 0)
            continue;
        void *grown = reallocarray(state->plugins, state->count + 1, sizeof(struct opal_plugin *));
        if (!grown)
            return opal_fail_memory();
        state->plugins = grown;
        state->plugins[state->count++] = plugin;
        plugin->allowed = true;
        plugin->requested = false;
    }
    return status;
}

static int refuse_unknown(const struct opal_framework *framework, const char *name)
{
    const char *nearest = framework->built_in;
    for (size_t i = 0; i < framework->state->count; i++) {
        const char *candidate = framework->state->plugins[i]->name;
        if (!nearest || opal_edit_distance(name, candidate) < opal_edit_distance(name, nearest))
            nearest = candidate;
    }
    if (!nearest)
        return opal_fail(OPAL_ERR_BAD_INPUT, "there is no component '%s'", name);
    return opal_fail(OPAL_ERR_BAD_INPUT, "there is no component '%s'; did you mean '%s'?", name,
                     nearest);
}

/* A list that names one of Open MPI's components counts on it for something, and any of ours may
 * have to stand in. So such a list shuts nothing out.
 */
static int include(struct opal_framework *framework, char **names)
{
    struct opal_mca_state *state = framework->state;
    bool stand_in = false;
    for (; *names; names++) {
        struct opal_plugin *plugin = find_plugin(framework, *names);
        if (plugin)
            plugin->requested = true;
        else if (framework->built_in && strcmp(*names, framework->built_in) == 0)
            state->built_in_requested = true;
        else if (opal_compat_has_component(framework->name, *names))
            stand_in = true;
        else if (**names == '^')
            return opal_fail(OPAL_ERR_BAD_INPUT, "'^' must come first, and covers the whole list");
        else
            return refuse_unknown(framework, *names);
    }
    for (size_t i = 0; i < state->count; i++)
        state->plugins[i]->allowed = stand_in || state->plugins[i]->requested;
    return OPAL_OK;
}

static void exclude(const struct opal_framework *framework, char **names)
{
    for (; *names; names++) {
        struct opal_plugin *plugin = find_plugin(framework, *names + (**names == '^'));
        if (plugin)
            plugin->allowed = false;
    }
}

static int apply_selection(struct opal_framework *framework)
{
    char **names = NULL;
    int status = opal_strv_add_split(&names, framework->state->selection, ", \t");
    if (!status && names && **names == '^')
        exclude(framework, names);
    else if (!status && names)
        status = include(framework, names);
    opal_strv_free(names);
    if (status)
        opal_error_set("parameter %s (%s): %s", framework->name,
                       opal_param_origin(opal_param_setting(framework->name)), opal_error_text());
    return status;
}

/* Leaves *usable false, after one warning, for a broken plugin that the user did not ask for. A
 * shortage is an error, since other ranks may have the plugin and count on this one to use it too.
 */
static int try_plugin(const struct opal_framework *framework, struct opal_plugin *plugin,
                      bool *usable)
{
    int status = opal_plugin_open(plugin, framework);
    *usable = !status;
    if (!status || plugin->requested || status == OPAL_ERR_NO_MEMORY ||
        status == OPAL_ERR_NO_RESOURCE)
        return status;
    opal_plugin_report(plugin);
    return OPAL_OK;
}

static int by_priority(const void *left, const void *right)
{
    const struct opal_plugin *a = *(struct opal_plugin *const *)left;
    const struct opal_plugin *b = *(struct opal_plugin *const *)right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int register_made(const struct opal_param *table)
{
    return table ? opal_param_register(table) : opal_fail_memory();
}

static int rank_plugins(struct opal_framework *framework)
{
    struct opal_mca_state *state = framework->state;
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++) {
        struct opal_plugin *plugin = state->plugins[i];
        bool usable = plugin->allowed;
        int status = usable && !plugin->listed ? try_plugin(framework, plugin, &usable) : OPAL_OK;
        if (usable) {
            status = register_made(opal_plugin_priority_param(plugin));
            state->plugins[kept++] = plugin;
        }
        if (status)
            return status;
    }
    state->count = kept;
    if (kept)
        qsort(state->plugins, kept, sizeof(struct opal_plugin *), by_priority);
    return OPAL_OK;
}

int opal_mca_open(struct opal_framework *framework)
{
    OPAL_MCA_LOCK();
    if (framework->state && framework->state->open)
        return OPAL_OK;
    int status = register_made(opal_mca_base_params(framework));
    if (!status)
        status = opal_param_register(framework->params);
    if (!status)
        status = collect_plugins(framework);
    if (!status)
        status = apply_selection(framework);
    if (!status)
        status = rank_plugins(framework);
    if (!status)
        framework->state->open = true;
    return status;
}

int opal_mca_trigger(struct opal_framework *framework, const char *event)
{
    OPAL_MCA_LOCK();
    int status = opal_mca_open(framework);
    return status ? status : opal_strv_add(&framework->state->events, event);
}

static bool trigger_exists(const struct opal_mca_state *state, const char *trigger)
{
    for (char **event = state->events; event && *event; event++) {
        if (strcmp(*event, trigger) == 0)
            return true;
    }
    if (*trigger != '/')
        return getenv(trigger) != NULL;
    glob_t found;
    bool exists = glob(trigger, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return exists;
}

static bool is_triggered(const struct opal_mca_state *state, const struct opal_plugin *plugin)
{
    char **triggers = NULL;
    bool triggered = plugin->requested || !plugin->triggers ||
                     opal_strv_add_split(&triggers, plugin->triggers, ", ") || !triggers;
    for (char **trigger = triggers; !triggered && *trigger; trigger++)
        triggered = trigger_exists(state, *trigger);
    opal_strv_free(triggers);
    return triggered;
}

static int hand_out(const struct opal_framework *framework, const struct opal_plugin *plugin,
                    const struct opal_component **component)
{
    opal_verbose(framework, 10, "opened %s, priority %d", plugin->name, plugin->priority);
    int status = opal_param_register(plugin->component->params);
    if (!status)
        *component = plugin->component;
    return status;
}

int opal_mca_next(struct opal_framework *framework, size_t *position,
                  const struct opal_component **component)
{
    OPAL_MCA_LOCK();
    *component = NULL;
    int status = opal_mca_open(framework);
    while (!status && *position < framework->state->count) {
        struct opal_plugin *plugin = framework->state->plugins[(*position)++];
        bool usable = false;
        if (is_triggered(framework->state, plugin))
            status = try_plugin(framework, plugin, &usable);
        if (usable)
            return hand_out(framework, plugin, component);
    }
    return status;
}

int opal_mca_find(struct opal_framework *framework, const char *name,
                  const struct opal_component **component)
{
    OPAL_MCA_LOCK();
    *component = NULL;
    int status = opal_mca_open(framework);
    if (status)
        return status;
    struct opal_plugin *plugin = find_plugin(framework, name);
    if (!plugin)
        return opal_fail(OPAL_ERR_NOT_FOUND,
                         "the component %s/%s is not installed, or the parameter %s leaves it out",
                         framework->name, name, framework->name);
    status = opal_plugin_open(plugin, framework);
    return status ? status : hand_out(framework, plugin, component);
}

int opal_mca_fall_back_on(struct opal_framework *framework, const char *name,
                          const struct opal_component **component)
{
    OPAL_MCA_LOCK();
    struct opal_plugin *plugin = NULL;
    int status = opal_plugin_list(&plugin);
    while (plugin &&
           (strcmp(plugin->framework, framework->name) != 0 || strcmp(plugin->name, name) != 0))
        plugin = plugin->next;
    if (!status && !plugin)
        return opal_fail(OPAL_ERR_NOT_FOUND, "the component %s/%s is not installed",
                         framework->name, name);
    if (status || (status = opal_plugin_open(plugin, framework)))
        return status;
    return hand_out(framework, plugin, component);
}

bool opal_mca_requested(const struct opal_framework *framework, const char *name)
{
    OPAL_MCA_LOCK();
    if (opal_mca_open((struct opal_framework *)framework))
        return false;
    if (framework->built_in && strcmp(name, framework->built_in) == 0)
        return framework->state->built_in_requested;
    const struct opal_plugin *plugin = find_plugin(framework, name);
    return plugin && plugin->requested;
}
