/* SPDX-License-Identifier: BSD-3-Clause */
/* ompi_info: what this installation is and what can be set. */
#include "ompi/tools/ompi_info/report.h"
#include "opal/config.h"
#include "opal/mca/base/compat.h"
#include "opal/util/path.h"

#include <event2/event.h>
#include <getopt.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STRING_OF(x) #x
#define VALUE_OF(x) STRING_OF(x)

enum section {
    VERSIONS = 1 << 0,
    PATHS = 1 << 1,
    BUILD = 1 << 2,
    COMPONENTS = 1 << 3,
    PARAMS = 1 << 4,
    ALL_SECTIONS = (1 << 5) - 1,
};

static const char usage[] =
    "Usage: ompi_info [OPTION]...\n"
    "Show this installation's version, paths, build, frameworks and components.\n"
    "  -a, --all                 all that, and every parameter\n"
    "  --param FRAMEWORK [COMPONENT]\n"
    "                            parameters with value, source and help; either may be \"all\"\n"
    "  -t, --type TYPE           only parameters of a type: bool, int, size, time, string, choice\n"
    "  --path NAME               prefix, bindir, libdir, incdir, sysconfdir, pkglibdir or all\n"
    "  -c, --config              how it was built\n"
    "  --arch, --hostname        the architecture it was built for; the name of this host\n"
    "  -V, --version             the version\n"
    "  --mca NAME VALUE          set a parameter\n"
    "  --parsable, --json        print for scripts (the default is --pretty-print)\n"
    "  --write-manifest          list the installed components again, after changing any\n"
    "  -h, --help                this text\n"
    "  -l, --level N, --internal, -s, --selected-only, --show-failed\n"
    "                            accepted for Open MPI's scripts: nothing is ever hidden\n";

static const struct option options[] = {
    {"all", no_argument, NULL, 'a'},
    {"param", required_argument, NULL, 'P'},
    {"params", required_argument, NULL, 'P'},
    {"type", required_argument, NULL, 't'},
    {"path", required_argument, NULL, 'D'},
    {"config", no_argument, NULL, 'c'},
    {"arch", no_argument, NULL, 'A'},
    {"hostname", no_argument, NULL, 'H'},
    {"version", no_argument, NULL, 'V'},
    {"mca", required_argument, NULL, 'M'},
    {"parsable", no_argument, NULL, 'S'},
    {"parseable", no_argument, NULL, 'S'},
    {"json", no_argument, NULL, 'J'},
    {"pretty-print", no_argument, NULL, 'R'},
    {"write-manifest", no_argument, NULL, 'W'},
    {"help", no_argument, NULL, 'h'},
    {"level", required_argument, NULL, 'l'},
    {"internal", no_argument, NULL, 'l'},
    {"selected-only", no_argument, NULL, 'l'},
    {"show-failed", no_argument, NULL, 'l'},
    {0},
};

static const char *const type_names[] = {
    [OPAL_PARAM_TYPE_BOOL] = "bool",     [OPAL_PARAM_TYPE_INT] = "int",
    [OPAL_PARAM_TYPE_SIZE] = "size",     [OPAL_PARAM_TYPE_TIME] = "time",
    [OPAL_PARAM_TYPE_STRING] = "string", [OPAL_PARAM_TYPE_CHOICE] = "choice",
};

enum { FILTER_LIMIT = 64 };

/* Asks for the facts whose key is "<first>:<second>", or the parameters of a component. */
struct filter {
    enum section section;
    const char *first, *second; /* "all" matches anything */
    bool used;
};

static struct {
    const struct ompi_info_format *format;
    unsigned whole; /* the sections to print in full */
    struct filter filters[FILTER_LIMIT];
    size_t filter_count;
    const char *type;
    bool help, write_manifest;
    bool bad_value; /* was reported */
} request = {&ompi_info_pretty};

static int add_filter(enum section section, const char *first, const char *second)
{
    if (request.filter_count == FILTER_LIMIT)
        return opal_fail(OPAL_ERR_BAD_INPUT, "more than %d selections; use --all", FILTER_LIMIT);
    request.filters[request.filter_count++] = (struct filter){section, first, second};
    return OPAL_OK;
}

static bool word_matches(const char *wanted, const char *word, size_t length)
{
    return strcmp(wanted, "all") == 0 ||
           (strlen(wanted) == length && strncmp(wanted, word, length) == 0);
}

/* The name is "<first><separator><second>...". */
static bool wanted(enum section section, const char *name, const char *separator)
{
    size_t first = strcspn(name, separator);
    const char *rest = name + first + (name[first] != '\0');
    bool found = request.whole & section;
    for (struct filter *f = request.filters; f < request.filters + request.filter_count; f++) {
        if (f->section == section && word_matches(f->first, name, first) &&
            word_matches(f->second, rest, strcspn(rest, separator)))
            found = f->used = true;
    }
    return found;
}

