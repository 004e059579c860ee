/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank that has slept for a while tells its daemon. */
#pragma once

#include "opal/dss/dss.h"
#include "orte/mca/rml/tags.h"

enum {
    ORTE_TAG_WAIT = ORTE_TAG_FIRST_HANG, /* a rank to its daemon: a struct orte_wait */
    ORTE_TAG_QUESTION,                   /* back: say it again, with this number */
    ORTE_TAG_QUIET,                      /* a daemon to the HNP: no rank of a job moves here */
    ORTE_TAG_SWEEP,                      /* a survey that each rank must answer afresh */
    ORTE_TAG_STACKS,                     /* a survey with stack traces */
};

/* The exit status of a deadlocked job is Linux's EDEADLK, as that of a timeout is its ETIMEDOUT. */
enum { ORTE_DEADLOCK_STATUS = 35, ORTE_TIMEOUT_STATUS = 110 };

/* Where a rank stops counting its delays. */
enum { ORTE_MOST_DELAYS = 3 };

struct orte_wait {
    char *text;          /* "MPI_Barrier on MPI_COMM_WORLD". NULL, like all the rest, for no wait */
    char *hint;          /* "has not received a message from ...", or NULL */
    uint32_t awaited;    /* one of the job's ranks that it waits for, or OPAL_ID_INVALID */
    bool any;            /* another one might do as well */
    bool fence;          /* it waits for all ranks to come to the same fence */
    uint64_t collective; /* the identity of the communicator of a blocking collective, or 0 */

    /* For how many of its mpi_deadlock_delay only another rank could have ended the wait. */
    uint32_t delays;
    bool fatal;             /* a deadlock is to end the job */
    uint64_t changes;       /* rises whenever the rank has done anything */
    uint64_t sent, arrived; /* packets */
    uint32_t question;      /* the latest that this answers */
};

/* Unpacking allocates the strings. */
void orte_wait_codec(struct opal_dss *dss, struct orte_wait *wait);
void orte_wait_clear(struct orte_wait *wait);
