/* SPDX-License-Identifier: BSD-3-Clause */
/* Forwarding of standard streams.
 *
 * Each daemon reads its ranks' output, cuts it at line ends and passes it to the HNP, which copies
 * it to any number of sinks: its own descriptors, files, and the descriptors of tools. Standard
 * input goes the other way. Credits bound every queue, so a stalled reader stops the writer and
 * nothing else. No call blocks unless it says so. Event-loop thread only; no callback runs before
 * the call that took it has returned.
 *
 * The life of a job:
 *
 *     submitter          orte_iof_connect_stdio()   or any pushes and pulls
 *     HNP, each daemon   orte_iof_job_open()
 *     each daemon        orte_iof_stdio_create(), spawn, orte_iof_stdio_release()   for each rank
 *     HNP                orte_iof_job_started()
 *     each orted         orte_iof_job_drain()       when its ranks have exited; then tell the HNP
 *     HNP                orte_iof_job_drain()       when its ranks have, and all orteds have told
 *     HNP, each daemon   orte_iof_job_close()
 */
#pragma once

#include "orte/mca/iof/options.h"

enum orte_iof_stream {
    ORTE_IOF_STDIN,
    ORTE_IOF_STDOUT,
    ORTE_IOF_STDERR,
    ORTE_IOF_STDDIAG, /* the runtime's own words about a job; never tagged */
    ORTE_IOF_STREAM_COUNT,
};

#define ORTE_IOF_BIT(stream) (1u << (stream))

/* Take on a role: the component "hnp", "orted" or "tool". Needs the loop and the RML. */
OPAL_MUST_CHECK int orte_iof_init(const char *role, struct opal_name hnp);

/* Close all sinks, running the loop until they have written what they hold, or for at most seconds
 * unless that is negative. Any thread, but not from a loop callback.
 */
void orte_iof_finalize(double seconds);

/* Jobs, in daemons */

struct orte_iof_job_setup {
    struct opal_jobid job;
    /* The same as job, unless a rank spawned it: then the submitted job that it descends from,
     * whose sinks it shares.
     */
    struct opal_jobid root;
    uint32_t size;
    const struct orte_iof_options *options; /* copied */
    /* In the HNP: stdin, or a sink that must not lose output, failed, so the job should end. EPIPE
     * means that its reader has left, which is no cause for a message; otherwise text is the
     * explanation.
     */
    void (*sink_failed)(void *arg, int error_number, const char *text);
    void *arg;
};

OPAL_MUST_CHECK int orte_iof_job_open(const struct orte_iof_job_setup *setup);

/* Make a local rank's standard streams: pipes, pseudo-terminals, the pushed stdin itself or
 * /dev/null. fds[i] is to become its descriptor i; all are above 2 and close on exec. Release them
 * after the spawn, also one that failed. The daemon keeps up to three descriptors for each rank.
 */
OPAL_MUST_CHECK int orte_iof_stdio_create(struct opal_name rank, int fds[3]);
void orte_iof_stdio_release(int fds[3]);

/* All ranks have been started: let stdin flow to the daemons (vpids) that have a rank to take it.
 * For ORTE_IOF_STDIN_ALL these are all of the job's daemons.
 */
void orte_iof_job_started(struct opal_jobid job, const uint32_t *daemons, uint32_t count);

/* The local ranks have exited. Call done once all that they wrote has been sent to the HNP or, in
 * the HNP, been written by the sinks. A child that they left behind is not waited for. It may be
 * called again once done has run, to wait for a report given to orte_iof_output().
 */
void orte_iof_job_drain(struct opal_jobid id, void (*done)(void *arg), void *arg);

/* In the HNP, after a fatal signal or a timeout: seconds from now, stop waiting for stalled sinks,
 * so that the drains of all daemons end.
 */
void orte_iof_job_hurry(struct opal_jobid job, double seconds);

/* Forget the job, at any stage. A pending done is not called. An unknown job is ignored. */
void orte_iof_job_close(struct opal_jobid id);

/* Add text to a stream of an open job, as if source had written it. Text from a wildcard vpid is
 * not tagged. This is how a daemon speaks to the job's owner, wherever that is.
 */
void orte_iof_output(struct opal_name source, enum orte_iof_stream stream, const char *text);

/* Sources and sinks */

/* Make fd a source. For stdout and stderr, in the rank's daemon, it is non-blocking and the IOF
 * closes it. For stdin, in the HNP or a tool, only the job of name counts, which need not be open
 * yet; fd stays the caller's with its flags untouched, and a job has at most one such source.
 * A job that starts without one has an empty stdin.
 */
OPAL_MUST_CHECK int orte_iof_push(struct opal_name name, enum orte_iof_stream stream, int fd);

/* End the stdin that this process pushed, if the job has not done so. */
void orte_iof_withdraw_input(struct opal_jobid job);

struct orte_iof_sink;

struct orte_iof_pull {
    struct opal_jobid job; /* need not be open yet */
    const char *ranks;     /* like "0-3,7", or NULL for all */
    unsigned streams;      /* of ORTE_IOF_BIT() */
    int fd;                /* stays the caller's, with its flags untouched */
    struct orte_iof_style style;
    /* An observer never slows the job. If it falls behind it loses output, and is told how much. */
    bool observer;
    void (*missed)(void *arg, uint64_t bytes); /* optional */
    /* Optional: writing to fd failed, as opal_error_text() says. Later output is dropped. */
    void (*failed)(void *arg, int error_number);
    void *arg;
};

/* Make a descriptor a sink, in the HNP or a tool. It lasts until it is closed. */
OPAL_MUST_CHECK int orte_iof_pull(const struct orte_iof_pull *pull, struct orte_iof_sink **sink);

/* Stop copying to a sink and free it. done, which may be NULL, is called when the HNP has
 * acknowledged that and all output up to then has been written.
 */
void orte_iof_close(struct orte_iof_sink *sink, void (*done)(void *arg), void *arg);

/* How options divide a job's output between the submitter's descriptors 1 and 2. */
void orte_iof_stdio_pulls(struct opal_jobid job, const struct orte_iof_options *options,
                          struct orte_iof_pull pulls[2]);

/* For mpirun, before the job is opened: make those pulls, and push descriptor 0. */
OPAL_MUST_CHECK int orte_iof_connect_stdio(struct opal_jobid job,
                                           const struct orte_iof_options *options);

/* The RML has lost a daemon or a tool: stop waiting for it. The IOF hears by itself of neighbours.
 */
void orte_iof_peer_lost(struct opal_name peer);
