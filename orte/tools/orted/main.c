/* SPDX-License-Identifier: BSD-3-Clause */
/* orted: the daemon of a node other than mpirun's, or the HNP of a singleton that spawns. */
#include "opal/event/loop.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/plm/plm.h"
#include "orte/runtime/hnp.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* For a singleton to connect once it has been told where. */
enum { SINGLETON_SECONDS = 60 };

/* The parent reports the loss of this node. */
static void on_signal(int signal)
{
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT)
        orte_daemon.finished = true;
}

static int serve_node(void)
{
    int status;
    orte_signals_watch(on_signal);
    if (!(status = orte_plm_join()) && !(status = orte_daemon_serve())) {
        if ((status = orte_plm_launch())) {
            opal_error_set("on %s: %s", orte_daemon_host(), opal_error_text());
            orte_plm_report(orte_daemon.name.vpid);
        }
        status = opal_loop_wait(&orte_daemon.finished, -1);
    }
    if (status)
        opal_warn("%s", opal_error_text());
    orte_daemon_close();
    return status;
}

static bool singleton_answered;

static void answer_singleton(const char *line)
{
    if (!singleton_answered) {
        dprintf(ORTE_SINGLETON_FD, "%s", line);
        close(ORTE_SINGLETON_FD);
    }
    singleton_answered = true;
}

static void on_job_changed(struct orte_job *job, void *arg)
{
    if (!(job->course.flags & ORTE_SUBMIT_ADOPT))
        return;
    if (job->course.state == ORTE_JOB_RUNNING)
        answer_singleton(orte_daemon.contact);
    if (job->course.state == ORTE_JOB_REPORTING && !singleton_answered) {
        job->course.flags |= ORTE_SUBMIT_QUIET;
        answer_singleton(job->course.report ? job->course.report : "");
    }
    if (job->course.state == ORTE_JOB_DONE)
        orte_hnp_halt(SIGTERM, 1, NULL);
}

/* The description is that of the singleton's first spawn, so that its hosts get daemons. */
static int adopt(struct opal_name singleton, struct orte_job_spec *first_spawn)
{
    static struct orte_job_observer observer = {on_job_changed};
    int status = orte_hnp_start(first_spawn, singleton.job.family);
    if (status)
        return status;
    if (orte_hnp_advertise())
        opal_verbose(&orte_plm_framework, 1, "%s", opal_error_text());
    struct orte_job_spec *spec = orte_job_spec_create();
    if (!spec || !orte_job_spec_add_app(spec, (char *[]){"(singleton)", NULL}, 1)) {
        orte_job_spec_destroy(spec);
        return opal_fail_memory();
    }
    spec->iof.stdin_rank = ORTE_IOF_STDIN_NONE;
    spec->policy.bind_object = ORTE_OBJECT_NODE;
    struct orte_job *job;
    if ((status = orte_hnp_submit(spec, ORTE_SUBMIT_ADOPT, &job)) ||
        (status = orte_iof_connect_stdio(job->id, &spec->iof)))
        return status;
    orte_hnp_observe(&observer);
    while (opal_loop_wait(&orte_daemon.finished, SINGLETON_SECONDS)) {
        const struct orte_proc *proc = orte_proc_find(singleton);
        if (proc && !proc->claimant)
            break;
    }
    return OPAL_OK;
}

/* It forks first, so that the singleton has no child that its own wait() could meet. */
static int serve_singleton(void)
{
    struct opal_dss *dss;
    struct orte_spawn first = {0};
    pid_t pid = fork();
    if (pid > 0)
        _exit(0);
    fcntl(ORTE_SINGLETON_FD, F_SETFD, FD_CLOEXEC);
    int status = pid < 0 ? opal_fail_errno("cannot fork") : orte_boot_read(&dss);
    if (!status) {
        orte_spawn_codec(dss, &first);
        status = opal_dss_status(dss);
        opal_dss_destroy(dss);
    }
    if (status || (status = adopt(first.parent, first.spec)))
        answer_singleton(opal_error_text());
    orte_hnp_stop();
    orte_job_spec_destroy(first.spec);
    return status;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], ORTE_SINGLETON_FLAG))
        return serve_singleton() ? 1 : 0;
    if (argc == 1)
        return serve_node() || orte_daemon.broken;
    opal_warn("takes no arguments: mpirun starts this daemon on each node of a job");
    return 1;
}
