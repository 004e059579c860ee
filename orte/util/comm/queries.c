/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's answers about jobs, nodes and ranks. */
#include "opal/util/clock.h"
#include "opal/util/text.h"
#include "orte/cmdline/ranges.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/survey.h"
#include "orte/runtime/wording.h"
#include "orte/util/comm/server.h"

#include <stdlib.h>
#include <string.h>

static const double SURVEY_SECONDS = 10;

/* A question about ranks, while the daemons are being asked. */
struct inquiry {
    struct orte_rml_sender tool;
    struct opal_dss *reply;
    unsigned pending;
    bool incomplete;
    char ranks[];
};

/* As it would be typed, for the caller to free. NULL without memory. */
static char *describe_command(const struct orte_job_spec *spec)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    for (uint32_t i = 0; out && i < spec->app_count; i++) {
        for (char **word = spec->apps[i].argv; word && *word; word++) {
            fputs(word != spec->apps[i].argv ? " " : i > 0 ? " : " : "", out);
            opal_put_shell_word(out, *word);
        }
    }
    if (out)
        fclose(out);
    return text;
}

static uint32_t expected_size(const struct orte_job *job)
{
    uint32_t size = 0;

    if (job->map)
        return job->map->size;
    for (uint32_t i = 0; i < job->spec->app_count; i++) {
        if (job->spec->apps[i].count == 0)
            return 0;
        size += job->spec->apps[i].count;
    }
    return size;
}

static void pack_job(struct orte_job *job, void *reply)
{
    char *command = describe_command(job->spec);
    struct orte_util_job_info info = {job->id.local, expected_size(job),
                                      orte_job_state_name(job->course.state), command,
                                      .seconds = opal_now() - job->course.submitted};

    orte_util_job_codec(reply, &info);
    free(command);
}

/* Call visit for one job, or for all, unless they have ended. */
static int visit_jobs(uint32_t number, void (*visit)(struct orte_job *job, void *arg), void *arg)
{
    struct orte_job *job;

    if (number != ORTE_UTIL_ANY_JOB) {
        int status = orte_util_find_job(number, &job, &(int32_t){0});
        if (status == OPAL_OK && job)
            visit(job, arg);
        return status;
    }
    for (job = orte_jobs; job; job = job->hh.next)
        if (job->course.state != ORTE_JOB_DONE)
            visit(job, arg);
    return OPAL_OK;
}

void orte_util_on_jobs(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_job_info ended = {.state = orte_job_state_name(ORTE_JOB_DONE), .ended = true};
    struct orte_util_request request;
    struct orte_job *job;

    if (!orte_util_take_request(from, message, &request))
        return;
    struct opal_dss *reply = opal_dss_create();
    ended.job = request.job;
    if (orte_util_find_job(request.job, &job, &ended.status) == OPAL_OK && !job)
        orte_util_job_codec(reply, &ended);
    orte_rml_reply(from, visit_jobs(request.job, pack_job, reply), reply);
}

static int pack_node(struct opal_dss *reply, uint32_t daemon)
{
    const struct orte_node *node = &orte_hnp.allocation->nodes[daemon];
    struct orte_util_node_info info = {node->name, daemon, .used = node->used};

    int status = orte_node_slots(node, false, &info.slots);
    orte_util_node_codec(reply, &info);
    return status;
}

void orte_util_on_nodes(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    const struct orte_allocation *allocation = orte_hnp.allocation;
    struct opal_dss *reply = opal_dss_create();
    int status = OPAL_OK;

    for (uint32_t i = 0; i < allocation->listed_count && status == OPAL_OK; i++)
        status = pack_node(reply, allocation->listed[i]);
    orte_rml_reply(from, status, reply);
}

static const char *state_of(const struct orte_proc_info *proc)
{
    static const char *const kernel_states[UINT8_MAX + 1] = {
        ['R'] = "running", ['S'] = "sleeping", ['D'] = "in-device",
        ['T'] = "stopped", ['t'] = "traced",
    };

    if (proc->state == ORTE_PROC_UNSTARTED)
        return "unstarted";
    if (proc->state == ORTE_PROC_HELD && proc->run_state == 'S')
        return "held";
    return kernel_states[proc->run_state] ? kernel_states[proc->run_state] : "exited";
}

static const char *wait_of(const struct orte_proc_info *proc)
{
    if (proc->wait.text)
        return proc->wait.text;
    return proc->state == ORTE_PROC_STARTED ? "not in MPI" : orte_proc_state_name(proc->state);
}

static void conclude_one(struct inquiry *inquiry, int status)
{
    if (--inquiry->pending > 0)
        return;
    if (inquiry->incomplete)
        status = opal_fail(OPAL_ERR_TIMEOUT, "a daemon did not tell about its ranks within %g s",
                           SURVEY_SECONDS);
    orte_rml_reply(&inquiry->tool, status, inquiry->reply);
    free(inquiry);
}

static void on_surveyed(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                        void *arg)
{
    struct inquiry *inquiry = arg;

    inquiry->incomplete |= count == 0 && job->course.state != ORTE_JOB_DONE;
    for (const struct orte_proc_info *proc = procs; proc < procs + count; proc++) {
        struct orte_util_proc_info info = {
            .job = job->id.local,
            .rank = proc->rank,
            .host = proc->host,
            .pid = proc->pid,
            .state = state_of(proc),
            .binding = proc->cpus,
            .wait = wait_of(proc),
            .program = proc->program,
            .cpu_seconds = proc->cpu_seconds,
            .resident = proc->resident_bytes,
            .threads = proc->threads,
        };
        if (!inquiry->ranks[0] || orte_ranges_contain(inquiry->ranks, proc->rank))
            orte_util_proc_codec(inquiry->reply, &info);
    }
    conclude_one(inquiry, OPAL_OK);
}

static void survey(struct orte_job *job, void *arg)
{
    struct inquiry *inquiry = arg;
    int status = orte_hnp_survey(job, SURVEY_SECONDS, on_surveyed, inquiry);

    inquiry->pending += status == OPAL_OK;
    inquiry->incomplete |= status != OPAL_OK && status != OPAL_ERR_NOT_FOUND;
}

void orte_util_on_procs(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct orte_util_request request;

    if (!orte_util_take_request(from, message, &request))
        return;
    size_t ranks_size = strlen(request.ranks) + 1;
    struct inquiry *inquiry = malloc(sizeof *inquiry + ranks_size);
    if (!inquiry) {
        orte_rml_reply(from, opal_fail_memory(), NULL);
        return;
    }
    *inquiry = (struct inquiry){*from, opal_dss_create(), .pending = 1};
    memcpy(inquiry->ranks, request.ranks, ranks_size);
    conclude_one(inquiry, visit_jobs(request.job, survey, inquiry));
}
