/* SPDX-License-Identifier: BSD-3-Clause */
/* What ranks, daemons and the HNP say to each other. Unpacking allocates the strings. */
#pragma once

#include "orte/cmdline/spec.h"
#include "orte/mca/rmaps/map.h"

/* In a rank's environment: its name, and its daemon's contact. */
#define ORTE_ENV_NAME "STARLING_NAME"
#define ORTE_ENV_DAEMON "STARLING_DAEMON"

/* A singleton starts its HNP as "orted <flag>", with a struct orte_spawn as its instructions. On
 * the descriptor it then reads a contact, or why there is none.
 */
#define ORTE_SINGLETON_FLAG "--for-singleton"
enum { ORTE_SINGLETON_FD = 3 };

/* Why a daemon refuses the link of a second claimant. */
#define ORTE_RANK_IS_TAKEN "another process holds this rank"

enum { ORTE_KEY_SIZE = 32 };

/* Unpredictable bytes. */
void orte_random(void *bytes, size_t size);
uint64_t orte_new_family(void);

/* The kernel's name for this machine. */
const char *orte_host_name(void);

/* For a buffer that holds any number of payloads. */
static inline bool orte_dss_has_more(const struct opal_dss *dss)
{
    size_t size = 0;
    return !opal_dss_status(dss) && opal_dss_payload(dss, &size) && size;
}

/* The exit status that stands for an abort code: never 0 unless the code is. */
static inline int orte_abort_status(int code)
{
    return code & 0xff || !code ? code & 0xff : 1;
}

/* A new orted's instructions: a line with version and size, then a buffer of that size. Writing
 * consumes dss and gives a file for its standard input.
 */
OPAL_MUST_CHECK int orte_boot_write(struct opal_dss *dss, int *fd);
OPAL_MUST_CHECK int orte_boot_read(struct opal_dss **dss);

/* A rank's place in its job. The answer to ORTE_TAG_JOIN is its round, this and the job's map. */
struct orte_identity {
    uint32_t job_size, universe_size, app_number, node_count;
    uint32_t local_size, local_rank, node_rank;
    bool held;      /* it is to wait for a debugger */
    bool traceable; /* the user wants it looked into */
    char *host;
    char *parent_port;
    uint8_t key[ORTE_KEY_SIZE];
};

void orte_identity_codec(struct opal_dss *dss, struct orte_identity *identity);
void orte_identity_clear(struct orte_identity *identity);

/* ORTE_TAG_ABORT, to a rank's daemon. */
struct orte_abort {
    struct opal_jobid job;
    int32_t code;
    char *reason;
};

void orte_abort_codec(struct opal_dss *dss, struct orte_abort *abort);

/* ORTE_TAG_SPAWN, to the HNP. The answer, once all have started, is the job's id and size. */
struct orte_spawn {
    struct opal_name parent;
    char *parent_port; /* for ess/env to hand to the ranks; may be NULL */
    struct orte_job_spec *spec;
};

void orte_spawn_codec(struct opal_dss *dss, struct orte_spawn *spawn);

/* ORTE_TAG_PUBLISH, ORTE_TAG_LOOKUP and ORTE_TAG_UNPUBLISH, to the HNP. Publishing a name twice is
 * OPAL_ERR_EXISTS, and a missing one is OPAL_ERR_NOT_FOUND. A lookup is answered with the entry.
 */
struct orte_name_entry {
    struct opal_jobid owner; /* of the caller; its entries and waits end with it */
    char *name;
    void *value;
    size_t size;
    bool once;   /* publish: the first lookup removes the entry */
    double wait; /* lookup: the seconds to wait for the entry; negative is no limit */
};

void orte_name_entry_codec(struct opal_dss *dss, struct orte_name_entry *entry);
void orte_name_entry_clear(struct orte_name_entry *entry);
