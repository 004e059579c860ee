/* SPDX-License-Identifier: BSD-3-Clause */
/* What the IOF's components build on.
 *
 * Three parties exchange messages: the ranks' side (a daemon), the user's side (whoever pushed
 * stdin or pulled output), and the hub between them. The base holds both sides. An orted is a
 * ranks' side, a tool is a user's side, and the HNP is all three, its messages to itself being
 * plain calls.
 */
#pragma once

#include "opal/event/loop.h"
#include "opal/mca/base/mca.h"
#include "opal/util/hash.h"
#include "orte/mca/iof/base/format.h"
#include "orte/mca/iof/base/thread.h"

#include <sys/queue.h>

#define ORTE_IOF_VERSION 1

/* A sender stops once this much of a job's stream is unacknowledged. */
enum { ORTE_IOF_WINDOW = 512 << 10 };

extern double orte_iof_silence;

/* The fields that each uses, besides the job in chunk.source. */
enum orte_iof_kind {
    /* From the ranks' side. */
    ORTE_IOF_OUTPUT,        /* chunk */
    ORTE_IOF_INPUT_TAKEN,   /* count */
    ORTE_IOF_INPUT_REFUSED, /* no rank here reads any more */
    /* To the ranks' side. */
    ORTE_IOF_OUTPUT_TAKEN, /* stream, count */
    ORTE_IOF_INPUT,        /* bytes; none at the end */
    /* From the user's side. */
    ORTE_IOF_PULL,     /* sink, count (the streams), bytes (the ranks) */
    ORTE_IOF_OBSERVE,  /* the same */
    ORTE_IOF_WRITTEN,  /* sink, count */
    ORTE_IOF_FAILED,   /* sink, count (an errno), bytes (the explanation) */
    ORTE_IOF_CLOSE,    /* sink */
    ORTE_IOF_PUSH,     /* bytes (a struct orte_iof_loan, or none) */
    ORTE_IOF_OFFER,    /* bytes; none at the end */
    ORTE_IOF_NO_OFFER, /* bytes (why the input cannot be read) */
    /* To the user's side. */
    ORTE_IOF_DELIVER,  /* sink, chunk */
    ORTE_IOF_MISSED,   /* sink, count */
    ORTE_IOF_CLOSED,   /* sink */
    ORTE_IOF_WANTED,   /* count (more credit); 0 when no more will ever be */
    ORTE_IOF_RETURNED, /* count (the offset that a rank has left a lent file at) */
    ORTE_IOF_KIND_COUNT,
};

struct orte_iof_message {
    enum orte_iof_kind kind;
    struct orte_iof_chunk chunk;
    uint32_t sink; /* numbered by the user's side */
    uint64_t count;
};

/* How the hub can open a tool's pipe or file for itself, through /proc. */
struct orte_iof_loan {
    int64_t pid, fd, offset;
    uint64_t device, inode;
};

typedef void orte_iof_handler_fn(struct opal_name from, const struct orte_iof_message *message);

/* A message to this process is handled before the call returns. */
void orte_iof_send(struct opal_name peer, const struct orte_iof_message *message);
void orte_iof_send_to_hub(const struct orte_iof_message *message);

/* The ranks' side. */

struct orte_iof_flow {
    size_t in_flight;
    TAILQ_HEAD(, orte_iof_source) paused;
};

struct orte_iof_job {
    struct orte_iof_job_setup setup;
    struct orte_iof_options options; /* without the directory */
    UT_hash_handle hh;

    LIST_HEAD(, orte_iof_source) sources;
    struct orte_iof_flow flows[ORTE_IOF_STREAM_COUNT];

    LIST_HEAD(, orte_iof_feed) feeds;
    size_t input_held; /* received and not yet acknowledged */

    struct event *attention; /* looks at the job on a later turn of the loop */
    struct event *grace;     /* ends the wait for children that hold a rank's output open */
    void (*drained)(void *arg);
    void *drained_arg;
    int error_number; /* of a sink, while its owner has still to be told */
    char *error_text;
};

struct orte_iof_job *orte_iof_job_find(struct opal_jobid id);
void orte_iof_job_attend(struct orte_iof_job *job);
void orte_iof_job_sink_failed(struct orte_iof_job *job, int error_number, const char *text);
void orte_iof_jobs_close(void);

/* Both take fd, whatever the outcome. */
OPAL_MUST_CHECK int orte_iof_source_open(struct orte_iof_job *job, uint32_t rank,
                                         enum orte_iof_stream stream, int fd);
OPAL_MUST_CHECK int orte_iof_feed_open(struct orte_iof_job *job, int fd);

/* Read what the pipes hold now, and no more. */
void orte_iof_sources_cut_off(struct orte_iof_job *job);
void orte_iof_sources_destroy(struct orte_iof_job *job);
void orte_iof_feeds_destroy(struct orte_iof_job *job);

orte_iof_handler_fn orte_iof_on_output_taken, orte_iof_on_input;

/* The user's side. */

/* Where a sink that is not a descriptor puts output. */
struct orte_iof_medium {
    struct orte_iof_store store;
    /* On the loop: add to the batch what store.put is to make of the chunk. */
    void (*encode)(struct orte_iof_medium *medium, FILE *batch, const struct orte_iof_chunk *chunk,
                   struct timespec now);
};

/* Like orte_iof_pull(). Takes the medium. Its first batch is stored even if it is empty. */
OPAL_MUST_CHECK int orte_iof_pull_to(const struct orte_iof_pull *pull,
                                     struct orte_iof_medium *medium, struct orte_iof_sink **sink);

/* Close all sinks, which in time sets orte_iof_no_sinks; and drop those that are left. */
void orte_iof_sinks_close(void);
void orte_iof_sinks_destroy(void);
extern _Atomic bool orte_iof_no_sinks;

/* The hub is gone, so no close will be acknowledged. */
void orte_iof_sinks_orphan(void);

OPAL_MUST_CHECK int orte_iof_input_open(struct opal_jobid job, int fd);

/* The descriptor that this process pushed as the job's stdin, or -1. */
int orte_iof_input_descriptor(struct opal_jobid job);
void orte_iof_inputs_close(void);

orte_iof_handler_fn orte_iof_on_deliver, orte_iof_on_missed, orte_iof_on_closed, orte_iof_on_wanted,
    orte_iof_on_returned;

/* Components. */

struct orte_iof_hub {
    int (*job_open)(struct orte_iof_job *job, const char *directory);
    void (*job_started)(struct opal_jobid job, const uint32_t *daemons, uint32_t count);
    void (*job_hurry)(struct opal_jobid job, double seconds);
    void (*job_exited)(struct opal_jobid job);
    /* Whether the sinks that must not lose output have written all of it. */
    bool (*job_flushed)(struct orte_iof_job *job);
    void (*job_close)(struct orte_iof_job *job);
    /* A descriptor for the job's stdin itself, which then is not forwarded, or -1. */
    int (*take_stdin)(struct opal_jobid job);
};

struct orte_iof_component {
    struct opal_component base;
    orte_iof_handler_fn *handlers[ORTE_IOF_KIND_COUNT];
    /* The rest is optional. */
    void (*peer_lost)(struct opal_name peer);
    void (*finalize)(void);
    const struct orte_iof_hub *hub;
};

/* The component's hub, or NULL. */
const struct orte_iof_hub *orte_iof_hub(void);

struct opal_name orte_iof_hub_name(void);
