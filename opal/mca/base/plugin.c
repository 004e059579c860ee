/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/mca/base/plugin.h"

#include "opal/util/memory.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <ltdl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

static const char *component_path;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("mca_base_component_path", &component_path, "",
                      "Folders, with colons between, to search for components before the "
                      "installation's own"),
    {0},
};

OPAL_PARAM_GROUP("mca", params)

static struct opal_plugin *find(struct opal_plugin *plugin, const char *framework, const char *name)
{
    for (; plugin; plugin = plugin->next) {
        if (strcmp(plugin->name, name) == 0 && strcmp(plugin->framework, framework) == 0)
            break;
    }
    return plugin;
}

static int by_name(const struct opal_plugin *a, const struct opal_plugin *b)
{
    return strcmp(a->name, b->name);
}

/* The file is mca_<framework>_<name>.so. The plugin is one block with its strings. */
static int add_plugin(const char *folder, const char *file, struct opal_plugin **plugins)
{
    struct opal_plugin *plugin = calloc(1, sizeof *plugin + strlen(folder) + 2 * strlen(file) + 2);
    if (!plugin)
        return opal_fail_memory();
    plugin->path = (char *)(plugin + 1);
    plugin->name = plugin->path + sprintf(plugin->path, "%s/%s", folder, file) + 1;
    memcpy(plugin->name, file + strlen("mca_"), strlen(file) - strlen("mca_.so"));
    plugin->framework = strsep(&plugin->name, "_");
    plugin->installed = strcmp(folder, opal_install_dir(OPAL_DIR_COMPONENTS)) == 0;

    if (find(*plugins, plugin->framework, plugin->name))
        free(plugin);
    else
        LL_INSERT_INORDER(*plugins, plugin, by_name);
    return OPAL_OK;
}

int opal_plugin_scan(const char *folder, struct opal_plugin **plugins)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? OPAL_OK
                               : opal_fail_errno("cannot look for components in %s", folder);
    int status = OPAL_OK;
    for (struct dirent *entry; !status && (entry = readdir(listing));) {
        if (fnmatch("mca_?*_?*.so", entry->d_name, 0) == 0)
            status = add_plugin(folder, entry->d_name, plugins);
    }
    closedir(listing);
    return status;
}

int opal_manifest_read(const char *file, int (*visit)(char *line, void *arg), void *arg)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", opal_install_dir(OPAL_DIR_COMPONENTS), file);
    return opal_read_lines(path, visit, arg);
}

/* The line is "<framework> <name> <priority> [<triggers>]". */
static int apply_manifest_line(char *line, void *plugins)
{
    const char *framework = strsep(&line, " ");
    const char *name = strsep(&line, " ");
    const char *priority = strsep(&line, " ");
    long number;
    if (!priority || opal_parse_int(priority, INT_MIN, INT_MAX, &number))
        return OPAL_ERR_BAD_INPUT;
    struct opal_plugin *plugin = find(plugins, framework, name);
    if (plugin && plugin->installed) {
        plugin->default_priority = (int)number;
        plugin->triggers = line ? strdup(line) : NULL;
        plugin->listed = !line || plugin->triggers;
    }
    return OPAL_OK;
}

static int discover(struct opal_plugin **plugins)
{
    char **folders = NULL;
    int status = opal_param_register(params);
    if (!status)
        status = opal_strv_add_split(&folders, component_path, ":");
    if (!status)
        status = opal_strv_add(&folders, opal_install_dir(OPAL_DIR_COMPONENTS));
    for (char **folder = folders; !status && *folder; folder++)
        status = opal_plugin_scan(*folder, plugins);
    opal_strv_free(folders);

    /* The manifest is only a cache: without it, or with part of it, more plugins get opened. */
    if (!status && opal_manifest_read(OPAL_MANIFEST_COMPONENTS, apply_manifest_line, *plugins) ==
                       OPAL_ERR_NO_MEMORY)
        status = OPAL_ERR_NO_MEMORY;
    return status;
}

int opal_plugin_list(struct opal_plugin **plugins)
{
    static struct opal_plugin *all;
    static bool complete;
    int status = complete ? OPAL_OK : discover(&all);
    complete = !status;
    *plugins = all;
    return status;
}

