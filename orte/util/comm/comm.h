/* SPDX-License-Identifier: BSD-3-Clause */
/* The tool API: look into, attach to, start and steer the jobs of a running mpirun or orte-dvm.
 *
 * A process talks to one HNP at a time. Between connect and disconnect any thread may make any
 * call, and several may be in flight. A call returns OPAL_OK or a status that opal_error_text()
 * explains; it gives OPAL_ERR_TIMEOUT when the HNP is silent for the parameter orte_tool_timeout,
 * and OPAL_ERR_UNREACHABLE when it has gone. Jobs are known by their numbers, which start at 1.
 */
#pragma once

#include "orte/cmdline/spec.h"

#include <sys/types.h>

#define ORTE_UTIL_ANY_JOB OPAL_ID_WILDCARD

/* Finding an HNP */

struct orte_util_hnp_info {
    pid_t pid;
    const char *uri;
    const char *command;
};

/* The HNPs that this user runs on this node, in the order of their pids. Needs no connection. */
OPAL_MUST_CHECK int orte_util_comm_find_hnps(struct orte_util_hnp_info **hnps, uint32_t *count);

/* Free a list that a find or query call gave, with its strings. Accepts NULL. */
void orte_util_comm_free(void *items);

/* Connect to the HNP at a URI or "file:PATH"; if that is NULL, to the one with pid; and if that is
 * 0, to the only one there is. Several are an error, whose explanation lists them.
 */
OPAL_MUST_CHECK int orte_util_comm_connect(const char *uri, pid_t pid);

/* Output that has arrived is still written. Attached jobs that have not ended are killed. */
void orte_util_comm_disconnect(void);

/* Queries. No string is NULL. */

struct orte_util_job_info {
    uint32_t job;
    uint32_t size; /* 0 while it is not known */
    const char *state;
    const char *command;
    bool ended;     /* then only its status is remembered */
    int32_t status; /* what mpirun would exit with */
    double seconds; /* since it was submitted */
};

struct orte_util_node_info {
    const char *name;
    uint32_t daemon; /* 0 is the HNP */
    uint32_t slots, used;
};

struct orte_util_proc_info {
    uint32_t job, rank;
    const char *host;
    int32_t pid; /* 0 before it starts */
    const char *state;
    const char *binding; /* a list of CPUs, or "" */
    const char *wait;    /* like "MPI_Barrier on MPI_COMM_WORLD", or "not in MPI" */
    const char *program; /* the file that it runs, or "" */
    double cpu_seconds;
    uint64_t resident; /* bytes */
    uint32_t threads;
};

/* ORTE_UTIL_ANY_JOB gives those that have not ended, oldest first. A job that has ended can be
 * asked for by number while it is among the latest ORTE_UTIL_REMEMBERED_JOBS.
 */
enum { ORTE_UTIL_REMEMBERED_JOBS = 16384 };
OPAL_MUST_CHECK int orte_util_comm_query_job_info(uint32_t job, struct orte_util_job_info **jobs,
                                                  uint32_t *count);

OPAL_MUST_CHECK int orte_util_comm_query_node_info(struct orte_util_node_info **nodes,
                                                   uint32_t *count);

/* Ordered by job and rank. job may be ORTE_UTIL_ANY_JOB; ranks is like "0-3,7", or NULL for all. */
OPAL_MUST_CHECK int orte_util_comm_query_proc_info(uint32_t job, const char *ranks,
                                                   struct orte_util_proc_info **procs,
                                                   uint32_t *count);

/* Watching output. This never slows the job: a tool that falls behind loses some, and says on its
 * stderr how much.
 */

struct orte_util_attachment {
    int fd;            /* stays the caller's */
    const char *ranks; /* like "0-3,7", or NULL for all */
    struct orte_iof_style style;
    /* Optional: writing to fd failed. It runs on the library's thread, and makes none of these
     * calls. */
    void (*failed)(void *arg, int error_number);
    void *arg;
};

/* Copy all that the ranks write from now on. A job's stream has one attachment in each tool. */
OPAL_MUST_CHECK int orte_util_comm_attach_stdout(uint32_t job,
                                                 const struct orte_util_attachment *attachment);
OPAL_MUST_CHECK int orte_util_comm_attach_stderr(uint32_t job,
                                                 const struct orte_util_attachment *attachment);

/* Stop, and wait until what has arrived is written, for at most seconds unless that is negative. */
OPAL_MUST_CHECK int orte_util_comm_detach_stdout(uint32_t job, double seconds);
OPAL_MUST_CHECK int orte_util_comm_detach_stderr(uint32_t job, double seconds);

/* Starting and steering */

/* The descriptors that stand for the streams of mpirun. input may be -1, and must stay open until
 * the job has been waited for.
 */
struct orte_util_streams {
    int input, output, error;
    bool quiet; /* leave out the report on why the job failed */
};

/* Hand a job to the HNP, which starts it once earlier jobs have left it enough slots.
 *
 * With streams the job is attached: none of its output is lost, it is killed if this process
 * disconnects or dies, and it must be waited for. With NULL it is detached: it goes on by itself,
 * and its output goes, tagged, to that of the HNP.
 */
OPAL_MUST_CHECK int orte_util_comm_spawn_job(const struct orte_job_spec *spec,
                                             const struct orte_util_streams *streams,
                                             uint32_t *job);

/* Wait until *job has ended and its output has been written, for at most seconds unless that is
 * negative. ORTE_UTIL_ANY_JOB is the first of this process's attached jobs to end, and is replaced
 * with its number. *status is what mpirun would exit with.
 */
OPAL_MUST_CHECK int orte_util_comm_wait_job(uint32_t *job, double seconds, int *status);

/* Act as mpirun does on a signal: the ranks get it, and one that is fatal ends the job. */
OPAL_MUST_CHECK int orte_util_comm_signal_job(uint32_t job, int signal_number);

/* End a job, waiting or running, as SIGTERM does. It is no error if it has just ended. */
OPAL_MUST_CHECK int orte_util_comm_terminate_job(uint32_t job);

/* Let the ranks go on that --wait-for-debugger holds. */
OPAL_MUST_CHECK int orte_util_comm_release_job(uint32_t job);

/* End all jobs and daemons, and wait until the HNP has gone. */
OPAL_MUST_CHECK int orte_util_comm_halt_vm(void);
