/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of this node's ranks once they have started: claims, signals, and how they end. */
#include "opal/event/loop.h"
#include "opal/util/clock.h"
#include "orte/hang/hang.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/pmi/pmi.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/settings.h"
#include "orte/runtime/survey.h"
#include "orte/runtime/wording.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A wrapper knows best why its program died, and has this long to exit with that status. */
#define WRAPPER_SECONDS 2.0

/* For the members of a group that SIGKILL has not removed. */
#define LINGER_SECONDS 1.0

/* One look could catch a busy rank while it waits for its daemon's answer. */
enum { IDLE_LOOKS = 3 };

static pid_t pid_of(const struct orte_proc *proc)
{
    return proc->claimant ? proc->claimant : proc->child.pid;
}

OPAL_PRINTF(4, 5)
static void tell_about(const struct orte_proc *proc, enum orte_news news, int status,
                       const char *format, ...)
{
    char what[1600], job[32] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    if (orte_job_is_spawned(proc->job))
        snprintf(job, sizeof job, " of spawned job %u", proc->name.job.local);
    opal_error_set("rank %u%s on %s (pid %d) %s", proc->name.vpid, job, orte_daemon_host(),
                   pid_of(proc), what);
    orte_job_tell(proc->job, news, status, opal_error_text());
}

static bool is_in_mpi(const struct orte_proc *proc)
{
    return proc->state == ORTE_PROC_IN_MPI || proc->state == ORTE_PROC_HELD;
}

static bool is_running(const struct orte_proc *proc)
{
    return proc->state != ORTE_PROC_UNSTARTED && proc->state != ORTE_PROC_EXITED;
}

static bool is_ending(const struct orte_job *job)
{
    return job->local.killing || job->local.reprieve_ends;
}

static bool claimant_vanished(const struct orte_proc *proc)
{
    return is_in_mpi(proc) && proc->claimant && kill(proc->claimant, 0);
}

static void tell_of_vanishing(const struct orte_proc *proc)
{
    tell_about(proc, ORTE_NEWS_FAILED, 1, "ended without calling MPI_Finalize");
}

static void watch_soon(struct orte_job *job)
{
    evtimer_add(job->local.watchdog, &(struct timeval){.tv_usec = 5000});
}

/* While it is connected a claimant is alive, so its pid is safe to signal. */
static void set_connected(struct orte_proc *proc, bool connected)
{
    if (proc->claimant != proc->child.pid)
        orte_keeper_guard(proc->claimant, connected);
    proc->connected = connected;
}

int orte_proc_claim(struct orte_proc *proc, pid_t pid)
{
    if (pid != proc->claimant || !proc->round) {
        if (proc->state == ORTE_PROC_EXITED || (proc->claimant && !kill(proc->claimant, 0)))
            return opal_fail(OPAL_ERR_EXISTS, ORTE_RANK_IS_TAKEN);
        if (claimant_vanished(proc))
            tell_of_vanishing(proc);
        set_connected(proc, false);
        proc->claimant = pid;
        proc->round++;
    }
    set_connected(proc, true);
    return OPAL_OK;
}

void orte_proc_disconnect(struct orte_proc *proc)
{
    set_connected(proc, false);
    if (is_running(proc) && !proc->child.pid) /* an adopted singleton is no child of ours */
        orte_proc_exited(&proc->child, 0);
    if (is_in_mpi(proc) && proc->claimant != proc->child.pid && !proc->job->local.deserter_due) {
        proc->job->local.deserter_due = opal_now() + WRAPPER_SECONDS;
        watch_soon(proc->job);
    }
}

void orte_proc_mark(struct orte_proc *proc, bool in_mpi)
{
    proc->job->local.joined += proc->state == ORTE_PROC_STARTED;
    if (is_running(proc))
        proc->state = in_mpi ? ORTE_PROC_IN_MPI : ORTE_PROC_FINALIZED;
    orte_job_tell(proc->job, ORTE_NEWS_JOINED, 0, NULL);
    orte_job_check_start(proc->job);
}

void orte_proc_abort(struct orte_proc *proc, struct opal_jobid job, int code, const char *reason)
{
    struct orte_proc accuser = *proc;
    if (!(accuser.job = orte_job_find(job)))
        return;
    if (reason && *reason)
        tell_about(&accuser, ORTE_NEWS_FAILED, orte_abort_status(code), "aborted with code %d: %s",
                   code, reason);
    else
        tell_about(&accuser, ORTE_NEWS_FAILED, orte_abort_status(code),
                   "called MPI_Abort with code %d", code);
}

static int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

/* Returns whether the ending fails the job. */
static bool judge(const struct orte_proc *proc)
{
    int status = exit_status_of(proc->wait_status);
    bool keep_going =
        proc->job->spec->submitter.keep_going || !orte_settings.abort_on_non_zero_status;
    if (status && (!keep_going || WIFSIGNALED(proc->wait_status) || is_in_mpi(proc))) {
        tell_about(proc, ORTE_NEWS_FAILED, status, "%s",
                   orte_describe_ending(proc->wait_status).text);
        return true;
    }
    if (is_in_mpi(proc)) {
        tell_about(proc, ORTE_NEWS_FAILED, 1, "exited without calling MPI_Finalize");
        return true;
    }
    if (proc->state == ORTE_PROC_STARTED)
        tell_about(proc, ORTE_NEWS_DESERTED, status ? status : 1,
                   "exited without calling MPI_Init, which other ranks wait for");
    return false;
}

