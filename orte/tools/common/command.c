/* SPDX-License-Identifier: BSD-3-Clause */
/* What the small commands share. */
#include "orte/tools/common/command.h"

#include "opal/config.h"
#include "opal/util/log.h"
#include "opal/util/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 16, FIRST_LONG_CODE = 256, USAGE_STATUS = 2, MOST_JOBS_LISTED = 10 };

bool command_json;
int command_exit_status;

static const char *uri, *pid_text;
static bool wants_help, wants_version;

static const struct command_option connecting[] = {
    {"pid", 'p', "PID", &pid_text, "Talk to the mpirun or orte-dvm with that process id."},
    {"hnp", 0, "URI", &uri, "Talk to the one at URI or file:PATH."},
    {0},
};

static const struct command_option general[] = {
    {"json", 0, NULL, &command_json, "Write JSON, for scripts."},
    {"help", 'h', NULL, &wants_help, "Print this help."},
    {"version", 'V', NULL, &wants_version, "Print the version."},
    {0},
};

static struct {
    const struct command_option *rows[MOST_OPTIONS];
    struct option longs[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 1];
    int count;
} known;

static void learn(const struct command_option *option)
{
    for (; option && option->name; option++, known.count++) {
        assert(known.count < MOST_OPTIONS);
        known.rows[known.count] = option;
        known.longs[known.count] =
            (struct option){option->name, option->value_name ? required_argument : no_argument,
                            NULL, option->letter ? option->letter : FIRST_LONG_CODE + known.count};
        char *end = strchr(known.letters, '\0');
        end[0] = option->letter;
        end[1] = option->letter && option->value_name ? ':' : '\0';
    }
}

/* False after getopt has complained. */
static bool read_options(int argc, char **argv)
{
    argv[0] = program_invocation_short_name;
    for (int code; (code = getopt_long(argc, argv, known.letters, known.longs, NULL)) != -1;) {
        int i = 0;
        while (i < known.count && known.longs[i].val != code)
            i++;
        if (i == known.count)
            return false;
        if (known.rows[i]->value_name)
            *(const char **)known.rows[i]->value = optarg;
        else
            *(bool *)known.rows[i]->value = true;
    }
    return true;
}

static void print_help(const struct command *command)
{
    printf("Usage: %s [OPTION]...%s%s\n%s\n\n", program_invocation_short_name,
           command->operands ? " " : "", command->operands ? command->operands : "", command->help);
    for (int i = 0; i < known.count; i++) {
        const struct command_option *option = known.rows[i];
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", OPAL_MAX(28 - width, 1), "", option->help);
    }
}

static int prepare(const struct command *command, char **operands, long *pid)
{
    if (*operands && !command->operands)
        return opal_fail(OPAL_ERR_BAD_INPUT, "unexpected \"%s\"", *operands);
    if (pid_text && opal_parse_int(pid_text, 1, INT32_MAX, pid) != OPAL_OK)
        return opal_fail(OPAL_ERR_BAD_INPUT, "--pid: %s", opal_error_text());
    return command->prepare ? command->prepare(operands) : OPAL_OK;
}

static int run(const struct command *command, pid_t pid)
{
    int status = command->offline ? OPAL_OK : orte_util_comm_connect(uri, pid);

    if (status == OPAL_OK)
        status = command->run();
    if (status == OPAL_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = opal_fail_errno("cannot write standard output");
    if (status)
        opal_warn("%s", opal_error_text());
    orte_util_comm_disconnect();
    return status ? EXIT_FAILURE : command_exit_status;
}

int command_main(const struct command *command, int argc, char **argv)
{
    long pid = 0;

    learn(command->options);
    learn(command->offline ? NULL : connecting);
    learn(general);
    if (!read_options(argc, argv))
        return USAGE_STATUS;
    if (wants_help) {
        print_help(command);
    } else if (wants_version) {
        printf("%s (%s) %s\n", program_invocation_short_name, PACKAGE_NAME, PACKAGE_VERSION);
    } else if (prepare(command, argv + optind, &pid) != OPAL_OK) {
        opal_warn("%s", opal_error_text());
        return USAGE_STATUS;
    } else {
        return run(command, (pid_t)pid);
    }
    return EXIT_SUCCESS;
}

int command_parse_job(const char *text, uint32_t *job)
{
    long number = ORTE_UTIL_ANY_JOB;

    if (text && opal_parse_int(text, 1, OPAL_ID_INVALID - 1, &number) != OPAL_OK)
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not the number of a job", text);
    *job = (uint32_t)number;
    return OPAL_OK;
}

int command_choose_job(uint32_t *job)
{
    struct orte_util_job_info *jobs;
    uint32_t count;

    if (*job != ORTE_UTIL_ANY_JOB)
        return OPAL_OK;
    int status = orte_util_comm_query_job_info(ORTE_UTIL_ANY_JOB, &jobs, &count);
    if (status)
        return status;
    if (count == 1)
        *job = jobs[0].job;
    else if (count == 0)
        status = opal_fail(OPAL_ERR_NOT_FOUND, "no job is running");
    else
        status = opal_fail(OPAL_ERR_BAD_INPUT, "there are %u jobs; choose one:", count);
    for (uint32_t i = 0; status && i < OPAL_MIN(count, MOST_JOBS_LISTED); i++)
        opal_error_set("%s\n  --job %-5u %.60s", opal_error_text(), jobs[i].job, jobs[i].command);
    orte_util_comm_free(jobs);
    return status;
}
