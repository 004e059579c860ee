/* SPDX-License-Identifier: BSD-3-Clause */
/* Jobs and their processes, as a daemon sees them. Every daemon knows every job's description and
 * map, but only its own node's processes. Loop thread only.
 */
#pragma once

#include "orte/hang/verdict.h"
#include "orte/hang/wait.h"
#include "orte/mca/rmaps/rmaps.h"
#include "orte/mca/rml/rml.h"
#include "orte/runtime/child.h"
#include "orte/runtime/protocol.h"

enum orte_proc_state {
    ORTE_PROC_UNSTARTED,
    ORTE_PROC_STARTED, /* and has not called MPI */
    ORTE_PROC_HELD,    /* in MPI_Init, for a debugger */
    ORTE_PROC_IN_MPI,
    ORTE_PROC_FINALIZED,
    ORTE_PROC_EXITED,
    ORTE_PROC_STATE_COUNT,
};

struct orte_proc {
    struct orte_job *job;
    struct opal_name name;
    uint32_t app, local_rank, node_rank;
    enum orte_proc_state state;
    struct orte_child child; /* what the daemon started, which may be a wrapper; or pid 0 */
    int wait_status;
    bool lingers; /* its group may have members although the child has exited */

    /* The process that has called MPI as this rank, or 0, and how many have. */
    pid_t claimant;
    uint32_t round;
    bool connected;

    struct orte_wait wait;         /* what it last said that it waits for */
    char *stack;                   /* while stack traces are being taken */
    struct orte_rml_sender parked; /* its request that waits for a fence or a debugger */
};

/* The process that has called MPI as the rank, else the one that was started, else 0. */
static inline pid_t orte_proc_pid(const struct orte_proc *proc)
{
    return proc->connected && proc->claimant ? proc->claimant : proc->child.pid;
}

/* How one of the job's programs starts on this node. */
struct orte_app {
    char *path;
    char *directory;
    char **env;
};

enum orte_job_state {
    ORTE_JOB_QUEUED, /* for the daemons or for slots */
    ORTE_JOB_LAUNCHING,
    ORTE_JOB_RUNNING,
    ORTE_JOB_KILLING,
    ORTE_JOB_WAITING, /* for the jobs that it spawned */
    ORTE_JOB_DRAINING,
    ORTE_JOB_REPORTING,
    ORTE_JOB_DONE,
    ORTE_JOB_STATE_COUNT,
};

/* What a daemon tells the HNP about a job, each at most once. */
enum orte_news {
    ORTE_NEWS_JOINED,   /* a rank has called MPI */
    ORTE_NEWS_DESERTED, /* a rank has ended without, which is a failure if another does */
    ORTE_NEWS_FAILED,
    ORTE_NEWS_COUNT,
};

/* The job on this node. */
struct orte_job_local {
    struct orte_app *apps;
    struct orte_bindings *bindings;
    struct orte_proc *procs; /* by local rank */
    uint32_t count, next_to_start, running, joined, fenced;
    unsigned told; /* a bit for each orte_news */
    bool streams_open, started, killing, ended, released;
    double kill_at;
    double reprieve_ends; /* or 0; see orte_job_wind_down() */
    unsigned idle_looks;  /* in a row, during the reprieve */
    struct event *starter, *watchdog;
    double deserter_due; /* when a wrapper that has outlived its MPI program is given up on */
};

/* The job in the HNP. */
struct orte_job_course {
    enum orte_job_state state;
    unsigned flags;     /* it was submitted with */
    int status;         /* as an exit status; final once the job is done */
    char *report;       /* why it failed, or NULL */
    bool failed;        /* so status and report are settled */
    bool rank_failed;   /* and that is the cause */
    bool started;       /* all its ranks were */
    int signal;         /* that ends it */
    uint32_t offspring; /* of a submitted job: its descendants that are not done */
    bool interrupted;   /* by orte_hnp_interrupt() */
    double submitted;   /* by opal_now() */
    bool joined;
    char *deserter;
    struct orte_rml_sender spawner;
    struct event *timeout;
};

/* The search for a deadlock (orte/hang). */
struct orte_job_hang {
    /* On this node. */
    uint32_t delays;            /* that all its ranks have been blocked for */
    uint32_t question;          /* the sweep that they are to answer, or 0 */
    struct orte_stacks *stacks; /* while they are being taken */

