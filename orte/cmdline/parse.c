/* SPDX-License-Identifier: BSD-3-Clause */
/* From words to options and programs. */
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/cmdline/fields.h"
#include "orte/cmdline/parser.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROGRAMS = 1 << 16 };

static int unknown_option(const struct orte_parser *parser, const char *word, const char *name)
{
    char nearest[ORTE_OPTION_NAME_SIZE] = "", other[ORTE_OPTION_NAME_SIZE];
    unsigned best = (unsigned)strlen(name) / 2 + 1;

    for (const struct orte_option *option = orte_options; option->help; option++) {
        const char *names =
            option->apply && option->commands & parser->command ? option->names : "";
        while (orte_option_next_name(&names, other)) {
            unsigned distance = opal_edit_distance(name, other + strspn(other, "-"));
            if (distance < best) {
                best = distance;
                memcpy(nearest, other, sizeof nearest);
            }
        }
    }
    if (*nearest)
        return opal_fail(OPAL_ERR_BAD_INPUT, "unknown option %s; did you mean %s?", word, nearest);
    return opal_fail(OPAL_ERR_BAD_INPUT, "unknown option %s; see %s --help", word,
                     orte_command_name(parser->command));
}

/* Add the words that the option takes to values, which may hold one from after an "=". */
static int take_values(const struct orte_option *option, char *const **words, char **values)
{
    const char *form = option->values;
    uint32_t number;

    if (!form)
        return values[0] ? opal_fail(OPAL_ERR_BAD_INPUT, "it takes no value") : OPAL_OK;
    if (*form == '[')
        return OPAL_OK;
    if (!values[0] && **words)
        values[0] = *(*words)++;
    bool pair =
        strchr(form, ' ') && !(values[0] && strchr(values[0], '=') && !strcmp(form, "NAME VALUE"));
    if (pair && **words)
        values[1] = *(*words)++;
    if (!values[pair] || !*values[0])
        return opal_fail(OPAL_ERR_BAD_INPUT, "it needs %s after it", form);
    return strcmp(form, "N") == 0 ? orte_field_number("N", values[0], 1, ORTE_MAX_RANKS, &number)
                                  : OPAL_OK;
}

/* "-n4" has its value in its name, which is then cut short. */
static const struct orte_option *find_with_number(char *name, char *given_name, char **value)
{
    size_t length = strcspn(name, "0123456789");
    char digit = name[length];

    name[length] = '\0';
    const struct orte_option *option = digit && !*value ? orte_option_find(name) : NULL;
    if (option && option->values && strcmp(option->values, "N") == 0) {
        *value = given_name + length;
        return option;
    }
    name[length] = digit;
    return NULL;
}

static int parse_option(struct orte_parser *parser, char *const **words)
{
    char *given = *(*words)++, word[64];
    size_t length = strcspn(given, "=");
    char *values[2] = {given[length] ? given + length + 1 : NULL};

    snprintf(word, sizeof word, "%.*s", (int)length, given);
    char *name = word + strspn(word, "-");
    const struct orte_option *option = orte_option_find(name);
    if (!option && !(option = find_with_number(name, given + (name - word), values)))
        return unknown_option(parser, word, name);
    if (!option->apply)
        return opal_fail(OPAL_ERR_UNSUPPORTED, "%s is not supported: %s", word, option->help);
    if (!(option->commands & parser->command))
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s is an option of %s", word,
                         orte_command_name(option->commands & ORTE_COMMAND_DVM
                                               ? ORTE_COMMAND_DVM
                                               : ORTE_COMMAND_SUBMIT));
    int status = take_values(option, words, values);
    if (status || (status = option->apply(parser, option, values)))
        return opal_fail(status, "%s: %s", word, opal_error_text());
    return OPAL_OK;
}

static int parse_options(struct orte_parser *parser, char *const **words)
{
    int status = OPAL_OK;

    while (!status && !parser->cmdline->answered && **words && ***words == '-') {
        if (strcmp(**words, "--") == 0) {
            ++*words;
            break;
        }
        status = parse_option(parser, words);
    }
    return status;
}

/* Make a program of the options so far and the words up to the next ":". */
static int add_app(struct orte_parser *parser, char *const **words)
{
    int status = OPAL_OK;

    if (**words && (!strncmp(**words, "\u2013", 3) || !strncmp(**words, "\u2014", 3)))
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "%s starts with a typographic dash; type \"-\" instead", **words);
    if (parser->cmdline->spec->app_count == MOST_PROGRAMS)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a job can have at most %d programs", MOST_PROGRAMS);
    for (size_t count = 0; !status && **words && strcmp(**words, ":") != 0; ++*words)
        status = opal_strv_push(&parser->app.argv, &count, **words);
    if (status)
        return status;
    struct orte_app_spec *app = orte_job_spec_add_app(parser->cmdline->spec, NULL, 0);
    if (!app)
        return opal_fail_memory();
    orte_app_spec_clear(app);
    *app = parser->app;
    parser->app = (struct orte_app_spec){0};
    return OPAL_OK;
}

/* A line of an appfile may hold only options, which go to the next program. */
static int parse_programs(struct orte_parser *parser, char *const *words)
{
    for (;; words++) {
        int status = parse_options(parser, &words);
        if (status || parser->cmdline->answered || !*words)
            return status;
        if (strcmp(*words, ":") != 0 && (status = add_app(parser, &words)))
            return status;
        if (!*words)
            return OPAL_OK;
        if (!words[1] || parser->app.count)
            return opal_fail(OPAL_ERR_BAD_INPUT, "a \":\" needs a program on each side");
    }
}

