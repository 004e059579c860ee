/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-ps: list jobs, nodes and ranks, or what the ranks wait for. */
#include "opal/util/text.h"
#include "orte/tools/common/command.h"
#include "orte/tools/common/table.h"
#include "orte/util/fold.h"

#include <string.h>

#define JOB(field) offsetof(struct orte_util_job_info, field)
#define NODE(field) offsetof(struct orte_util_node_info, field)
#define PROC(field) offsetof(struct orte_util_proc_info, field)

static const struct column job_columns[] = {
    {"JOB", "job", COLUMN_COUNT, JOB(job)},
    {"STATE", "state", COLUMN_TEXT, JOB(state)},
    {"RANKS", "size", COLUMN_COUNT, JOB(size)},
    {"TIME", "seconds", COLUMN_SECONDS, JOB(seconds)},
    {"COMMAND", "command", COLUMN_TEXT, JOB(command)},
    {0},
};

static const struct column node_columns[] = {
    {"NODE", "name", COLUMN_TEXT, NODE(name)},
    {"DAEMON", "daemon", COLUMN_COUNT, NODE(daemon)},
    {"SLOTS", "slots", COLUMN_COUNT, NODE(slots)},
    {"USED", "used", COLUMN_COUNT, NODE(used)},
    {0},
};

static const struct column rank_columns[] = {
    {"JOB", "job", COLUMN_COUNT, PROC(job)},      {"RANK", "rank", COLUMN_COUNT, PROC(rank)},
    {"NODE", "host", COLUMN_TEXT, PROC(host)},    {"PID", "pid", COLUMN_COUNT, PROC(pid)},
    {"STATE", "state", COLUMN_TEXT, PROC(state)}, {"CPUS", "binding", COLUMN_TEXT, PROC(binding)},
    {NULL, "wait", COLUMN_TEXT, PROC(wait)},      {0},
};

static const char *job_text, *ranks;
static bool wants_jobs, wants_nodes, wants_waits;
static uint32_t job;

struct listing {
    uint32_t job;
    bool started;
};

static void print_wait(const char *folded, uint32_t count, const char *text, void *arg)
{
    struct listing *listing = arg;

    if (command_json) {
        printf("%s{\"job\":%u,\"ranks\":\"%s\",\"wait\":", listing->started ? "," : "",
               listing->job, folded);
        opal_put_json_string(stdout, text, strlen(text));
        putchar('}');
    } else {
        printf("  %s %s: %s\n", count == 1 ? "rank" : "ranks", folded, text);
    }
    listing->started = true;
}

static int print_waits(const struct orte_util_proc_info *procs, uint32_t count)
{
    struct listing listing = {0};
    struct orte_fold *fold = NULL;
    int status = OPAL_OK;

    fputs(command_json ? "{\"waits\":[" : "", stdout);
    for (const struct orte_util_proc_info *proc = procs; proc < procs + count && !status; proc++) {
        status = orte_fold_add(&fold, proc->rank, *proc->wait ? proc->wait : proc->state);
        if (status || (proc + 1 < procs + count && proc[1].job == proc->job))
            continue;
        listing.job = proc->job;
        if (!command_json)
            printf("job %u\n", proc->job);
        status = orte_fold_finish(&fold, print_wait, &listing);
    }
    fputs(command_json ? "]}\n" : "", stdout);
    return status;
}

static void print_section(const char *key, struct table table)
{
    static bool started;

    if (command_json) {
        printf("%c\"%s\":", started ? ',' : '{', key);
        table_print_json(stdout, &table);
    } else if (!started || table.row_count > 0) {
        fputs(started ? "\n" : "", stdout);
        table_print(stdout, &table, 0);
    }
    started = true;
}

static int run(void)
{
    struct orte_util_job_info *jobs = NULL;
    struct orte_util_node_info *nodes = NULL;
    struct orte_util_proc_info *procs = NULL;
    uint32_t job_count, node_count, proc_count;
    bool all = !wants_jobs && !wants_nodes && !wants_waits;

    int status =
        all || wants_jobs ? orte_util_comm_query_job_info(job, &jobs, &job_count) : OPAL_OK;
    if (status == OPAL_OK && (all || wants_nodes))
        status = orte_util_comm_query_node_info(&nodes, &node_count);
    if (status == OPAL_OK && (all || wants_waits))
        status = orte_util_comm_query_proc_info(job, ranks, &procs, &proc_count);

    if (status == OPAL_OK && wants_waits) {
        status = print_waits(procs, proc_count);
    } else if (status == OPAL_OK) {
        if (jobs)
            print_section("jobs", (struct table){job_columns, jobs, sizeof *jobs, job_count});
        if (nodes)
            print_section("nodes", (struct table){node_columns, nodes, sizeof *nodes, node_count});
        if (procs)
            print_section("ranks", (struct table){rank_columns, procs, sizeof *procs, proc_count});
        fputs(command_json ? "}\n" : "", stdout);
    }
    orte_util_comm_free(jobs);
    orte_util_comm_free(nodes);
    orte_util_comm_free(procs);
    return status;
}

static int prepare(char **operands)
{
    if (wants_waits && (wants_jobs || wants_nodes))
        return opal_fail(OPAL_ERR_BAD_INPUT, "--waits goes with neither --jobs nor --nodes");
    return command_parse_job(job_text, &job);
}

static const struct command_option options[] = {
    {"job", 'j', "JOB", &job_text, "Show only that job."},
    {"ranks", 'r', "LIST", &ranks, "Show only those ranks, like 0-3,7."},
    {"jobs", 0, NULL, &wants_jobs, "Show only the table of jobs."},
    {"nodes", 'n', NULL, &wants_nodes, "Show only the table of nodes."},
    {"waits", 'w', NULL, &wants_waits, "Show what the ranks are blocked in."},
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .help = "List the jobs, nodes and ranks of a running mpirun or orte-dvm.",
        .options = options,
        .prepare = prepare,
        .run = run,
    };
    return command_main(&command, argc, argv);
}