    /* In the HNP. */
    bool suspect; /* at some time, all the ranks of some node were blocked */
    bool sweeping;
    bool due;    /* another sweep is, after this one */
    bool ending; /* a report is under way that will end the job */
    struct orte_tally latest, reported;
};

struct orte_job {
    struct opal_jobid id;
    struct opal_jobid root;  /* itself, or the submitted job that it descends from */
    struct opal_name parent; /* the rank that spawned it, or OPAL_NAME_INVALID */
    char *parent_port;
    struct orte_job_spec *spec;
    struct orte_map *map; /* NULL while it is queued */
    uint32_t universe_size;
    uint8_t key[ORTE_KEY_SIZE];
    struct orte_job_local local;
    struct orte_job_course course;
    struct orte_job_hang hang;
    UT_hash_handle hh;
};

/* All jobs, oldest first: for (job = orte_jobs; job; job = job->hh.next) */
extern struct orte_job *orte_jobs;

/* NULL without memory. Destroying a job kills what is left of it here. */
struct orte_job *orte_job_create(struct opal_jobid id);
void orte_job_destroy(struct orte_job *job);

/* NULL if it is unknown here. */
struct orte_job *orte_job_find(struct opal_jobid id);
struct orte_proc *orte_proc_find(struct opal_name name);

/* All that a daemon needs to launch the job, except its id. */
void orte_job_codec(struct opal_dss *dss, struct orte_job *job);

/* A rank's status and report for the HNP. */
void orte_job_tell(struct orte_job *job, enum orte_news news, int status, const char *report);

/* Give a gather's HNP this daemon's part. Those of the job's ranks take part, and the HNP. */
void orte_job_gather(const struct orte_job *job, uint32_t tag, uint32_t serial,
                     struct opal_dss *payload);

/* In the HNP: unpack the head of such a gather. serial may be NULL. NULL if the job is gone. */
struct orte_job *orte_job_of_gather(struct opal_dss *result, uint32_t *serial);

static inline bool orte_job_is_spawned(const struct orte_job *job)
{
    return !opal_jobid_equal(job->id, job->root);
}

/* The command in whose name the job's reports are made. */
const char *orte_job_submitter(const struct orte_job *job);

/* How long its ranks have to exit after a fatal signal. */
double orte_job_grace(const struct orte_job *job, int signal);

/* launch.c: start this node's ranks, and tell the HNP how that went. */

void orte_job_launch(struct orte_job *job);
OPAL_MUST_CHECK int orte_job_open_streams(struct orte_job *job);

/* Give back the CPUs and node ranks of a job whose ranks have ended. */
void orte_job_vacate(struct orte_job *job);
void orte_job_release_local(struct orte_job *job);

/* environment.c */

OPAL_MUST_CHECK int orte_app_prepare(struct orte_job *job, uint32_t index);
OPAL_MUST_CHECK int orte_proc_environment(const struct orte_proc *proc, char ***env);

/* proc.c: the life of this node's ranks. */

/* Let process pid act as the rank. OPAL_ERR_EXISTS while another one that did is alive. */
OPAL_MUST_CHECK int orte_proc_claim(struct orte_proc *proc, pid_t pid);

/* The claimant has closed its link, or died. */
void orte_proc_disconnect(struct orte_proc *proc);

/* It has entered MPI, or has left it. To exit in MPI is a failure. */
void orte_proc_mark(struct orte_proc *proc, bool in_mpi);

/* It asks to end a job, its own or another. reason may be NULL. */
void orte_proc_abort(struct orte_proc *proc, struct opal_jobid job, int code, const char *reason);

void orte_proc_exited(struct orte_child *child, int wait_status);
void orte_job_watch(int fd, short what, void *arg);

/* Tell the HNP once the ranks here have started, or never will. Ranks that a parent waits for in
 * MPI have started only when they have called MPI, so that an earlier end just fails the spawn.
 */
void orte_job_check_start(struct orte_job *job);

/* Tell the HNP once nothing of the job is left here. */
void orte_job_check_end(struct orte_job *job);

void orte_job_signal_local(struct orte_job *job, int signal);

/* Send signal, and SIGKILL after the grace period. */
void orte_job_kill_local(struct orte_job *job, int signal);

/* A rank has failed, and another may be about to print why. Kill the ranks with SIGTERM once none
 * of them is busy, or after the reprieve.
 */
void orte_job_wind_down(struct orte_job *job);

/* Kill at once and wait. */
void orte_proc_destroy(struct orte_proc *proc);
