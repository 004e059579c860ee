/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/survey.h"

#include "opal/event/loop.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/state.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

struct survey {
    struct orte_job *job;
    uint32_t serial;
    struct event *timer;
    orte_survey_fn *done;
    void *arg;
    struct survey *next;
};

static struct survey *surveys;

void orte_proc_info_codec(struct opal_dss *dss, struct orte_proc_info *info)
{
    opal_dss_u32(dss, &info->rank);
    opal_dss_u32(dss, &info->node);
    opal_dss_u32(dss, &info->app);
    opal_dss_u32(dss, &info->local_rank);
    opal_dss_enum(dss, &info->state, ORTE_PROC_STATE_COUNT);
    opal_dss_i32(dss, &info->pid);
    opal_dss_i32(dss, &info->wait_status);
    opal_dss_string(dss, &info->cpus);
    orte_wait_codec(dss, &info->wait);
    opal_dss_string(dss, &info->stack);
    opal_dss_string(dss, &info->program);
    opal_dss_u8(dss, &info->run_state);
    opal_dss_u32(dss, &info->threads);
    opal_dss_double(dss, &info->cpu_seconds);
    opal_dss_u64(dss, &info->resident_bytes);
}

void orte_proc_info_clear(struct orte_proc_info *info)
{
    free(info->cpus);
    orte_wait_clear(&info->wait);
    free(info->stack);
    free(info->program);
    *info = (struct orte_proc_info){0};
}

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE = 3, USER_TIME = 14, SYSTEM_TIME = 15, THREADS = 20, RESIDENT = 24 };

static void ask_kernel(struct orte_proc_info *info)
{
    char path[32], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", info->pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *rest = fread(text, 1, sizeof text - 1, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    if (!rest || !rest[1] || !rest[2])
        return;
    info->run_state = (uint8_t)rest[2];
    rest += 3;
    long long fields[RESIDENT + 1] = {0};
    for (int i = STATE + 1; i <= RESIDENT; i++)
        fields[i] = strtoll(rest, &rest, 10);
    info->cpu_seconds =
        (double)(fields[USER_TIME] + fields[SYSTEM_TIME]) / (double)sysconf(_SC_CLK_TCK);
    info->threads = (uint32_t)fields[THREADS];
    info->resident_bytes = (uint64_t)(fields[RESIDENT] * sysconf(_SC_PAGESIZE));
}

static char *program_of(pid_t pid)
{
    char path[32], program[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    ssize_t length = readlink(path, program, sizeof program);
    return length > 0 ? strndup(program, (size_t)length) : NULL;
}

bool orte_proc_is_busy(const struct orte_proc *proc)
{
    struct orte_proc_info info = {.pid = orte_proc_pid(proc)};
    if (info.pid && proc->state != ORTE_PROC_EXITED)
        ask_kernel(&info);
    return info.run_state == 'R' || info.run_state == 'D';
}

void orte_survey_answer(struct orte_job *job, int32_t serial)
{
    const struct orte_bindings *bindings = job->local.bindings;
    struct opal_dss *payload = opal_dss_create();
    for (uint32_t i = 0; i < job->local.count; i++) {
        const struct orte_proc *proc = &job->local.procs[i];
        struct orte_proc_info info = {
            .rank = proc->name.vpid,
            .node = orte_daemon.name.vpid,
            .app = proc->app,
            .local_rank = i,
            .state = proc->state,
            .pid = orte_proc_pid(proc),
            .wait_status = proc->wait_status,
            .wait = proc->wait,
            .stack = proc->stack,
        };
        char awaiting[64];
        if (!info.wait.text && orte_modex_awaits(proc->name, &info.wait.awaited)) {
            snprintf(awaiting, sizeof awaiting, "waiting for rank %u to call MPI_Init",
                     info.wait.awaited);
            info.wait.text = awaiting;
        }
        if (bindings && bindings->cpus[i] &&
            hwloc_bitmap_list_asprintf(&info.cpus, bindings->cpus[i]) < 0)
            info.cpus = NULL;
        if (info.pid && proc->state != ORTE_PROC_EXITED) {
            info.program = program_of(info.pid);
            ask_kernel(&info);
        }
        orte_proc_info_codec(payload, &info);
        free(info.cpus);
        free(info.program);
    }
    orte_job_gather(job, ORTE_TAG_SURVEYED, (uint32_t)serial, payload);
}

static void conclude(struct survey *survey, const struct orte_proc_info *procs, size_t count)
{
    LL_DELETE(surveys, survey);
    survey->done(survey->job, procs, count, survey->arg);
    event_free(survey->timer);
    free(survey);
}

static void on_too_slow(evutil_socket_t fd, short what, void *survey)
{
    conclude(survey, NULL, 0);
}

int orte_hnp_survey(struct orte_job *job, double seconds, orte_survey_fn *done, void *arg)
{
    return orte_hnp_survey_as(ORTE_TAG_SURVEY, job, seconds, done, arg);
}

int orte_hnp_survey_as(uint32_t tag, struct orte_job *job, double seconds, orte_survey_fn *done,
                       void *arg)
{
    static uint32_t last_serial;
    if (!job->map || job->course.state == ORTE_JOB_DONE)
        return opal_fail(OPAL_ERR_NOT_FOUND, "job %u has no ranks", job->id.local);
    struct survey *survey = malloc(sizeof *survey);
    struct event *timer = survey ? evtimer_new(opal_loop_base(), on_too_slow, survey) : NULL;
    if (!timer) {
        free(survey);
        return opal_fail_memory();
    }
    *survey = (struct survey){job, ++last_serial, timer, done, arg};
    LL_PREPEND(surveys, survey);
    struct timeval limit = opal_timeval(seconds);
    evtimer_add(timer, &limit);
    orte_job_command(job, tag, (int32_t)survey->serial);
    return OPAL_OK;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct orte_proc_info *first = a, *second = b;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

void orte_survey_complete(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    uint32_t serial;
    const struct orte_job *job = orte_job_of_gather(result, &serial);
    struct survey *survey;
    LL_SEARCH_SCALAR(surveys, survey, serial, serial);
    if (!job || !survey)
        return;
    struct orte_proc_info *procs = calloc(job->map->size, sizeof *procs);
    size_t count = 0;
    while (procs && count < job->map->size && orte_dss_has_more(result))
        orte_proc_info_codec(result, &procs[count++]);
    for (size_t i = 0; i < count && procs[i].node < orte_daemon.tree.size; i++)
        procs[i].host = orte_daemon.stations[procs[i].node].host;
    if (procs)
        qsort(procs, count, sizeof *procs, compare_ranks);
    conclude(survey, procs, opal_dss_status(result) ? 0 : count);
    while (count)
        orte_proc_info_clear(&procs[--count]);
    free(procs);
}

void orte_survey_cancel(struct orte_job *job)
{
    struct survey *survey, *next;
    LL_FOREACH_SAFE(surveys, survey, next)
        if (survey->job == job)
            conclude(survey, NULL, 0);
}
