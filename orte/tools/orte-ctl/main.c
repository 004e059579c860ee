/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-ctl: steer running jobs. */
#include "opal/util/text.h"
#include "orte/tools/common/command.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

struct action {
    const char *name;
    int (*act)(void);
    bool takes_signal, takes_job;
};

static const struct action *action;
static const char *job_text, *timeout_text;
static uint32_t job;
static int signal_number;
static double timeout = -1;

static int kill_job(void)
{
    int job_status;
    int status = orte_util_comm_terminate_job(job);

    if (status == OPAL_OK)
        status = orte_util_comm_wait_job(&job, timeout, &job_status);
    /* An mpirun ends with its job, and may do so before it is asked. */
    return status == OPAL_ERR_UNREACHABLE ? OPAL_OK : status;
}

static int signal_job(void)
{
    return orte_util_comm_signal_job(job, signal_number);
}

static int wait_job(void)
{
    int status = orte_util_comm_wait_job(&job, timeout, &command_exit_status);

    if (status == OPAL_OK && command_json)
        printf("{\"job\":%u,\"status\":%d}\n", job, command_exit_status);
    return status;
}

static int release_job(void)
{
    return orte_util_comm_release_job(job);
}

static const struct action actions[] = {
    {"kill", kill_job, .takes_job = true},
    {"signal", signal_job, .takes_signal = true, .takes_job = true},
    {"wait", wait_job, .takes_job = true},
    {"release", release_job, .takes_job = true},
    {"halt", orte_util_comm_halt_vm},
    {0},
};

static int parse_signal(const char *text)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    long number;

    for (signal_number = 1; signal_number < NSIG; signal_number++)
        if (sigabbrev_np(signal_number) && strcasecmp(sigabbrev_np(signal_number), name) == 0)
            return OPAL_OK;
    if (opal_parse_int(text, 1, NSIG - 1, &number) != OPAL_OK)
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not a signal such as USR1 or 10", text);
    signal_number = (int)number;
    return OPAL_OK;
}

static int prepare(char **words)
{
    for (action = actions; action->name && !(*words && strcmp(action->name, *words) == 0);)
        action++;
    if (!action->name)
        return opal_fail(OPAL_ERR_BAD_INPUT, "say kill, signal, wait, release or halt");
    words++;
    int status = action->takes_signal ? parse_signal(*words ? *words++ : "") : OPAL_OK;
    if (status == OPAL_OK && timeout_text)
        status = opal_parse_time(timeout_text, &timeout);
    if (status)
        return status;
    if (*words && !job_text)
        job_text = *words++;
    if (*words || (job_text && !action->takes_job))
        return opal_fail(OPAL_ERR_BAD_INPUT, "unexpected \"%s\"", *words ? *words : job_text);
    return command_parse_job(job_text, &job);
}

static int run(void)
{
    int status = action->takes_job ? command_choose_job(&job) : OPAL_OK;
    return status ? status : action->act();
}

static const struct command_option options[] = {
    {"job", 'j', "JOB", &job_text, "The same as the operand JOB."},
    {"timeout", 't', "TIME", &timeout_text, "Fail if kill or wait takes longer."},
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .operands = "ACTION",
        .help = "Steer the jobs of a running mpirun or orte-dvm. JOB is needed when there are "
                "several.\n\n"
                "  kill [JOB]           End the job, and wait until it has gone.\n"
                "  signal SIGNAL [JOB]  Act as mpirun does when it gets that signal.\n"
                "  wait [JOB]           Wait for the job, and exit with its status.\n"
                "  release [JOB]        Let ranks go on that wait for a debugger.\n"
                "  halt                 End all jobs and daemons.",
        .options = options,
        .prepare = prepare,
        .run = run,
    };
    return command_main(&command, argc, argv);
}
