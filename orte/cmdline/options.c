/* SPDX-License-Identifier: BSD-3-Clause */
/* Every option, and what it does. */
#include "opal/config.h"
#include "opal/mca/base/param.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/cmdline/fields.h"
#include "orte/cmdline/parser.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* All handlers have this form. */
#define OPTION_ARGS \
    struct orte_parser *parser, const struct orte_option *option, char *const *values

/* An offset says which of the three structs it is in. */
enum { IN_PARSER = 0, IN_CMDLINE = 1 << 16, IN_SPEC = 2 << 16, IN_MASK = 3 << 16 };
#define PARSER(member) .offset = (IN_PARSER | offsetof(struct orte_parser, member))
#define CMDLINE(member) .offset = (IN_CMDLINE | offsetof(struct orte_cmdline, member))
#define SPEC(member) .offset = (IN_SPEC | offsetof(struct orte_job_spec, member))

static void *field(struct orte_parser *parser, const struct orte_option *option)
{
    void *bases[] = {parser, parser->cmdline, parser->cmdline->spec};

    return (char *)bases[option->offset / IN_CMDLINE] + (option->offset & ~(size_t)IN_MASK);
}

static int ignore(OPTION_ARGS)
{
    return OPAL_OK;
}

static int set_flag(OPTION_ARGS)
{
    *(bool *)field(parser, option) = true;
    return OPAL_OK;
}

static int set_number(OPTION_ARGS)
{
    return orte_field_number("its value", values[0], 1, INT32_MAX, field(parser, option));
}

static int set_string(OPTION_ARGS)
{
    return orte_field_set(field(parser, option), values[0]);
}

/* The HNP and the ranks may be in other directories. */
static int set_absolute(struct orte_parser *parser, char **path, const char *text)
{
    const char *cwd = parser->cmdline->spec->cwd;
    char *joined;

    if (*text == '/' || !cwd)
        return orte_field_set(path, text);
    if (asprintf(&joined, "%s/%s", cwd, text) < 0)
        return opal_fail_memory();
    free(*path);
    *path = joined;
    return OPAL_OK;
}

static int set_directory(OPTION_ARGS)
{
    return set_absolute(parser, field(parser, option), values[0]);
}

/* Add the option's text to a list, with the value in place of its "%s". */
static int add_text(OPTION_ARGS)
{
    return opal_strv_addf(field(parser, option), option->text ? option->text : "%s", values[0]);
}

static int add_hosts(OPTION_ARGS)
{
    return orte_hosts_parse(&parser->app.hosts, values[0]);
}

static int add_hostfile(OPTION_ARGS)
{
    return orte_hosts_read(&parser->app.hostfile, values[0]);
}

int orte_option_export(char ***env, const char *text)
{
    size_t length = strcspn(text, "=");
    bool prefix = length && !text[length] && text[length - 1] == '*';

    if (!length)
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" does not name a variable", text);
    if (text[length])
        return opal_strv_add(env, text);
    size_t count = opal_strv_count(*env);
    for (char **entry = environ; *entry; entry++) {
        bool match = !strncmp(*entry, text, length - prefix) && (prefix || (*entry)[length] == '=');
        if (match && strchr(*entry, '=') && opal_strv_push(env, &count, *entry))
            return OPAL_ERR_NO_MEMORY;
    }
    return OPAL_OK;
}

static int export(OPTION_ARGS)
{
    if (values[1])
        return opal_strv_addf(field(parser, option), "%s=%s", values[0], values[1]);
    return orte_option_export(field(parser, option), values[0]);
}

static int keep_only(OPTION_ARGS)
{
    parser->keep_only = true;
    parser->one_program_only |= option->text != NULL;
    return values[0] ? opal_strv_add_split(&parser->kept, values[0], ",") : OPAL_OK;
}

static int set_any_param(OPTION_ARGS)
{
    return opal_param_set(values[0], values[1], OPAL_SOURCE_COMMAND_LINE);
}

/* The text is the parameter's name. An option without a value turns it on. */
static int set_param(OPTION_ARGS)
{
    return opal_param_set(option->text, values[0] ? values[0] : "1", OPAL_SOURCE_COMMAND_LINE);
}

static int set_pmix_param(OPTION_ARGS)
{
    return opal_strv_addf(&parser->exports, "PMIX_MCA_%s=%s", values[0], values[1]);
}