static bool open_section(enum section section, const char *name)
{
    bool asked = request.whole & section;
    for (size_t i = 0; i < request.filter_count; i++)
        asked |= request.filters[i].section == section;
    if (asked && request.format->open_section)
        request.format->open_section(name);
    return asked;
}

static void show_facts(enum section section, const char *name, const struct ompi_info_fact *fact)
{
    for (open_section(section, name); fact->key; fact++) {
        if (wanted(section, fact->key, ":"))
            request.format->fact(fact);
    }
}

static void show_versions(void)
{
    static const struct ompi_info_fact facts[] = {
        {"package", "Package", PACKAGE_STRING},
        {"ompi:version:full", PACKAGE_NAME, PACKAGE_VERSION},
        {"orte:version:full", "ORTE", PACKAGE_VERSION},
        {"opal:version:full", "OPAL", PACKAGE_VERSION},
        {"mpi-api:version:full", "MPI API",
         VALUE_OF(MPI_VERSION) "." VALUE_OF(MPI_SUBVERSION) ".0"},
        {"mpi-abi:version:full", "MPI ABI",
         VALUE_OF(MPI_ABI_VERSION) "." VALUE_OF(MPI_ABI_SUBVERSION)},
        {"ident", "Ident string", PACKAGE_VERSION},
        {0},
    };
    show_facts(VERSIONS, "version", facts);
}

static void show_paths(void)
{
    const struct ompi_info_fact facts[] = {
        {"path:prefix", "Prefix", opal_install_dir(OPAL_DIR_PREFIX)},
        {"path:bindir", "Bindir", opal_install_dir(OPAL_DIR_BIN)},
        {"path:libdir", "Libdir", opal_install_dir(OPAL_DIR_LIB)},
        {"path:incdir", "Incdir", opal_install_dir(OPAL_DIR_INCLUDE)},
        {"path:sysconfdir", "Sysconfdir", opal_install_dir(OPAL_DIR_SYSCONF)},
        {"path:pkglibdir", "Pkglibdir", opal_install_dir(OPAL_DIR_COMPONENTS)},
        {0},
    };
    show_facts(PATHS, "paths", facts);
}

static void show_build(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct ompi_info_fact facts[] = {
        {"config:arch", "Configured architecture", OPAL_ARCH},
        {"config:hostname", "This host", host},
        {"config:libevent", "libevent", event_get_version()},
        {"config:hwloc", "hwloc", OPAL_HWLOC_VERSION},
        {"config:pmix", "OpenPMIx", OPAL_PMIX_VERSION},
        {"config:libfabric", "libfabric", OPAL_FABRIC_VERSION},
        {"compiler:c:command", "C compiler", OPAL_CC},
        {"compiler:c:version", "C compiler version", __VERSION__},
        {"compiler:cxx:command", "C++ compiler", OPAL_CXX},
#ifdef OPAL_FC
        {"compiler:fortran:command", "Fort compiler", OPAL_FC},
        {"bindings:fortran", "Fort bindings", "mpif.h, use mpi, use mpi_f08"},
#else
        {"bindings:fortran", "Fort bindings", "none"},
#endif
        {"bindings:c", "C bindings", "yes"},
        {"option:threads", "Thread support", "posix (MPI_THREAD_MULTIPLE: yes)"},
        /* Under the key that scripts look for. */
        {"mca:mpi:base:param:mpi_built_with_cuda_support:value", "CUDA support", "false"},
        {0},
    };
    show_facts(BUILD, "build", facts);
}

static int show_framework(const struct opal_catalog_entry *entry, void *arg)
{
    if (entry->help && !entry->component)
        request.format->framework(entry);
    return OPAL_OK;
}

static int show_component(const struct opal_catalog_entry *entry, void *arg)
{
    if (entry->component)
        request.format->component(entry);
    return OPAL_OK;
}

/* NULL for the types whose value is the text itself. */
static const char *literal_value(const struct opal_param *row)
{
    static char text[32];
    if (row->type == OPAL_PARAM_TYPE_BOOL)
        return *(bool *)row->value ? "true" : "false";
    if (row->type == OPAL_PARAM_TYPE_INT)
        snprintf(text, sizeof text, "%d", *(int *)row->value);
    else if (row->type == OPAL_PARAM_TYPE_SIZE)
        snprintf(text, sizeof text, "%zu", *(size_t *)row->value);
    else if (row->type == OPAL_PARAM_TYPE_TIME)
        snprintf(text, sizeof text, "%.9g", *(double *)row->value);
    else
        return NULL;
    return text;
}

