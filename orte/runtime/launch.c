/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting a job's ranks on this node. */
#include "opal/event/loop.h"
#include "opal/util/strv.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/pmi/pmi.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RANKS_PER_TURN = 8, /* start together; then signals and messages get their turn */
    DESCRIPTORS_PER_RANK = 4,
    DESCRIPTORS_PER_START = 3, /* more, until the rank has its own */
    SPARE_DESCRIPTORS = 32,
};

static hwloc_bitmap_t node_ranks; /* those in use, by any job */

static void on_sink_failed(void *arg, int error_number, const char *text)
{
    if (error_number == EPIPE)
        orte_hnp_kill(arg, SIGTERM, 128 + SIGPIPE, NULL);
    else
        orte_hnp_kill(arg, SIGTERM, 1, text);
}

int orte_job_open_streams(struct orte_job *job)
{
    int status = job->local.streams_open ? OPAL_OK
                                         : orte_iof_job_open(&(struct orte_iof_job_setup){
                                               .job = job->id,
                                               .root = job->root,
                                               .size = job->map ? job->map->size : 0,
                                               .options = &job->spec->iof,
                                               .sink_failed = on_sink_failed,
                                               .arg = job,
                                           });
    job->local.streams_open = !status;
    return status;
}

static int create_procs(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    const struct orte_bindings *bindings = local->bindings;
    local->procs = calloc(bindings->count, sizeof *local->procs);
    local->apps = calloc(job->map->app_count, sizeof *local->apps);
    if (!local->procs || !local->apps || (!node_ranks && !(node_ranks = hwloc_bitmap_alloc())))
        return opal_fail_memory();
    int node_rank = -1;
    for (uint32_t i = 0; i < bindings->count; i++) {
        node_rank = hwloc_bitmap_next_unset(node_ranks, node_rank);
        if (hwloc_bitmap_set(node_ranks, (unsigned)node_rank))
            return opal_fail_memory();
        local->procs[local->count++] = (struct orte_proc){
            .job = job,
            .name = {job->id, bindings->ranks[i]},
            .app = orte_map_app_of(job->map, bindings->ranks[i]),
            .local_rank = i,
            .node_rank = (uint32_t)node_rank,
            .child.exited = orte_proc_exited,
        };
    }
    return OPAL_OK;
}

static int prepare_ranks(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    size_t ranks = orte_map_node_size(job->map, orte_daemon.name.vpid);
    if (!ranks)
        return OPAL_OK;
    size_t spare = OPAL_MIN(ranks, RANKS_PER_TURN) * DESCRIPTORS_PER_START + SPARE_DESCRIPTORS;
    ranks += node_ranks ? (size_t)hwloc_bitmap_weight(node_ranks) : 0;
    int status;
    if ((status = orte_check_descriptors(ranks * DESCRIPTORS_PER_RANK + spare)) ||
        (status = orte_bindings_create(job->spec, job->map, orte_daemon.name.vpid,
                                       orte_machine_local(), &local->bindings)) ||
        (status = create_procs(job)))
        return status;
    if (local->bindings->report)
        orte_iof_output((struct opal_name){job->id, OPAL_ID_WILDCARD}, ORTE_IOF_STDDIAG,
                        local->bindings->report);
    if (job->course.flags & ORTE_SUBMIT_ADOPT) {
        local->procs->state = ORTE_PROC_STARTED;
        local->running = local->next_to_start = 1;
        return OPAL_OK;
    }
    for (uint32_t i = 0; i < local->count && !status; i++)
        if (!local->apps[local->procs[i].app].path)
            status = orte_app_prepare(job, local->procs[i].app);
    return status;
}

static bool is_set(char *const *env, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;
    for (; *env; env++)
        if (**env == *entry && !strncmp(*env, entry, length))
            return true;
    return false;
}

/* A list that borrows the strings of both. */
static char **overlay(char *const *shared, char *const *own)
{
    size_t count = opal_strv_count(own);
    char **env = calloc(count + opal_strv_count(shared) + 1, sizeof *env);
    if (!env)
        return NULL;
    memcpy(env, own, count * sizeof *env);
    for (; *shared; shared++)
        if (!is_set(own, *shared))
            env[count++] = *shared;
    return env;
}

