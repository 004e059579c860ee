/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-dvm: an HNP without a job of its own, which keeps the daemons up for those of tools. */
#include "opal/event/loop.h"
#include "opal/util/log.h"
#include "orte/cmdline/cmdline.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/session.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a DVM in the background tells the process that started it, in one atomic write. */
struct news {
    int status;
    char text[PIPE_BUF / 2 - sizeof(int)]; /* its URI, or why it failed */
    char log[PIPE_BUF / 2];
};

static struct orte_session session; /* holds the log */

static int start(const struct orte_cmdline *cmdline)
{
    int status = orte_hnp_start(cmdline->spec, 0);

    while (status == OPAL_OK && !orte_hnp.settled && !orte_daemon.finished)
        if (opal_loop_wait(&orte_hnp.settled, 0.1) == OPAL_OK)
            break;
    if (status)
        return status;
    if (orte_hnp.failure)
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s", orte_hnp.failure);
    if (orte_daemon.finished)
        return opal_fail(OPAL_ERR_SYSTEM, "stopped before the daemons were up");
    return orte_hnp_advertise();
}

static int announce(const struct orte_cmdline *cmdline, pid_t pid, const char *uri)
{
    char number[16];

    snprintf(number, sizeof number, "%d", pid);
    int status = orte_cmdline_report(cmdline->report_pid, number);
    if (status == OPAL_OK)
        status = orte_cmdline_report(cmdline->report_uri, uri);
    return status ? status : orte_cmdline_report("-", "DVM ready");
}

static int serve(void)
{
    int status = opal_loop_wait(&orte_daemon.finished, -1);

    if (status == OPAL_OK && orte_hnp.failure)
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s", orte_hnp.failure);
    return status;
}

static int run_in_front(const struct orte_cmdline *cmdline)
{
    int status = start(cmdline);

    if (status == OPAL_OK)
        status = announce(cmdline, getpid(), orte_daemon.contact);
    return status ? status : serve();
}

/* Make stdout and stderr a file, which outlasts the session unless it is empty. */
static int open_log(char *path, size_t size)
{
    int status = orte_session_open(&session, orte_daemon.name.job);

    if (status)
        return status;
    if (snprintf(path, size, "%s/output-dvm", session.job) >= (int)size)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the name of the session directory is too long");
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return opal_fail_errno("cannot write %s", path);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close(log);
    return OPAL_OK;
}

/* It keeps the caller's stderr until it has a log, for the words of a start that fails. */
static int run_behind(const struct orte_cmdline *cmdline, int parent)
{
    int null = open("/dev/null", O_RDWR);
    struct news news = {0};

    setsid();
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
    news.status = start(cmdline);
    if (news.status == OPAL_OK)
        news.status = open_log(news.log, sizeof news.log);
    snprintf(news.text, sizeof news.text, "%s",
             news.status ? opal_error_text() : orte_daemon.contact);
    bool heard = write(parent, &news, sizeof news) == sizeof news;
    close(parent);
    return news.status || !heard ? news.status : serve();
}

static int await_child(const struct orte_cmdline *cmdline, pid_t child, int pipe_end)
{
    struct news news;

    if (read(pipe_end, &news, sizeof news) != sizeof news)
        return opal_fail(OPAL_ERR_SYSTEM, "the DVM died as it started");
    if (news.status)
        return opal_fail(news.status, "%s", news.text);
    opal_warn("the output of detached jobs goes to %s", news.log);
    int status = announce(cmdline, child, news.text);
    if (status)
        kill(child, SIGTERM);
    return status;
}

static int daemonize(const struct orte_cmdline *cmdline)
{
    int ends[2];
    pid_t child;

    int status = orte_open_standard_descriptors();
    if (status)
        return status;
    if (pipe2(ends, O_CLOEXEC) != 0 || (child = fork()) < 0)
        return opal_fail_errno("cannot go into the background");
    close(ends[child ? 1 : 0]);
    return child ? await_child(cmdline, child, ends[0]) : run_behind(cmdline, ends[1]);
}

int main(int argc, char **argv)
{
    struct orte_cmdline cmdline = {0};

    int status = orte_cmdline_parse(ORTE_COMMAND_DVM, argv, &cmdline);
    if (status == OPAL_OK && !cmdline.answered)
        status = cmdline.daemonize ? daemonize(&cmdline) : run_in_front(&cmdline);
    if (status)
        opal_warn("%s", opal_error_text());
    orte_hnp_stop();
    orte_session_close(&session);
    orte_cmdline_clear(&cmdline);
    return status || orte_daemon.broken ? EXIT_FAILURE : EXIT_SUCCESS;
}
