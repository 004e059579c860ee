/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes every call of the tool API. It expects one HNP, with free slots and one job of three ranks
 * that keep writing "out RANK" and "err RANK".
 */
#include "orte/util/comm/comm.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == OPAL_OK)

static void expect(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s (%s)\n", line, text, opal_error_text());
        exit(1);
    }
}

static void expect_text(int fd, const char *wanted)
{
    for (char next; *wanted; wanted++)
        EXPECT(read(fd, &next, 1) == 1 && next == *wanted);
}

static uint32_t spawn(const char *script, const struct orte_util_streams *streams)
{
    struct orte_job_spec *spec = orte_job_spec_create();
    uint32_t job;

    EXPECT(orte_job_spec_add_app(spec, (char *[]){"sh", "-c", (char *)script, NULL}, 1));
    OK(orte_util_comm_spawn_job(spec, streams, &job));
    orte_job_spec_destroy(spec);
    return job;
}

static int status_of(uint32_t job)
{
    int status;

    OK(orte_util_comm_wait_job(&job, 60, &status));
    return status;
}

static void connect_to_the_only_hnp(void)
{
    struct orte_util_hnp_info *hnps;
    uint32_t count;

    EXPECT(orte_util_comm_terminate_job(1) == OPAL_ERR_UNREACHABLE);
    OK(orte_util_comm_find_hnps(&hnps, &count));
    EXPECT(count == 1);
    OK(orte_util_comm_connect(hnps[0].uri, 0));
    EXPECT(orte_util_comm_connect(NULL, 0) == OPAL_ERR_EXISTS);
    orte_util_comm_disconnect();
    OK(orte_util_comm_connect(NULL, hnps[0].pid));
    orte_util_comm_free(hnps);
}

static void query(void)
{
    struct orte_util_job_info *jobs;
    struct orte_util_node_info *nodes;
    struct orte_util_proc_info *procs;
    uint32_t count, used = 0;

    OK(orte_util_comm_query_job_info(ORTE_UTIL_ANY_JOB, &jobs, &count));
    EXPECT(count == 1 && jobs[0].job == 1 && jobs[0].size == 3 && !jobs[0].ended);
    orte_util_comm_free(jobs);
    EXPECT(orte_util_comm_query_job_info(99, &jobs, &count) == OPAL_ERR_NOT_FOUND);
    OK(orte_util_comm_query_node_info(&nodes, &count));
    while (count > 0)
        used += nodes[--count].used;
    EXPECT(used == 3);
    orte_util_comm_free(nodes);
    OK(orte_util_comm_query_proc_info(1, "1-2", &procs, &count));
    EXPECT(count == 2 && procs[0].rank == 1 && procs[1].rank == 2 && procs[1].pid > 0);
    orte_util_comm_free(procs);
}

static void watch(void)
{
    int out[2], err[2];

    EXPECT(pipe(out) == 0 && pipe(err) == 0);
    struct orte_util_attachment to_out = {out[1], "2"}, to_err = {err[1], "1", .style.label = true};
    EXPECT(orte_util_comm_attach_stdout(99, &to_out) == OPAL_ERR_NOT_FOUND);
    OK(orte_util_comm_attach_stdout(1, &to_out));
    OK(orte_util_comm_attach_stderr(1, &to_err));
    EXPECT(orte_util_comm_attach_stdout(1, &to_out) == OPAL_ERR_EXISTS);
    expect_text(out[0], "out 2\nout 2\n");
    expect_text(err[0], "[1] err 1\n");
    OK(orte_util_comm_detach_stdout(1, 60));
    OK(orte_util_comm_detach_stderr(1, 60));
    EXPECT(orte_util_comm_detach_stderr(1, 60) == OPAL_ERR_NOT_FOUND);
    close(out[1]);
    while (read(out[0], &(char){0}, 1) > 0) /* ends only if the library has let go too */
        continue;
}

static void steer(void)
{
    int in[2], out[2], status;

    EXPECT(pipe(in) == 0 && pipe(out) == 0);
    struct orte_util_streams streams = {in[0], out[1], STDERR_FILENO, .quiet = true};
    uint32_t job =
        spawn("trap 'exit 9' USR1; read x; echo $x; while :; do sleep 0.02; done 2>&-", &streams);
    EXPECT(write(in[1], "hello\n", 6) == 6);
    expect_text(out[0], "hello\n");
    EXPECT(orte_util_comm_wait_job(&job, 0.01, &status) == OPAL_ERR_TIMEOUT);
    EXPECT(orte_util_comm_signal_job(job, -1) == OPAL_ERR_BAD_INPUT);
    EXPECT(orte_util_comm_release_job(job) == OPAL_ERR_NOT_FOUND);
    OK(orte_util_comm_signal_job(job, SIGUSR1));
    uint32_t any = ORTE_UTIL_ANY_JOB;
    OK(orte_util_comm_wait_job(&any, 60, &status));
    EXPECT(any == job && status == 9 && status_of(job) == 9);
    any = ORTE_UTIL_ANY_JOB;
    EXPECT(orte_util_comm_wait_job(&any, -1, &status) == OPAL_ERR_NOT_FOUND);

    job = spawn("exec sleep 100", NULL);
    EXPECT(orte_util_comm_wait_job(&job, 0, &status) == OPAL_ERR_TIMEOUT);
    OK(orte_util_comm_terminate_job(job));
    EXPECT(status_of(job) == 128 + SIGTERM);
}

static const struct orte_util_streams hushed = {-1, STDOUT_FILENO, STDERR_FILENO, .quiet = true};

static void submit_malformed(void)
{
    struct orte_job_spec *spec = orte_job_spec_create();
    uint32_t job;

    EXPECT(orte_util_comm_spawn_job(spec, &hushed, &job) != OPAL_OK);
    EXPECT(orte_job_spec_add_app(spec, (char *[]){NULL}, 1));
    EXPECT(orte_util_comm_spawn_job(spec, NULL, &job) != OPAL_OK);
    orte_job_spec_destroy(spec);
}

static void *run_jobs(void *code)
{
    char script[16];

    snprintf(script, sizeof script, "exit %d", (int)(intptr_t)code);
    for (int i = 0; i < 5; i++)
        EXPECT(status_of(spawn(script, i % 2 ? NULL : &hushed)) == (intptr_t)code);
    return NULL;
}

static void call_from_threads(void)
{
    pthread_t threads[4];

    for (intptr_t i = 0; i < 4; i++)
        EXPECT(pthread_create(&threads[i], NULL, run_jobs, (void *)i) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    connect_to_the_only_hnp();
    query();
    watch();
    steer();
    submit_malformed();
    call_from_threads();
    OK(orte_util_comm_halt_vm());
    EXPECT(orte_util_comm_terminate_job(1) == OPAL_ERR_UNREACHABLE);
    orte_util_comm_disconnect();
    return 0;
}