static void show_param(const struct opal_catalog_entry *owner, const struct opal_param *row,
                       bool valid)
{
    const struct opal_setting *setting = opal_param_setting(row->name);
    const char *literal = valid ? literal_value(row) : NULL;
    const char *text = setting ? setting->text : row->default_text;
    request.format->param(&(struct ompi_info_param){
        .owner = owner,
        .row = row,
        .type = type_names[row->type],
        .value = literal ?: text ?: "",
        .literal = literal != NULL,
        .source = opal_param_origin(setting),
    });
}

/* A parameter is found under its owner, and under the words that start its name. */
static void show_table(const struct opal_catalog_entry *owner, const struct opal_param *table)
{
    char path[2 * NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", owner->framework, owner->name);
    bool valid = opal_param_register(table) == OPAL_OK;
    if (!valid) {
        opal_warn("%s", opal_error_text());
        request.bad_value = true;
    }
    bool owner_wanted = wanted(PARAMS, path, "/");
    for (const struct opal_param *row = table; row && row->name; row++) {
        if ((wanted(PARAMS, row->name, "_") || owner_wanted) &&
            (!request.type || strcmp(request.type, type_names[row->type]) == 0))
            show_param(owner, row, valid);
    }
}

static int show_params(const struct opal_catalog_entry *entry, void *arg)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(entry->tables); i++)
        show_table(entry, entry->tables[i]);
    return OPAL_OK;
}

static int check_filters(void)
{
    for (struct filter *f = request.filters; f < request.filters + request.filter_count; f++) {
        if (!f->used)
            return opal_fail(OPAL_ERR_NOT_FOUND,
                             "nothing matches '%s %s'; --all shows what there is", f->first,
                             f->second);
    }
    return OPAL_OK;
}

static int report(void)
{
    if (!request.whole && !request.filter_count)
        request.whole = request.type ? PARAMS : ALL_SECTIONS & ~PARAMS;
    int status = opal_param_load();
    if (status)
        return status;
    show_versions();
    show_paths();
    show_build();
    if (open_section(COMPONENTS, "frameworks"))
        status = opal_catalog_walk(show_framework, NULL);
    if (!status && open_section(COMPONENTS, "components"))
        status = opal_catalog_walk(show_component, NULL);
    if (!status && open_section(PARAMS, "parameters"))
        status = opal_catalog_walk(show_params, NULL);
    if (request.format->finish)
        request.format->finish();
    return status ? status : check_filters();
}

static int choose_type(const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(type_names); i++) {
        if (strcmp(name, type_names[i]) == 0) {
            request.type = name;
            return OPAL_OK;
        }
    }
    return opal_fail(OPAL_ERR_BAD_INPUT, "there is no type '%s'; see --help", name);
}

static int choose_params(const char *framework, char **argv)
{
    const char *component = argv[optind] && *argv[optind] != '-' ? argv[optind++] : "all";
    return add_filter(PARAMS, framework, opal_compat_component_name(framework, component));
}

static int set_param(const char *name, char **argv)
{
    if (!argv[optind])
        return opal_fail(OPAL_ERR_BAD_INPUT, "--mca %s needs a value", name);
    return opal_param_set(name, argv[optind++], OPAL_SOURCE_COMMAND_LINE);
}

static int apply_option(int option, char **argv)
{
    static const unsigned sections[CHAR_MAX] = {
        ['a'] = ALL_SECTIONS, ['c'] = BUILD, ['V'] = VERSIONS};
    static const struct ompi_info_format *const formats[CHAR_MAX] = {
        ['R'] = &ompi_info_pretty, ['S'] = &ompi_info_parsable, ['J'] = &ompi_info_json};
    request.whole |= sections[option];
    request.format = formats[option] ?: request.format;
    request.help |= option == 'h';
    request.write_manifest |= option == 'W';

    switch (option) {
    case 'P':
        return choose_params(optarg, argv);
    case 't':
        return choose_type(optarg);
    case 'D':
        return add_filter(PATHS, "path", optarg);
    case 'A':
        return add_filter(BUILD, "config", "arch");
    case 'H':
        return add_filter(BUILD, "config", "hostname");
    case 'M':
        return set_param(optarg, argv);
    case '?':
        return opal_fail(OPAL_ERR_BAD_INPUT, "--help lists the options");
    default:
        return OPAL_OK;
    }
}

static int run(int argc, char **argv)
{
    for (int option; (option = getopt_long_only(argc, argv, "+achl:st:V", options, NULL)) != -1;) {
        int status = apply_option(option, argv);
        if (status)
            return status;
    }
    if (argv[optind])
        return opal_fail(OPAL_ERR_BAD_INPUT, "unexpected '%s'; --help lists the options",
                         argv[optind]);
    if (request.help) {
        fputs(usage, stdout);
        return OPAL_OK;
    }
    return request.write_manifest ? opal_catalog_write_manifest() : report();
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    if (!status && (fflush(stdout) || ferror(stdout)))
        status = opal_fail_errno("cannot write");
    if (status)
        opal_warn("%s", opal_error_text());
    return status || request.bad_value ? 1 : 0;
}
