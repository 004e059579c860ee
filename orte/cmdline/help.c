/* SPDX-License-Identifier: BSD-3-Clause */
/* The option table as --help, as a manual page and as words for the shell to complete. */
#include "opal/config.h"
#include "orte/cmdline/parser.h"

#include <stdio.h>
#include <string.h>

#define WIDTH 100
#define HELP_COLUMN 30

#define PROGRAMS "[OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]..."
#define JOB_STATUS                                                                                 \
    "0 if all ranks succeed. Otherwise that of the first rank to fail: its exit code, its code "   \
    "for MPI_Abort, or 128 plus its signal. 35 after a deadlock, 110 after a timeout, 127 if the " \
    "program is missing "                                                                          \
    "and 126 if it cannot be run."

static const struct command {
    enum orte_command id;
    const char *name, *purpose, *arguments, *description, *status;
} commands[] = {
    {ORTE_COMMAND_MPIRUN, "mpirun", "start a parallel job", PROGRAMS,
     "Starts ranks of each program as one job, on this machine, on the nodes that the options name "
     "or in a Slurm or PBS allocation. mpiexec and orterun are the same command.",
     JOB_STATUS},
    {ORTE_COMMAND_SUBMIT, "orte-submit", "run a job in a DVM", PROGRAMS,
     "Hands a job to a running orte-dvm, where it waits for free slots, and behaves like mpirun "
     "until the job ends.",
     JOB_STATUS},
    {ORTE_COMMAND_DVM, "orte-dvm", "keep daemons up for many jobs", "[OPTION]...",
     "Starts a daemon on each node and runs the jobs of orte-submit until orte-ctl halt.",
     "0 after a halt, and not 0 if the daemons could not be started or one was lost."},
};

static const struct command *find_command(enum orte_command id)
{
    return &commands[__builtin_ctz(id)];
}

const char *orte_command_name(enum orte_command command)
{
    return find_command(command)->name;
}

bool orte_option_next_name(const char **names, char name[ORTE_OPTION_NAME_SIZE])
{
    int length = (int)strcspn(*names, " ");

    snprintf(name, ORTE_OPTION_NAME_SIZE, "%s%.*s", length > 2 ? "--" : "-", length, *names);
    *names += length + ((*names)[length] == ' ');
    return length > 0;
}

static bool is_shown(const struct orte_option *option, const struct command *command)
{
    return option->commands & command->id && (option->apply || !option->names);
}

/* Print text from a column on, in lines that start at indent. Returns the column where it ends. */
static int wrap(const char *text, int column, int indent)
{
    for (; *text; text += *text == ' ') {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    return column;
}

/* "-n, -np, -c N" */
static const char *synopsis(const struct orte_option *option)
{
    static char text[256];
    char name[ORTE_OPTION_NAME_SIZE];
    size_t length = 0;

    for (const char *names = option->names; orte_option_next_name(&names, name);)
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%s", length ? ", " : "", name);
    if (option->values)
        snprintf(text + length, sizeof text - length, "%s%s", *option->values == '[' ? "" : " ",
                 option->values);
    return text;
}

static void print_text(const struct command *command)
{
    printf("Usage: %s %s\n\n", command->name, command->arguments);
    wrap(command->description, 0, 0);
    puts("\nEvery option takes one or two dashes, and its value after a blank or \"=\".");
    for (const struct orte_option *option = orte_options; option->help; option++) {
        if (!is_shown(option, command))
            continue;
        if (!option->names) {
            printf("\n%s:\n", option->help);
            continue;
        }
        int column = wrap(synopsis(option), printf("  "), 2);
        if (column + 2 > HELP_COLUMN)
            column = printf("\n") - 1;
        printf("%*s", HELP_COLUMN - column, "");
        wrap(option->help, HELP_COLUMN, HELP_COLUMN);
        putchar('\n');
    }
}

static void put_roff(const char *request, const char *text)
{
    fputs(request, stdout);
    for (; *text; text++)
        printf("%s%c", *text == '-' ? "\\" : "", *text);
    putchar('\n');
}

static void print_man(const struct command *command)
{
    printf(".TH %s 1 \"\" \"%s\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n", command->name,
           PACKAGE_STRING, command->name, command->purpose, command->name);
    put_roff("", command->arguments);
    put_roff(".SH DESCRIPTION\n", command->description);
    puts(
        ".SH OPTIONS\nEvery option takes one or two dashes, and its value after a blank or \"=\".");
    for (const struct orte_option *option = orte_options; option->help; option++) {
        if (!is_shown(option, command))
            continue;
        if (option->names)
            put_roff(".TP\n.B ", synopsis(option));
        put_roff(option->names ? "" : ".SS ", option->help);
    }
    put_roff(".SH EXIT STATUS\n", command->status);
    puts(".SH SEE ALSO\n.BR ompi_info (1),\nand running.md and migrating.md in the manual.");
}

/* A line for each name, with the values that follow it. */
static void print_words(const struct command *command)
{
    char name[ORTE_OPTION_NAME_SIZE];

    for (const struct orte_option *option = orte_options; option->help; option++)
        if (option->names && is_shown(option, command))
            for (const char *names = option->names; orte_option_next_name(&names, name);)
                printf("%s %s\n", name,
                       option->values && *option->values != '[' ? option->values : "");
}

int orte_print_help(enum orte_command command, const char *form)
{
    if (!form)
        print_text(find_command(command));
    else if (strcmp(form, "man") == 0)
        print_man(find_command(command));
    else if (strcmp(form, "words") == 0)
        print_words(find_command(command));
    else
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not one of: man, words", form);
    return fflush(stdout) ? opal_fail_errno("cannot write the text") : OPAL_OK;
}