static int read_tune_files(OPTION_ARGS)
{
    char **paths = NULL, **words = NULL;
    int status = opal_strv_add_split(&paths, values[0], ",");

    for (size_t i = 0; !status && paths && paths[i]; i++)
        status = opal_param_read_tune_file(paths[i], &words);
    for (size_t i = 0; !status && words && words[i]; i++)
        status = orte_option_export(&parser->exports, words[i]);
    opal_strv_free(paths);
    opal_strv_free(words);
    return status;
}

static int set_timeout(OPTION_ARGS)
{
    parser->timeout_given = true;
    return opal_parse_time(values[0], &parser->cmdline->spec->timeout);
}

static int wait_for_debugger(OPTION_ARGS)
{
    const char *ranks = values[0] ? values[0] : "all";
    int status = strcmp(ranks, "all") == 0 ? OPAL_OK : orte_ranges_check(ranks);

    return status ? status : orte_field_set(&parser->cmdline->spec->wait_for_debugger, ranks);
}

static int set_stdin(OPTION_ARGS)
{
    uint32_t *rank = &parser->cmdline->spec->iof.stdin_rank;

    if (orte_field_is(values[0], "all"))
        *rank = ORTE_IOF_STDIN_ALL;
    else if (orte_field_is(values[0], "none"))
        *rank = ORTE_IOF_STDIN_NONE;
    else if (orte_field_number("", values[0], 0, ORTE_MAX_RANKS - 1, rank))
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not a rank, all or none", values[0]);
    return OPAL_OK;
}

static int set_format(OPTION_ARGS)
{
    parser->cmdline->spec->iof.style.format = (enum orte_iof_format)option->offset;
    return OPAL_OK;
}

static int set_output_directory(OPTION_ARGS)
{
    struct orte_iof_options *iof = &parser->cmdline->spec->iof;
    int status = set_absolute(parser, &iof->directory, values[0]);
    char *colon = status ? NULL : strrchr(iof->directory, ':');

    if (colon && orte_field_is(colon + 1, "copy nocopy")) {
        iof->directory_only = orte_field_is(colon + 1, "nocopy");
        *colon = '\0';
    }
    return status;
}

/* Open MPI 5 gathers options into lists: "--output tag,dir=out". Each word stands for an option. */
static const struct {
    const char *list, *words, *option;
} gathered[] = {
    {"output", "tag tag-detailed tag-fullname", "tag-output"},
    {"output", "rank", "l"},
    {"output", "timestamp", "timestamp-output"},
    {"output", "merge merge-stderr-to-stdout", "merge-stderr-to-stdout"},
    {"output", "xml", "xml"},
    {"output", "json", "json"},
    {"output", "raw", "raw"},
    {"output", "dir directory", "output-directory"},
    {"display", "map map-devel", "display-map"},
    {"display", "bind binding bindings", "report-bindings"},
    {"display", "alloc allocation", "display-allocation"},
    {"runtime-options", "donotlaunch do-not-launch", "do-not-launch"},
    {"runtime-options", "timeout", "timeout"},
    {"runtime-options", "report-state-on-timeout", "report-state-on-timeout"},
    {"runtime-options", "get-stack-traces", "get-stack-traces"},
};

static int apply_gathered(struct orte_parser *parser, const char *list, char *word)
{
    char *values[2] = {strchr(word, '=')};

    if (values[0])
        *values[0]++ = '\0';
    for (size_t i = 0; i < OPAL_COUNT_OF(gathered); i++) {
        if (strcmp(gathered[i].list, list) != 0 || !orte_field_is(word, gathered[i].words))
            continue;
        const struct orte_option *option = orte_option_find(gathered[i].option);
        if (!option->values != !values[0])
            return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" takes %s value", word,
                             values[0] ? "no" : "a");
        return option->apply(parser, option, values);
    }
    return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not one of its words; see --help", word);
}

static int apply_list(OPTION_ARGS)
{
    char **words = NULL;
    int status = opal_strv_add_split(&words, values[0], ",");

    for (size_t i = 0; !status && words && words[i]; i++)
        status = apply_gathered(parser, option->text, words[i]);
    opal_strv_free(words);
    return status;
}

static int print_help(OPTION_ARGS)
{
    parser->cmdline->answered = true;
    return orte_print_help(parser->command, values[0]);
}

/* Horovod and others choose their flags by the words "Open MPI". */
static int print_version(OPTION_ARGS)
{
    parser->cmdline->answered = true;
    printf("%s (Starling MPI) %s\nTakes Open MPI's command line.\n",
           orte_command_name(parser->command), PACKAGE_VERSION);
    return OPAL_OK;
}

#define JOB (ORTE_COMMAND_MPIRUN | ORTE_COMMAND_SUBMIT)
#define HNP (ORTE_COMMAND_MPIRUN | ORTE_COMMAND_DVM)
#define ALL (JOB | HNP)
#define HEADING(commands_, title)                \
    {                                            \
        .commands = (commands_), .help = (title) \
    }
