/* SPDX-License-Identifier: BSD-3-Clause */
/* The PMI-1 server's view of a job. */
#pragma once

#include "orte/mca/pmi/base/services.h"
#include "orte/mca/pmi/base/wire.h"

struct client {
    struct space *space;
    struct orte_proc *proc;
    struct bufferevent *link; /* NULL before the rank starts, and once it has closed its end */
    bool entered;
    bool in_barrier;

    /* A spawn that comes in several messages. */
    struct orte_job_spec *spawning;
    char **inheritance; /* the keys and values that its ranks are to find */
    int spawn_status;
};

/* A job's key-value space. Each daemon has a full copy, which barriers bring up to date. */
struct space {
    struct orte_job *job;
    struct pair *pairs;
    struct opal_dss *news; /* what was put here since the last barrier */
    uint32_t arrived;
    UT_hash_handle hh;
    struct client clients[]; /* by local rank */
};

/* pmi1.c */

/* NULL once its job has ended. */
struct client *pmi1_find_client(struct opal_name name);

/* Send one line, unless the client has gone. */
OPAL_PRINTF(2, 3) int pmi1_reply(struct client *client, const char *format, ...);

/* commands.c. A failure ends the job. */

OPAL_MUST_CHECK int pmi1_obey(struct client *client, const struct orte_pmi1_message *request);
void pmi1_drop_spawn(struct client *client);

/* space.c */

OPAL_MUST_CHECK int pmi1_put(struct space *space, const char *key, const char *value);

/* NULL if there is none. */
const char *pmi1_get(struct space *space, const char *key);

/* Add what a job finds in its space from the start. */
OPAL_MUST_CHECK int pmi1_furnish(struct space *space);
OPAL_MUST_CHECK int pmi1_barrier(struct client *client);
void pmi1_clear(struct space *space);
