/* SPDX-License-Identifier: BSD-3-Clause */
/* Running a command line's job under another process's HNP. */
#include "orte/util/submit.h"

#include "opal/util/log.h"
#include "opal/util/memory.h"
#include "orte/runtime/child.h"
#include "orte/util/comm/client.h"
#include "orte/util/signals.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint32_t submitted;

static void pass_on(int signal_number)
{
    int status = orte_util_comm_signal_job(submitted, signal_number);

    if (signal_number == SIGTSTP)
        raise(SIGSTOP);
    /* Nobody is left to end the wait for a stalled reader. */
    else if (status && signal_number != SIGCONT)
        _exit(128 + signal_number);
}

static int run_attached(const struct orte_cmdline *cmdline, const struct orte_submit_watch *watch,
                        int *exit_status)
{
    struct orte_util_streams streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, cmdline->quiet};

    orte_util_connection.attentive = true;
    orte_util_hold_signals(orte_forwarded_signals);
    int status = orte_util_comm_spawn_job(cmdline->spec, &streams, &submitted);
    if (status || (status = orte_util_watch_signals(pass_on)))
        return status;
    uint32_t job = submitted;
    double seconds = watch->seconds;
    while ((status = orte_util_comm_wait_job(&job, seconds, exit_status)) == OPAL_ERR_TIMEOUT)
        seconds = watch->look(job);
    orte_util_unwatch_signals();
    return status;
}

static int run_detached(struct orte_job_spec *spec)
{
    uint32_t job;

    spec->iof.terminal = (struct orte_iof_terminal){0};
    int status = orte_util_comm_spawn_job(spec, NULL, &job);
    if (status == OPAL_OK && (printf("%u\n", job) < 0 || fflush(stdout) != 0))
        return opal_fail_errno("started job %u, but cannot write standard output", job);
    return status;
}

int orte_submit_main(const struct orte_cmdline *cmdline, const struct orte_submit_watch *watch)
{
    int exit_status = EXIT_SUCCESS;

    opal_memory_make_vital();
    int status = orte_util_comm_connect(cmdline->hnp, (pid_t)cmdline->pid);
    if (status == OPAL_OK)
        status = cmdline->detach ? run_detached(cmdline->spec)
                                 : run_attached(cmdline, watch, &exit_status);
    if (status) {
        opal_warn("%s", opal_error_text());
        exit_status = EXIT_FAILURE;
    }
    orte_util_comm_disconnect();
    return exit_status;
}
