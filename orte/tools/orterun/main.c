/* SPDX-License-Identifier: BSD-3-Clause */
/* mpirun: an HNP with one job, whose status it returns. */
#include "opal/event/loop.h"
#include "orte/cmdline/cmdline.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/rml/component.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/tools/common/mpir.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct opal_jobid own_job;
static int exit_status = 1;

static void on_job_changed(struct orte_job *job, void *arg)
{
    if (!opal_jobid_equal(job->id, own_job))
        return;
    if (job->course.failed || job->course.state == ORTE_JOB_DONE)
        exit_status = job->course.status;
    /* A halt has a deadline, so after a timeout not even a stopped daemon holds mpirun. */
    bool interrupted = job->course.state == ORTE_JOB_KILLING && job->course.interrupted;
    if (job->course.state == ORTE_JOB_DONE || (interrupted && !orte_hnp.halting))
        orte_hnp_halt(interrupted ? job->course.signal : SIGTERM, 1, "mpirun's own job has ended");
}

static int say_where(const struct orte_cmdline *cmdline)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    if (orte_hnp_advertise()) /* the job needs no session directory; only tools do */
        opal_verbose(&orte_rml_framework, 1, "%s", opal_error_text());
    int status = orte_cmdline_report(cmdline->report_pid, pid);
    return status ? status : orte_cmdline_report(cmdline->report_uri, orte_daemon.contact);
}

static int run(struct orte_cmdline *cmdline)
{
    static struct orte_job_observer observer = {on_job_changed};
    struct orte_job_spec *spec = cmdline->spec;
    struct orte_job *job;
    int status;
    if ((status = orte_hnp_start(spec, 0)) || (status = say_where(cmdline)))
        return status;
    cmdline->spec = NULL;
    if ((status = orte_hnp_submit(spec, cmdline->quiet ? ORTE_SUBMIT_QUIET : 0, &job)) ||
        (status = orte_iof_connect_stdio(job->id, &spec->iof)) || (status = mpir_follow(job)))
        return status;
    own_job = job->id;
    orte_hnp_observe(&observer);
    return opal_loop_wait(&orte_daemon.finished, -1);
}

int main(int argc, char **argv)
{
    struct orte_cmdline cmdline = {0};
    int status = orte_cmdline_parse(ORTE_COMMAND_MPIRUN, argv, &cmdline);
    if (!status && cmdline.answered)
        exit_status = 0;
    else if (!status && (cmdline.hnp || cmdline.pid))
        exit_status = mpir_submit(&cmdline);
    else if (status || run(&cmdline))
        opal_warn("%s", opal_error_text());
    mpir_unfollow();
    orte_hnp_stop();
    orte_cmdline_clear(&cmdline);
    return exit_status;
}