#define MAP_BY(text_) add_text, text_, PARSER(map_by)
#define BIND_TO(text_) add_text, text_, PARSER(bind_to)

/* clang-format off */
const struct orte_option orte_options[] = {
    HEADING(JOB, "Each program"),
    {"n np c", "N", JOB, "Start N ranks. The default is one for each slot.",
     set_number, PARSER(app.count)},
    {"x", "NAME[=VALUE]", JOB, "Set a variable for this program, or pass on one that would stay "
     "on this node. NAME* stands for all that start with NAME.", export, PARSER(app.env)},
    {"env", "NAME VALUE", JOB, "The same as -x NAME=VALUE.", export, PARSER(app.env)},
    {"wdir wd", "DIR", JOB, "Start in DIR.", set_directory, PARSER(app.wdir)},
    {"path", "DIR", JOB, "Look for the program in DIR, or a list with colons, before PATH.",
     set_string, PARSER(app.path)},
    {"pset", "NAME", JOB, "Name a process set after this program's ranks.",
     set_string, PARSER(app.pset)},
    {"app configfile", "FILE", JOB, "Read the programs from FILE, each with its options on a line.",
     set_string, PARSER(appfile)},

    HEADING(ALL, "Nodes"),
    {"host H hosts hostlist", "HOSTS", ALL, "Use these nodes: a,b:4. A count is a limit.", add_hosts},
    {"hostfile machinefile f", "FILE", ALL, "Use the nodes in FILE, with lines such as "
     "\"a slots=4\" or \"a:4\".", add_hostfile},
    {"default-hostfile", "FILE", HNP, "The hostfile to use when no other is given.",
     set_param, "orte_default_hostfile"},
    {"oversubscribe", NULL, JOB, "Allow more ranks than the stated slots.", MAP_BY(":oversubscribe")},
    {"nooversubscribe no-oversubscribe", NULL, JOB, "Refuse more ranks than slots, stated or not.",
     MAP_BY(":nooversubscribe")},
    {"nolocal", NULL, JOB, "Start no rank on mpirun's own node.", MAP_BY(":nolocal")},
    {"usize", "N", JOB, "The value of MPI_UNIVERSE_SIZE.", set_number, SPEC(universe_size)},

    HEADING(JOB, "Placement"),
    {"map-by mapby", "POLICY", JOB, "Place ranks by slot, node, an OBJECT, ppr:N:OBJECT, seq or "
     "pe-list=CPUS. The objects are package, numa, l3cache, l2cache, l1cache, core and hwthread. "
     "Add :PE=N, :span, :oversubscribe, :nooversubscribe, :nolocal, :hwtcpus, :ordered or :wrap.",
     MAP_BY(NULL)},
    {"rank-by rankby", "POLICY", JOB, "Number ranks by slot, node, fill, span or an object.",
     add_text, PARSER(rank_by)},
    {"bind-to bindto", "POLICY", JOB, "Bind each rank to an object, or to none. Add "
     ":overload-allowed or :if-supported.", BIND_TO(NULL)},
    {"rankfile rf", "FILE", JOB, "Place and bind each rank as FILE says: \"rank 0=a slot=1:0-3\".",
     set_string, PARSER(rankfile)},
    {"N npernode", "N", JOB, "Start N ranks on each node.", MAP_BY("ppr:%s:node")},
    {"ppn perhost", "N", JOB, "Give each node N ranks in turn, until all are placed.",
     MAP_BY("ppr:%s:node:wrap")},
    {"pernode", NULL, JOB, "Start one rank on each node.", MAP_BY("ppr:1:node")},
    {"npersocket", "N", JOB, "Start N ranks on each package.", MAP_BY("ppr:%s:package")},
    {"ppr", "N:OBJECT", JOB, "The same as --map-by ppr:N:OBJECT.", MAP_BY("ppr:%s")},
    {"cpus-per-rank cpus-per-proc", "N", JOB, "Bind each rank to N cores.", MAP_BY(":PE=%s")},
    {"cpu-list cpu-set", "CPUS", JOB, "Use only these cores: 0,2-5.", MAP_BY(":PE-LIST=%s")},
    {"use-hwthread-cpus", NULL, JOB, "Count hardware threads, not cores, as slots and CPUs.",
     MAP_BY(":hwtcpus")},
    {"bynode", NULL, JOB, "The same as --map-by node.", MAP_BY("node")},
    {"byslot", NULL, JOB, "The same as --map-by slot.", MAP_BY("slot")},
    {"bycore", NULL, JOB, "The same as --map-by core.", MAP_BY("core")},
    {"bysocket", NULL, JOB, "The same as --map-by package.", MAP_BY("package")},
    {"bind-to-core", NULL, JOB, "The same as --bind-to core.", BIND_TO("core")},
    {"bind-to-socket", NULL, JOB, "The same as --bind-to package.", BIND_TO("package")},
    {"bind-to-none", NULL, JOB, "The same as --bind-to none.", BIND_TO("none")},
    {"report-bindings", NULL, JOB, "Draw each rank's binding on stderr.",
     set_flag, SPEC(report_bindings)},
    {"display-map display-devel-map", NULL, JOB, "Draw the placement before starting.",
     set_flag, SPEC(display_map)},
    {"display-allocation", NULL, JOB, "List the nodes and their slots before starting.",
     set_flag, SPEC(display_allocation)},
    {"display", "WORDS", JOB, "Any of map, bind and allocation, with commas.", apply_list, "display"},
    {"do-not-launch", NULL, JOB, "Draw the placement and start nothing.",
     set_flag, SPEC(do_not_launch)},

    HEADING(JOB, "Input and output"),
    {"stdin", "RANK", JOB, "Send standard input to RANK, to all or to none. The default is 0.",
     set_stdin},
    {"tag-output", NULL, JOB, "Start each line with [job,rank]<stream>:.",
     set_flag, SPEC(iof.style.tag)},
    {"l prepend-rank", NULL, JOB, "Start each line with [rank].", set_flag, SPEC(iof.style.label)},
    {"timestamp-output", NULL, JOB, "Start each line with the time.",
     set_flag, SPEC(iof.style.timestamp)},
    {"merge-stderr-to-stdout", NULL, JOB, "Make each rank's stderr its stdout.",
     set_flag, SPEC(iof.merge)},
    {"output-directory output-filename", "DIR", JOB, "Also write each rank's output under "
     "DIR/JOB/rank.N. With DIR:nocopy, write it only there.", set_output_directory},
    {"xml", NULL, JOB, "Write output as XML.", set_format, .offset = ORTE_IOF_XML},
    {"json", NULL, JOB, "Write output as JSON lines.", set_format, .offset = ORTE_IOF_JSON},
    {"raw", NULL, JOB, "Pass output on as it comes, not in whole lines.", set_flag, SPEC(iof.raw)},
    {"output", "WORDS", JOB, "Any of tag, rank, timestamp, merge-stderr-to-stdout, xml, json, raw "
     "and dir=DIR, with commas.", apply_list, "output"},

    HEADING(ALL, "Parameters and environment"),
    {"mca gmca omca gomca prtemca", "KEY VALUE", ALL, "Set a parameter. ompi_info --all lists them.",
     set_any_param},
    {"pmixmca gpmixmca", "KEY VALUE", JOB, "Set a parameter of the ranks' OpenPMIx.",
     set_pmix_param},
    {"tune am", "FILE", ALL, "Read parameters and -x options from files, with commas.",
     read_tune_files},
    {"genv", "NAME VALUE", JOB, "Set a variable for all programs. NAME=VALUE works too.",
     export, PARSER(exports)},
    {"genvlist", "NAMES", JOB, "Pass on only these variables, with commas.", keep_only},
    {"genvnone", NULL, JOB, "Pass on no variables but those that options set.", keep_only},
    {"envlist", "NAMES", JOB, "The same as --genvlist, for a job of one program.", keep_only, "one"},
    {"envnone", NULL, JOB, "The same as --genvnone, for a job of one program.", keep_only, "one"},
    {"initial-errhandler", "NAME", JOB, "The error handler until the program sets another, such as "
     "mpi_errors_return.", set_param, "mpi_initial_errhandler"},
    {"memory-alloc-kinds", "KINDS", JOB, "Request kinds of memory. The info key "
     "mpi_memory_alloc_kinds tells the program which it has.",
     add_text, "OMPI_MCA_mpi_memory_alloc_kinds=%s", PARSER(exports)},

    HEADING(JOB, "Hangs and debugging"),
    {"timeout", "TIME", JOB, "After TIME, such as 90 or 2m, say what each rank is doing and end the "
     "job with status 110. MPIEXEC_TIMEOUT does the same.", set_timeout},
    {"get-stack-traces", NULL, JOB, "Add each rank's stack to that report, and to that of a deadlock.",
     set_flag, SPEC(get_stack_traces)},
    {"wait-for-debugger", "[=RANKS]", JOB, "Hold ranks (0,4-7, or all) in MPI_Init until orte-ctl "
     "release.", wait_for_debugger},
    {"runtime-options", "WORDS", JOB, "Any of timeout=TIME, get-stack-traces and do-not-launch, "
     "with commas.", apply_list, "runtime-options"},

    HEADING(HNP, "Starting daemons"),
    {"launcher bootstrap", "NAME", HNP, "Start them with ssh or slurm.", set_param, "plm"},
    {"launcher-exec bootstrap-exec", "COMMAND", HNP, "Use COMMAND in place of ssh.",
     set_param, "plm_rsh_agent"},
    {"launch-agent", "COMMAND", HNP, "Run COMMAND in place of orted.", set_param, "orte_launch_agent"},
    {"prefix", "DIR", HNP, "Where Starling MPI is on the other nodes, if not where it is here.",
     set_param, "orte_prefix"},
    {"iface", "NAME", ALL, "Use this network interface.", set_param, "btl_tcp_if_include"},
    {"tmpdir", "DIR", HNP, "Keep session directories in DIR.", set_param, "orte_tmpdir_base"},
    {"v verbose d debug-daemons", NULL, HNP, "Say how they are started.", set_param, "plm_base_verbose"},

    HEADING(ALL, "Tools and the DVM"),
    {"report-pid", "FILE", HNP, "Write the process id to FILE, - (stdout) or + (stderr).",
     set_string, CMDLINE(report_pid)},
    {"report-uri", "FILE", HNP, "Write the URI for --hnp in the same way.",
     set_string, CMDLINE(report_uri)},
    {"daemonize", NULL, ORTE_COMMAND_DVM, "Go into the background once the daemons are up.",
     set_flag, CMDLINE(daemonize)},
    {"hnp dvm dvm-uri", "URI", JOB, "Run the job in the DVM at URI or file:PATH.",
     set_string, CMDLINE(hnp)},
    {"pid", "N", JOB, "Run the job in the DVM with that process id.", set_number, CMDLINE(pid)},
    {"detach", NULL, JOB, "Hand the job to the DVM, print its id and return.",
     set_flag, CMDLINE(detach)},

    HEADING(ALL, "General"),
    {"q quiet", NULL, ALL, "Leave out the report on a failed job.", set_flag, CMDLINE(quiet)},
    {"V version", NULL, ALL, "Print the version.", print_version},
    {"h help", "[=FORM]", ALL, "Print this text. The form man is a manual page, and words is a list "
     "for shell completion.", print_help},
    {"allow-run-as-root report-state-on-timeout genvall envall noprefix leave-session-attached "
     "no-ready-msg", NULL, ALL, "Accepted for other MPIs' scripts. It is always so here.", ignore},

    {"xterm", NULL, ALL, "run xterm -e PROGRAM as the program"},
    {"s preload-binary preload-files", NULL, ALL, "put the files on every node first"},
    {"enable-recovery with-ft disable-auto-cleanup continuous", NULL, ALL,
     "a job ends when one of its ranks fails"},
    {"ompi-server nameserver", NULL, ALL, "run the jobs that share names in one orte-dvm"},
    {"report-child-jobs-separately", NULL, ALL, "a spawned job's failure is its parent's too"},
    {"prepend-pattern", NULL, ALL, "use -l, --tag-output or --json"},
    {"outfile-pattern errfile-pattern", NULL, ALL, "use --output-directory"},
    {"print-all-exitcodes", NULL, ALL, "the first failure is reported, and sets the status"},
    {"forward-signals", NULL, ALL,
     "INT, TERM, HUP, QUIT, USR1, USR2, ALRM, ABRT, XCPU, TSTP and CONT are always passed on"},
    {"set-cwd-to-session-dir", NULL, ALL, "use --wdir"},
    {"debug debugger tv", NULL, ALL, "use --wait-for-debugger, or start the debugger on mpirun"},
    {"add-host add-hostfile", NULL, ALL, "name every node with --host or --hostfile"},
    {0},
};
/* clang-format on */

static bool has_letter(const char *names, char letter)
{
    for (const char *c = names; letter && (c = strchr(c, letter)); c++)
        if ((c == names || c[-1] == ' ') && (!c[1] || c[1] == ' '))
            return true;
    return false;
}

const struct orte_option *orte_option_find(const char *name)
{
    /* Only single letters tell the cases apart. */
    for (const struct orte_option *option = orte_options; option->help; option++)
        if (option->names && (strlen(name) > 1 ? orte_field_is(name, option->names)
                                               : has_letter(option->names, *name)))
            return option;
    return NULL;
}
