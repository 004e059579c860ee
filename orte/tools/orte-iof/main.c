/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-iof: watch the output of running ranks. */
#include "opal/util/log.h"
#include "orte/tools/common/command.h"
#include "orte/util/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, 0};

static const char *job_text;
static bool wants_stdout, wants_stderr, verbose;
static uint32_t job;
static struct orte_util_attachment attachment;

static void on_failed(void *arg, int error_number)
{
    if (error_number == EPIPE)
        _exit(128 + SIGPIPE);
    opal_warn("%s", opal_error_text());
    _exit(EXIT_FAILURE);
}

static int attach(void)
{
    attachment.failed = on_failed;
    attachment.fd = STDOUT_FILENO;
    int status = wants_stdout ? orte_util_comm_attach_stdout(job, &attachment) : OPAL_OK;
    attachment.fd = command_json ? STDOUT_FILENO : STDERR_FILENO;
    return status || !wants_stderr ? status : orte_util_comm_attach_stderr(job, &attachment);
}

static int detach(double seconds)
{
    int status = wants_stdout ? orte_util_comm_detach_stdout(job, seconds) : OPAL_OK;
    return status || !wants_stderr ? status : orte_util_comm_detach_stderr(job, seconds);
}

/* A stalled reader must not hold up Ctrl-C. */
static void on_signal(int signal_number)
{
    if (detach(1) == OPAL_ERR_TIMEOUT)
        _exit(128 + signal_number);
    _exit(EXIT_SUCCESS);
}

static int run(void)
{
    int job_status;

    int status = command_choose_job(&job);
    orte_util_hold_signals(endings);
    if (status || (status = attach()) || (status = orte_util_watch_signals(on_signal)))
        return status;
    if (verbose)
        opal_warn("attached to job %u", job);
    uint32_t ended = job;
    status = orte_util_comm_wait_job(&ended, -1, &job_status);
    if (status == OPAL_OK)
        status = detach(-1);
    orte_util_unwatch_signals();
    return status;
}

static int prepare(char **operands)
{
    if (!wants_stdout && !wants_stderr)
        wants_stdout = wants_stderr = true;
    if (command_json)
        attachment.style.format = ORTE_IOF_JSON;
    return command_parse_job(job_text, &job);
}

static const struct command_option options[] = {
    {"job", 'j', "JOB", &job_text, "Watch that job. Needed when there are several."},
    {"ranks", 'r', "LIST", &attachment.ranks, "Watch only those ranks, like 0-3,7."},
    {"stdout", 0, NULL, &wants_stdout, "Watch stdout. The default is both streams."},
    {"stderr", 0, NULL, &wants_stderr, "Watch stderr."},
    {"tag-output", 't', NULL, &attachment.style.tag, "Start each line with [job,rank]<stream>:."},
    {"timestamp-output", 0, NULL, &attachment.style.timestamp, "Start each line with the time."},
    {"verbose", 'v', NULL, &verbose, "Say on stderr when watching has begun."},
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .help = "Copy what running ranks write from now on, until their job ends or Ctrl-C.",
        .options = options,
        .prepare = prepare,
        .run = run,
    };
    return command_main(&command, argc, argv);
}