/* The loader would take SIGBUS on a file that was cut short. Section headers come last. */
static int check_whole(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        opal_error_set_errno("cannot read it");
        return errno == EMFILE || errno == ENFILE ? OPAL_ERR_NO_RESOURCE : OPAL_ERR_SYSTEM;
    }
    ElfW(Ehdr) header;
    struct stat file;
    bool is_elf = fstat(fd, &file) == 0 && read(fd, &header, sizeof header) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    close(fd);
    if (!is_elf)
        return opal_fail(OPAL_ERR_BAD_INPUT, "it is not a shared object");
    if (header.e_shoff + (size_t)header.e_shnum * header.e_shentsize > (size_t)file.st_size)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the file is truncated or for another architecture");
    return OPAL_OK;
}

/* libltdl calls every failure "file not found", and binds lazily, so that a missing symbol would
 * end the process later. The loader itself does better on both counts.
 */
static int check_links(const char *path)
{
    enum { PLENTY = 16 << 20 }; /* the loader does not say whether it lacked memory */
    if (dlopen(path, RTLD_NOW | RTLD_LOCAL))
        return OPAL_OK;
    const char *why = dlerror();
    return opal_memory_check(PLENTY) ?: opal_fail(OPAL_ERR_BAD_INPUT, "%s", why);
}

static int load(struct opal_plugin *plugin)
{
    static bool tried, started; /* libltdl would take a second try for a success, and crash */
    int status = check_whole(plugin->path);
    if (status || (!plugin->listed && (status = check_links(plugin->path))))
        return status;
    started = tried ? started : lt_dlinit() == 0;
    tried = true;
    lt_dlhandle handle = started ? lt_dlopen(plugin->path) : NULL;
    if (!handle)
        return check_links(plugin->path) ?: opal_fail_memory();
    lt_dlmakeresident(handle);

    char symbol[NAME_MAX + sizeof "_component"];
    snprintf(symbol, sizeof symbol, "mca_%s_%s_component", plugin->framework, plugin->name);
    const struct opal_component *component = lt_dlsym(handle, symbol);
    if (!component)
        return opal_fail(OPAL_ERR_BAD_INPUT, "it does not define %s", symbol);
    if (component->abi != OPAL_MCA_ABI)
        return opal_fail(OPAL_ERR_UNSUPPORTED,
                         "it was built for MCA version %u, not %d; rebuild it", component->abi,
                         OPAL_MCA_ABI);
    if (!component->name || strcmp(component->name, plugin->name) != 0)
        return opal_fail(OPAL_ERR_BAD_INPUT, "its component is not named '%s'", plugin->name);
    plugin->component = component;
    plugin->default_priority = component->priority;
    if (!plugin->listed)
        plugin->triggers = component->triggers;
    return OPAL_OK;
}

int opal_plugin_open(struct opal_plugin *plugin, const struct opal_framework *framework)
{
    int status = plugin->component ? OPAL_OK : load(plugin);
    if (!status && framework && plugin->component->version != framework->version)
        status =
            opal_fail(OPAL_ERR_UNSUPPORTED, "it was built for %s version %u, not %u; rebuild it",
                      framework->name, plugin->component->version, framework->version);
    if (status)
        opal_error_set("cannot use the component %s: %s", plugin->path, opal_error_text());
    return status;
}

void opal_plugin_report(struct opal_plugin *plugin)
{
    if (!plugin->reported)
        opal_warn("%s", opal_error_text());
    plugin->reported = true;
}

const struct opal_param *opal_plugin_priority_param(struct opal_plugin *plugin)
{
    if (plugin->priority_param[0].name)
        return plugin->priority_param;
    char *name;
    if (asprintf(&name, "%s_%s_priority", plugin->framework, plugin->name) < 0)
        return NULL;
    snprintf(plugin->priority_default, sizeof plugin->priority_default, "%d",
             plugin->default_priority);
    plugin->priority_param[0] = (struct opal_param)OPAL_PARAM_INT(
        name, &plugin->priority, plugin->priority_default, INT_MIN, INT_MAX,
        "The component's rank in its framework; the highest is tried first");
    return plugin->priority_param;
}