static void signal_proc(const struct orte_proc *proc, int signal)
{
    if (proc->child.pid && (is_running(proc) || proc->lingers))
        kill(-proc->child.pid, signal);
    if (proc->connected && proc->claimant && getpgid(proc->claimant) != proc->child.pid)
        kill(proc->claimant, signal);
}

static bool has_survivors(const struct orte_proc *proc)
{
    return (proc->child.pid && !kill(-proc->child.pid, 0)) ||
           (proc->connected && proc->claimant != proc->child.pid);
}

static void let_go(struct orte_proc *proc)
{
    orte_keeper_guard(proc->child.pid, false);
    set_connected(proc, false);
    proc->lingers = false;
    proc->job->local.running--;
}

/* After a good ending, what the rank left behind is its own business. After a bad one, the rest of
 * its group is part of the job still, and gets the same signals and grace period.
 */
void orte_proc_exited(struct orte_child *child, int wait_status)
{
    struct orte_proc *proc = OPAL_CONTAINER_OF(child, struct orte_proc, child);
    struct orte_job *job = proc->job;
    proc->wait_status = wait_status;
    if (child->pid) /* the servers know nothing of an adopted singleton */
        orte_pmi_rank_exited(proc);
    bool bad = is_ending(job) || judge(proc) || job->local.told & 1U << ORTE_NEWS_FAILED;
    proc->state = ORTE_PROC_EXITED;
    orte_modex_give_up_on(proc->name);
    orte_hang_proc_exited(proc);
    proc->lingers = bad && has_survivors(proc);
    if (proc->lingers)
        watch_soon(job);
    else
        let_go(proc);
    orte_job_check_end(job);
}

static void review_reprieve(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    bool busy = local->next_to_start < local->count;
    for (uint32_t i = 0; i < local->count && !busy; i++)
        busy = orte_proc_is_busy(&local->procs[i]);
    local->idle_looks = busy ? 0 : local->idle_looks + 1;
    if (local->idle_looks == IDLE_LOOKS || opal_now() >= local->reprieve_ends)
        orte_job_kill_local(job, SIGTERM);
}

/* Runs now and then while something is awaited that raises no event. */
void orte_job_watch(int fd, short what, void *arg)
{
    struct orte_job *job = arg;
    struct orte_job_local *local = &job->local;
    if (local->reprieve_ends && !local->killing)
        review_reprieve(job);
    double now = opal_now();
    bool overdue = local->killing && now >= local->kill_at;
    bool wrappers_due = local->deserter_due && now >= local->deserter_due;
    for (struct orte_proc *proc = local->procs; proc < local->procs + local->count; proc++) {
        if (overdue)
            signal_proc(proc, SIGKILL);
        if (wrappers_due && claimant_vanished(proc))
            tell_of_vanishing(proc);
        if (proc->lingers &&
            (!has_survivors(proc) || (overdue && now >= local->kill_at + LINGER_SECONDS)))
            let_go(proc);
    }
    if (wrappers_due)
        local->deserter_due = 0;
    if (!local->ended && (is_ending(job) || local->deserter_due))
        watch_soon(job);
    orte_job_check_end(job);
}

void orte_job_signal_local(struct orte_job *job, int signal)
{
    for (uint32_t i = 0; i < job->local.count; i++)
        signal_proc(&job->local.procs[i], signal);
}

void orte_job_kill_local(struct orte_job *job, int signal)
{
    struct orte_job_local *local = &job->local;
    if (!local->killing || signal == SIGKILL)
        local->kill_at = opal_now() + orte_job_grace(job, signal);
    local->killing = true;
    orte_job_signal_local(job, signal);
    orte_job_signal_local(job, SIGCONT);
    if (local->running)
        watch_soon(job);
}

void orte_job_check_start(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    bool awaited = job->parent_port && local->joined < local->count && local->running;
    if (local->started || local->next_to_start < local->count || awaited)
        return;
    local->started = true;
    orte_job_gather(job, ORTE_TAG_JOB_STARTED, 0, opal_dss_create());
}

void orte_job_wind_down(struct orte_job *job)
{
    job->local.reprieve_ends = opal_now() + orte_settings.reprieve;
    if (job->local.count && !job->local.ended)
        watch_soon(job);
}

/* The payload is the lowest rank whose status is not 0, and that status. */
static void tell_of_end(void *arg)
{
    struct orte_job *job = arg;
    struct opal_dss *payload = opal_dss_create();
    for (uint32_t i = 0; i < job->local.count; i++) {
        struct orte_proc *proc = &job->local.procs[i];
        if (proc->wait_status) {
            opal_dss_u32(payload, &proc->name.vpid);
            opal_dss_i32(payload, &(int32_t){exit_status_of(proc->wait_status)});
            break;
        }
    }
    orte_job_gather(job, ORTE_TAG_JOB_EXITED, 0, payload);
}

void orte_job_check_end(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    if (local->ended || local->running || local->next_to_start < local->count)
        return;
    orte_job_check_start(job);
    local->ended = true;
    if (local->bindings)
        orte_job_vacate(job);
    if (orte_daemon_is_hnp() || !local->streams_open)
        tell_of_end(job);
    else
        orte_iof_job_drain(job->id, tell_of_end, job);
}

void orte_proc_destroy(struct orte_proc *proc)
{
    signal_proc(proc, SIGKILL);
    if (is_running(proc) && proc->child.pid)
        orte_child_kill(&proc->child);
    if (is_running(proc) || proc->lingers)
        let_go(proc);
    orte_rml_purge(proc->name);
    orte_wait_clear(&proc->wait);
}
