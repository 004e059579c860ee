/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/mca/base/catalog.h"

#include "opal/mca/base/compat.h"
#include "opal/mca/base/lock.h"
#include "opal/mca/base/plugin.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define BY_NAME(a, b) strcmp((a)->name, (b)->name)

struct visitor {
    int (*visit)(const struct opal_catalog_entry *entry, void *arg);
    void *arg;
};

static struct opal_framework *frameworks;
static struct opal_param_group *groups;

void opal_mca_declare(struct opal_framework *framework)
{
    LL_INSERT_INORDER(frameworks, framework, BY_NAME);
}

void opal_param_declare(struct opal_param_group *group)
{
    LL_INSERT_INORDER(groups, group, BY_NAME);
}

static int visit_plugin(struct opal_plugin *plugin, struct visitor visitor)
{
    const struct opal_component *component = plugin->component;
    struct opal_catalog_entry entry = {
        .framework = plugin->framework,
        .name = plugin->name,
        .help = component->help ? component->help : "",
        .version = component->version,
        .component = component,
        .path = plugin->path,
        .tables = {opal_plugin_priority_param(plugin), component->params},
    };
    return visitor.visit(&entry, visitor.arg);
}

static int visit_framework(struct opal_framework *framework, struct opal_plugin *plugin,
                           struct visitor visitor)
{
    struct opal_catalog_entry entry = {
        .framework = framework->name,
        .name = "base",
        .help = framework->help ? framework->help : "",
        .version = framework->version,
        .tables = {opal_mca_base_params(framework), framework->params},
    };
    int status = visitor.visit(&entry, visitor.arg);
    for (; plugin && !status; plugin = plugin->next) {
        if (strcmp(plugin->framework, framework->name) != 0)
            continue;
        if (opal_plugin_open(plugin, framework))
            opal_plugin_report(plugin);
        else
            status = visit_plugin(plugin, visitor);
    }
    return status;
}

static int walk(struct opal_plugin *plugins, struct visitor visitor)
{
    int status = OPAL_OK;
    for (struct opal_param_group *group = groups; group && !status; group = group->next) {
        struct opal_catalog_entry entry = {group->name, "base", .tables = {group->params}};
        status = visitor.visit(&entry, visitor.arg);
    }
    for (struct opal_framework *each = frameworks; each && !status; each = each->next)
        status = visit_framework(each, plugins, visitor);
    return status;
}

int opal_catalog_walk(int (*visit)(const struct opal_catalog_entry *entry, void *arg), void *arg)
{
    OPAL_MCA_LOCK();
    struct opal_plugin *plugins;
    int status = opal_plugin_list(&plugins);
    return status ? status : walk(plugins, (struct visitor){visit, arg});
}

static int add_param_names(const struct opal_catalog_entry *entry, void *names)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < OPAL_COUNT_OF(entry->tables); i++) {
        for (const struct opal_param *row = entry->tables[i]; row && row->name && !status; row++)
            status = opal_strv_add(names, row->name);
    }
    return status;
}

struct manifest {
    char **components, **params;
};

static int add_to_manifest(const struct opal_catalog_entry *entry, void *arg)
{
    struct manifest *manifest = arg;
    const struct opal_component *component = entry->component;
    int status = add_param_names(entry, &manifest->params);
    if (status || !component)
        return status;
    return opal_strv_addf(&manifest->components, "%s %s %d %s", entry->framework, entry->name,
                          component->priority, component->triggers ? component->triggers : "");
}

/* By renaming, since jobs may be starting meanwhile. */
static int write_manifest_file(const char *file, char **lines)
{
    char path[PATH_MAX], draft[sizeof path + sizeof ".new"];
    snprintf(path, sizeof path, "%s/%s", opal_install_dir(OPAL_DIR_COMPONENTS), file);
    snprintf(draft, sizeof draft, "%s.new", path);
    FILE *out = fopen(draft, "we");
    if (!out)
        return opal_fail_errno("cannot write %s", path);
    fputs("# Made by ompi_info --write-manifest\n", out);
    for (; lines && *lines; lines++)
        fprintf(out, "%s\n", *lines);
    bool failed = ferror(out) || fchmod(fileno(out), 0644) < 0;
    if (fclose(out) == 0 && !failed && rename(draft, path) == 0)
        return OPAL_OK;
    int status = opal_fail_errno("cannot write %s", path);
    unlink(draft);
    return status;
}

int opal_catalog_write_manifest(void)
{
    static struct opal_plugin *installed; /* plugins are never freed */
    OPAL_MCA_LOCK();
    struct manifest manifest = {0};
    int status = opal_plugin_scan(opal_install_dir(OPAL_DIR_COMPONENTS), &installed);
    if (!status)
        status = walk(installed, (struct visitor){add_to_manifest, &manifest});
    if (!status)
        status = write_manifest_file(OPAL_MANIFEST_COMPONENTS, manifest.components);
    if (!status)
        status = write_manifest_file(OPAL_MANIFEST_PARAMS, manifest.params);
    opal_strv_free(manifest.components);
    opal_strv_free(manifest.params);
    return status;
}

static int add_line(char *line, void *lines)
{
    return opal_strv_add(lines, line);
}

/* Those of the manifest, of this process and of the plugins that the manifest lacks. */
static int collect_param_names(char ***names)
{
    struct visitor visitor = {add_param_names, names};
    struct opal_plugin *plugin = NULL;
    int status = opal_manifest_read(OPAL_MANIFEST_PARAMS, add_line, names);
    if (!status)
        status = walk(NULL, visitor);
    if (!status)
        status = opal_plugin_list(&plugin);
    for (; plugin && !status; plugin = plugin->next) {
        if (!plugin->listed && opal_plugin_open(plugin, NULL) == OPAL_OK)
            status = visit_plugin(plugin, visitor);
    }
    return status;
}

static const char *nearest_name(const char *name, char **names)
{
    const char *nearest = NULL;
    unsigned best = strlen(name) / 2 + 1; /* anything further has nothing to do with it */
    for (; names && *names && best > 0; names++) {
        unsigned distance = strcmp(name, *names) ? opal_edit_distance(name, *names) : 0;
        if (distance < best) {
            best = distance;
            nearest = *names;
        }
    }
    return nearest;
}

/* Without the manifest, the parameters of the layers above are unknown, so any name may exist. */
bool opal_param_exists(const char *name, const char **nearest)
{
    static char **names;
    static bool collected, complete;
    OPAL_MCA_LOCK();
    if (!collected)
        complete = collect_param_names(&names) == OPAL_OK;
    collected = true;

    char *ours = opal_compat_param_name(name);
    const char *found = ours ? nearest_name(ours, names) : NULL;
    bool exists =
        !complete || !ours || (found && strcmp(found, ours) == 0) || opal_compat_has_param(name);
    free(ours);
    if (nearest)
        *nearest = exists ? NULL : found;
    return exists;
}