static int parse_line(char *line, void *arg)
{
    struct orte_parser *parser = arg;
    char **words = NULL;

    if (!strncmp(line, "//", 2))
        return OPAL_OK;
    int status = opal_split_words(line, &words);
    size_t count = opal_strv_count(words);
    if (!status && count && !strcmp(words[count - 1], ":")) {
        free(words[--count]);
        words[count] = NULL;
    }
    if (!status && count)
        status = parse_programs(parser, words);
    if (!status && parser->appfile)
        status = opal_fail(OPAL_ERR_BAD_INPUT, "an appfile cannot name another");
    if (!status && parser->app.count)
        status = opal_fail(OPAL_ERR_BAD_INPUT, "no program follows \"%s\"", words[count - 1]);
    opal_strv_free(words);
    return status;
}

static int inherit_string(char **own, const char *shared)
{
    return *own || !shared ? OPAL_OK : orte_field_set(own, shared);
}

static int inherit(struct orte_app_spec *app, const struct orte_app_spec *shared)
{
    int status = inherit_string(&app->wdir, shared->wdir);

    if (!app->count)
        app->count = shared->count;
    if (status || (status = inherit_string(&app->path, shared->path)) ||
        (status = inherit_string(&app->pset, shared->pset)))
        return status;
    if (!app->hostfile.count && (status = orte_hosts_add_all(&app->hostfile, &shared->hostfile)))
        return status;
    return app->hosts.count ? OPAL_OK : orte_hosts_add_all(&app->hosts, &shared->hosts);
}

/* The command line's options for a program are the defaults of all in the file. */
static int read_appfile(struct orte_parser *parser)
{
    struct orte_job_spec *spec = parser->cmdline->spec;
    struct orte_app_spec shared = parser->app;
    char *path = parser->appfile;

    if (spec->app_count)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "with --app, every program must be in the file, and %s is not",
                         spec->apps[0].argv[0]);
    parser->app = (struct orte_app_spec){0};
    parser->appfile = NULL;
    int status = opal_strv_add_all(&parser->exports, shared.env);
    if (!status)
        status = opal_read_lines(path, parse_line, parser);
    if (!status && !spec->app_count)
        status = opal_fail(OPAL_ERR_BAD_INPUT, "%s lists no programs", path);
    if (!status &&
        (uint64_t)spec->app_count * (shared.hostfile.count + shared.hosts.count) > ORTE_MAX_RANKS)
        status = opal_fail(OPAL_ERR_BAD_INPUT,
                           "the %u programs of %s times the hosts that they share are more than %d",
                           spec->app_count, path, ORTE_MAX_RANKS);
    for (uint32_t i = 0; !status && i < spec->app_count; i++)
        status = inherit(&spec->apps[i], &shared);
    orte_app_spec_clear(&shared);
    free(path);
    return status;
}

/* mpirun is either an HNP or a submitter. */
static int check_role(const struct orte_cmdline *cmdline)
{
    bool submits = cmdline->hnp || cmdline->pid;

    if (cmdline->detach && !submits)
        return opal_fail(OPAL_ERR_BAD_INPUT, "--detach needs a DVM; name one with --hnp or --pid");
    if (submits && (cmdline->report_pid || cmdline->report_uri))
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "for a job in a DVM, give --report-pid and --report-uri to orte-dvm");
    return OPAL_OK;
}

static int check_programs(struct orte_parser *parser, char *const *end)
{
    const struct orte_job_spec *spec = parser->cmdline->spec;
    const struct orte_app_spec *rest = &parser->app;
    const char *command = orte_command_name(parser->command);

    if (parser->command == ORTE_COMMAND_DVM)
        return spec->app_count ? opal_fail(OPAL_ERR_BAD_INPUT,
                                           "unexpected \"%s\": a DVM's jobs come from orte-submit",
                                           spec->apps[0].argv[0])
                               : add_app(parser, &end);
    if (!spec->app_count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "no program to run; see %s --help", command);
    if (rest->count || rest->env || rest->wdir || rest->path || rest->pset || rest->hosts.count ||
        rest->hostfile.count)
        return opal_fail(OPAL_ERR_BAD_INPUT, "no program follows the last options");
    if (parser->one_program_only && spec->app_count > 1)
        return opal_fail(OPAL_ERR_UNSUPPORTED,
                         "with several programs, use -genvlist or -genvnone for all of them");
    return parser->command == ORTE_COMMAND_MPIRUN ? check_role(parser->cmdline) : OPAL_OK;
}

static void clear_parser(struct orte_parser *parser)
{
    char **lists[] = {parser->exports, parser->kept, parser->map_by, parser->rank_by,
                      parser->bind_to};

    for (size_t i = 0; i < OPAL_COUNT_OF(lists); i++)
        opal_strv_free(lists[i]);
    orte_app_spec_clear(&parser->app);
    free(parser->appfile);
    free(parser->rankfile);
}

int orte_cmdline_parse(enum orte_command command, char *const *argv, struct orte_cmdline *cmdline)
{
    struct orte_parser parser = {.command = command, .cmdline = cmdline};

    *cmdline = (struct orte_cmdline){.spec = orte_job_spec_create()};
    int status = cmdline->spec ? parse_programs(&parser, argv + !!*argv) : opal_fail_memory();
    if (!status && !cmdline->answered && parser.appfile)
        status = read_appfile(&parser);
    if (!status && !cmdline->answered &&
        !(status = check_programs(&parser, argv + opal_strv_count(argv))))
        status = orte_parser_finish(&parser);
    clear_parser(&parser);
    return status;
}

void orte_cmdline_clear(struct orte_cmdline *cmdline)
{
    orte_job_spec_destroy(cmdline->spec);
    free(cmdline->report_pid);
    free(cmdline->report_uri);
    free(cmdline->hnp);
    *cmdline = (struct orte_cmdline){0};
}
