/* SPDX-License-Identifier: BSD-3-Clause */
/* The head node process: the root daemon, which also decides what runs where and when. mpirun,
 * orte-dvm and a singleton that spawns each have one. Loop thread only.
 *
 *     orte_hnp_start(spec);
 *     orte_hnp_submit(spec, flags, &job);          any number of times
 *     opal_loop_wait(&orte_daemon.finished, -1);   ends after orte_hnp_halt()
 *     orte_hnp_stop();
 */
#pragma once

#include "orte/runtime/job.h"

struct orte_hnp {
    struct orte_allocation *allocation;
    _Atomic bool settled; /* the daemons are all up, or failure is set */
    char *failure;        /* why they are not; every job then fails with it */
    bool halting;
};

extern struct orte_hnp orte_hnp;

/* Become an HNP on the nodes that spec or the scheduler names, and start their daemons. Call while
 * the process has one thread. A family of 0 asks for a new one. Stop also after a failure.
 */
OPAL_MUST_CHECK int orte_hnp_start(const struct orte_job_spec *spec, uint64_t family);
void orte_hnp_stop(void);

/* Write the contact file by which tools find this HNP (session.h), and reclaim dead sessions. */
OPAL_MUST_CHECK int orte_hnp_advertise(void);

/* End every job with signal, take no new ones, and then set orte_daemon.finished. */
void orte_hnp_halt(int signal, int status, const char *report);

/* Whether a job that is sent signal is to end. */
bool orte_signal_is_fatal(int signal);

/* For orte_signals_watch(): halt on a fatal signal, and pass others on to all jobs. */
void orte_hnp_on_signal(int signal);

/* Jobs */

enum {
    ORTE_SUBMIT_WAIT = 1 << 0,  /* queue for slots instead of oversubscribing or failing */
    ORTE_SUBMIT_QUIET = 1 << 1, /* keep the report out of the job's ORTE_IOF_STDDIAG */
    ORTE_SUBMIT_ADOPT = 1 << 8, /* its one rank is a singleton that runs here already */
};

/* Takes over spec whatever the outcome. Nothing happens to the job until the loop's next turn, so
 * the caller can connect its streams. It is freed on a turn after it has reached ORTE_JOB_DONE.
 */
OPAL_MUST_CHECK int orte_hnp_submit(struct orte_job_spec *spec, unsigned flags,
                                    struct orte_job **job);

/* The same in two steps, for a submitter that needs the job's number before then. */
uint32_t orte_hnp_reserve(void);
OPAL_MUST_CHECK int orte_hnp_submit_as(uint32_t number, struct orte_job_spec *spec, unsigned flags,
                                       struct orte_job **job);

/* Hears of each change of each job's course.state, before anything is done about it. */
struct orte_job_observer {
    void (*changed)(struct orte_job *job, void *arg);
    void *arg;
    struct orte_job_observer *next;
};

void orte_hnp_observe(struct orte_job_observer *observer);
void orte_hnp_unobserve(struct orte_job_observer *observer);

const char *orte_job_state_name(enum orte_job_state state);

/* End a job, and all that share its root: signal, then SIGKILL after the grace period. The first
 * status and report, which may be NULL, are the ones that count. A later SIGKILL cuts the grace
 * short.
 */
void orte_hnp_kill(struct orte_job *job, int signal, int status, const char *report);

/* The same for a user who is not to be kept waiting: a stalled reader of the output is given up on.
 */
void orte_hnp_interrupt(struct orte_job *job, int signal, int status, const char *report);

/* To the ranks of a job and of all that it has spawned. */
void orte_hnp_signal(struct orte_job *job, int signal);

/* Let the ranks that wait for a debugger go on. */
void orte_hnp_release(struct orte_job *job);

/* Between the HNP's own files */

/* Map and launch the queued jobs that can be, on the next turn. */
void orte_hnp_schedule(void);
OPAL_MUST_CHECK int orte_hnp_serve_jobs(void);
void orte_hnp_close_jobs(void);
void orte_hnp_hear(struct orte_job *job, enum orte_news news, int status, const char *report);
void orte_hnp_check_finished(void);

OPAL_MUST_CHECK int orte_names_serve(void);
void orte_names_forget(struct opal_jobid owner);

/* From the plm: the daemons are up unless there is a failure; a daemon that was up is lost. */
void orte_hnp_settle(const char *failure);
void orte_hnp_lose_daemon(uint32_t daemon, const char *report);
