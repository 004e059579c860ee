/* SPDX-License-Identifier: BSD-3-Clause */
/* A workflow driver: runs many small MPI jobs in a DVM, a few at a time, and counts failures.
 *
 *     cc workflow.c $(pkg-config --cflags --libs starling-tool) -o workflow
 *     orte-dvm --daemonize
 *     ./workflow 1000 2 ./a.out        1000 jobs of 2 ranks; each finds its number in $TASK
 *     orte-ctl halt
 */
#include "opal/util/clock.h"
#include "opal/util/strv.h"
#include "orte/util/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Enough that the DVM always has a next job when slots come free. */
enum { JOBS_IN_FLIGHT = 8 };

static int start_task(struct orte_job_spec *spec, long task)
{
    const struct orte_util_streams streams = {-1, STDOUT_FILENO, STDERR_FILENO};
    uint32_t job;

    int status = opal_env_set(&spec->apps[0].env, "TASK", "%ld", task);
    return status ? status : orte_util_comm_spawn_job(spec, &streams, &job);
}

static int finish_task(long *failures)
{
    uint32_t job = ORTE_UTIL_ANY_JOB;
    int exit_status;

    int status = orte_util_comm_wait_job(&job, -1, &exit_status);
    if (status == OPAL_OK && exit_status != 0)
        ++*failures;
    return status;
}

static int run_tasks(struct orte_job_spec *spec, long tasks, long *failures)
{
    int status = orte_util_comm_connect(NULL, 0);

    for (long started = 0, finished = 0; status == OPAL_OK && finished < tasks;) {
        if (started < tasks && started - finished < JOBS_IN_FLIGHT) {
            status = start_task(spec, started++);
        } else {
            status = finish_task(failures);
            finished++;
        }
    }
    if (status)
        fprintf(stderr, "workflow: %s\n", opal_error_text());
    orte_util_comm_disconnect();
    return status;
}

int main(int argc, char **argv)
{
    long tasks = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
    long ranks = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
    long failures = 0;

    if (tasks < 1 || ranks < 1 || ranks > INT32_MAX) {
        fprintf(stderr, "usage: workflow JOBS RANKS PROGRAM [ARGUMENT]...\n");
        return 2;
    }
    struct orte_job_spec *spec = orte_job_spec_create();
    if (!spec || !orte_job_spec_add_app(spec, argv + 3, (uint32_t)ranks)) {
        fprintf(stderr, "workflow: out of memory\n");
        return 1;
    }
    spec->iof.stdin_rank = ORTE_IOF_STDIN_NONE;

    double start = opal_now();
    int status = run_tasks(spec, tasks, &failures);
    if (status == OPAL_OK)
        fprintf(stderr, "%ld jobs, %ld failed, %.0f a second\n", tasks, failures,
                (double)tasks / (opal_now() - start));
    orte_job_spec_destroy(spec);
    return status || failures > 0;
}