/* extras and exec are for release_exec(), whatever the outcome. */
static int prepare_exec(struct orte_proc *proc, struct orte_pmi_rank *extras,
                        struct orte_exec *exec)
{
    const struct orte_job *job = proc->job;
    const struct orte_app *app = &job->local.apps[proc->app];
    const struct orte_machine *machine = job->local.bindings->machine;
    hwloc_bitmap_t cpus = job->local.bindings->cpus[proc->local_rank];
    *extras = (struct orte_pmi_rank){.fd = -1};
    *exec = (struct orte_exec){
        .path = app->path,
        .argv = job->spec->apps[proc->app].argv,
        .directory = app->directory,
        .stdio = {-1, -1, -1},
        .file_modes = job->spec->submitter.file_modes,
        .cpus = cpus && hwloc_topology_is_thissystem(machine->topology) ? cpus : NULL,
    };
    int status = orte_proc_environment(proc, &extras->env);
    if (status || (status = orte_pmi_prepare_rank(proc, extras)))
        return status;
    exec->extra_fd = extras->fd;
    exec->env = overlay(app->env, extras->env);
    return exec->env ? orte_iof_stdio_create(proc->name, exec->stdio) : opal_fail_memory();
}

static void release_exec(struct orte_pmi_rank *extras, struct orte_exec *exec)
{
    orte_iof_stdio_release(exec->stdio);
    free((void *)exec->env);
    if (extras->fd >= 0)
        close(extras->fd);
    opal_strv_free(extras->env);
}

static int start_ranks(struct orte_proc *procs, uint32_t count)
{
    struct orte_pmi_rank extras[RANKS_PER_TURN];
    struct orte_exec execs[RANKS_PER_TURN] = {0};
    struct orte_child *children[RANKS_PER_TURN] = {0};
    uint32_t prepared = 0;
    int status = OPAL_OK;
    for (; prepared < count && !status; prepared++) {
        children[prepared] = &procs[prepared].child;
        status = prepare_exec(&procs[prepared], &extras[prepared], &execs[prepared]);
    }
    if (!status)
        status = orte_children_start(children, execs, count);
    for (uint32_t i = 0; i < prepared; i++) {
        release_exec(&extras[i], &execs[i]);
        if (procs[i].child.pid) {
            procs[i].state = ORTE_PROC_STARTED;
            procs[i].job->local.running++;
        }
    }
    return status;
}

static void end_launch(struct orte_job *job, int status)
{
    if (status) {
        opal_error_set("the job could not start on %s: %s", orte_daemon_host(), opal_error_text());
        orte_job_tell(job, ORTE_NEWS_FAILED,
                      status == OPAL_ERR_NOT_FOUND ? 127
                      : status == OPAL_ERR_DENIED  ? 126
                                                   : 1,
                      opal_error_text());
    }
    job->local.next_to_start = job->local.count;
    orte_job_check_start(job);
    orte_job_check_end(job);
}

static void start_some(evutil_socket_t fd, short what, void *arg)
{
    struct orte_job *job = arg;
    struct orte_job_local *local = &job->local;
    uint32_t most = job->spec->debugged ? 1 : RANKS_PER_TURN; /* gdb follows one vfork at a time */
    uint32_t count = OPAL_MIN(local->count - local->next_to_start, most);
    int status = count && !local->killing ? start_ranks(&local->procs[local->next_to_start], count)
                                          : OPAL_OK;
    local->next_to_start += count;
    if (status || local->killing || local->next_to_start == local->count)
        end_launch(job, status);
    else
        evtimer_add(local->starter, &(struct timeval){0});
}

/* The ranks start on the next turn, when the launch message is on its way to the daemons below. */
void orte_job_launch(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    local->starter = evtimer_new(opal_loop_base(), start_some, job);
    local->watchdog = evtimer_new(opal_loop_base(), orte_job_watch, job);
    int status = local->starter && local->watchdog ? OPAL_OK : opal_fail_memory();
    if (status || (status = orte_job_open_streams(job)) || (status = prepare_ranks(job)) ||
        (!(job->course.flags & ORTE_SUBMIT_ADOPT) && (status = orte_pmi_job_start(job))))
        end_launch(job, status);
    else
        evtimer_add(local->starter, &(struct timeval){0});
}

void orte_job_vacate(struct orte_job *job)
{
    for (uint32_t i = 0; i < job->local.count; i++)
        hwloc_bitmap_clr(node_ranks, job->local.procs[i].node_rank);
    orte_bindings_destroy(job->local.bindings);
    job->local.bindings = NULL;
}

void orte_job_release_local(struct orte_job *job)
{
    struct orte_job_local *local = &job->local;
    for (uint32_t i = 0; i < local->count; i++)
        orte_proc_destroy(&local->procs[i]);
    if (local->bindings)
        orte_job_vacate(job);
    for (uint32_t i = 0; local->apps && i < job->map->app_count; i++) {
        free(local->apps[i].path);
        free(local->apps[i].directory);
        opal_strv_free(local->apps[i].env);
    }
    if (local->starter)
        event_free(local->starter);
    if (local->watchdog)
        event_free(local->watchdog);
    free(local->apps);
    free(local->procs);
    *local = (struct orte_job_local){0};
}
