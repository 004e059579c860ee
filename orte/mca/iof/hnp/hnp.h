/* SPDX-License-Identifier: BSD-3-Clause */
/* The hub, through which all streams pass. */
#pragma once

#include "orte/mca/iof/base/base.h"

/* A sink, in the HNP or a tool, as the hub knows it. */
struct subscriber {
    struct opal_name owner;
    uint32_t sink;
    unsigned streams;
    char *ranks; /* NULL for all */
    bool observer, failed;
    uint64_t backlog; /* delivered, and not yet written */
    uint64_t missed;  /* dropped, and not yet owned up to */
    bool moved;       /* it has written something since the last look */
    struct subscriber *prev, *next;
};

/* Output that a daemon has sent and has no credit back for. */
struct debt {
    uint32_t daemon;
    uint64_t bytes[ORTE_IOF_STREAM_COUNT];
    UT_hash_handle hh;
};

/* A daemon that takes a job's input. */
struct reader {
    uint32_t daemon;
    uint64_t taken; /* UINT64_MAX once it takes no more */
};

struct input {
    bool pushed;      /* by source */
    bool started;     /* the readers are known */
    bool handed_over; /* a rank has the descriptor itself */
    struct opal_name source;
    struct orte_iof_loan loan; /* pid is 0 if there is none */
    int borrowed;              /* if handed over: the hub's copy of a lent file, or -1 */
    uint64_t granted;
    struct reader *readers;
    uint32_t reader_count;
};

/* All that concerns one job id. It lasts while the job is open or anything refers to it. */
struct channel {
    struct opal_jobid id;
    struct orte_iof_job *job; /* NULL unless open */
    struct channel *root;     /* whose sinks it shares; itself unless it was spawned */
    struct channel *spawned;  /* open jobs whose root this is */
    struct channel *prev, *next;
    struct subscriber *subscribers;
    struct debt *debts;
    struct event *hurry;
    struct orte_iof_sink *directory;
    struct input input;
    int error_number; /* of the first sink that failed */
    char *error_text;
    UT_hash_handle hh;
};

struct channel *orte_iof_hnp_find(struct opal_jobid id);

/* Find or make one. NULL without memory. */
struct channel *orte_iof_hnp_channel(struct opal_jobid id);

/* Free the channel, if nothing refers to it. */
void orte_iof_hnp_release(struct channel *channel);

/* output.c */
orte_iof_handler_fn orte_iof_hnp_on_output, orte_iof_hnp_on_pull, orte_iof_hnp_on_written,
    orte_iof_hnp_on_failed, orte_iof_hnp_on_close;
bool orte_iof_hnp_flushed(struct orte_iof_job *job);
void orte_iof_hnp_hurry(struct opal_jobid job, double seconds);
void orte_iof_hnp_output_lost(struct channel *channel, struct opal_name peer);
void orte_iof_hnp_output_close(struct channel *channel);

/* input.c */
orte_iof_handler_fn orte_iof_hnp_on_push, orte_iof_hnp_on_offer, orte_iof_hnp_on_no_offer,
    orte_iof_hnp_on_input_taken;
int orte_iof_hnp_take_stdin(struct opal_jobid job);
void orte_iof_hnp_start_input(struct opal_jobid job, const uint32_t *daemons, uint32_t count);
void orte_iof_hnp_stop_input(struct opal_jobid job);
void orte_iof_hnp_input_lost(struct channel *channel, struct opal_name peer);
void orte_iof_hnp_input_close(struct channel *channel);

/* directory.c: a sink that writes each rank's streams to files of their own. */
OPAL_MUST_CHECK int orte_iof_hnp_pull_to_directory(const struct orte_iof_job *job, const char *path,
                                                   struct orte_iof_sink **sink);

static inline struct opal_name orte_iof_hnp_daemon(uint32_t vpid)
{
    return (struct opal_name){orte_iof_hub_name().job, vpid};
}
