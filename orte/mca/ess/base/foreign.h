/* SPDX-License-Identifier: BSD-3-Clause */
/* What ranks have in common under all launchers that offer a key-value store and a barrier.
 *
 * Such a store shows a value only after a barrier, so joining and the first commit each wait for
 * all ranks of the job. What is committed later is seen after the next fence.
 */
#pragma once

#include "orte/mca/ess/ess.h"

/* Any thread may get while another is in a barrier. */
struct orte_foreign_store {
    int (*put)(const char *key, const void *bytes, size_t size);
    /* A copy for the caller to free, or at once OPAL_ERR_NOT_FOUND. */
    int (*get)(uint32_t rank, const char *key, void **bytes, size_t *size);
    int (*barrier_start)(void);
    int (*barrier_test)(double seconds, bool *done);
    /* Fill in a number for the node of each rank, or give OPAL_ERR_NOT_FOUND. */
    int (*locate)(uint32_t *nodes);
};

/* The variable or key in which a spawned job finds what orte_foreign_bequeath() made. */
#define ORTE_FOREIGN_LEGACY "STARLING_PARENT"

/* These launchers let any process that inherits a rank's environment act as the rank. So the first
 * keeps a token while it lives, and others get OPAL_ERR_EXISTS. With keep false, only look.
 */
OPAL_MUST_CHECK OPAL_PRINTF(2, 3) int orte_foreign_claim(bool keep, const char *format, ...);

/* Complete orte_process, which has the rank and the job's size, and open the modex. legacy is NULL
 * unless the job was spawned. Leave also after a failure.
 */
OPAL_MUST_CHECK int orte_foreign_join(const struct orte_foreign_store *means, const char *legacy);
void orte_foreign_leave(void);

int orte_foreign_node_of(struct opal_name proc, uint32_t *node);

/* Say why this job is about to be aborted, since the launcher may not. Fails for any other job. */
OPAL_MUST_CHECK int orte_foreign_announce_abort(struct opal_jobid job, int code,
                                                const char *reason);

/* Name a job that is to be spawned, and make what tells its ranks that name and the port. The
 * caller frees it; NULL without memory.
 */
char *orte_foreign_bequeath(const struct orte_job_spec *spec, const char *parent_port,
                            struct opal_jobid *job, uint32_t *size);

/* A program to spawn, in the terms of these launchers. */
struct orte_foreign_place {
    char *directory;
    char *hosts; /* "a,b:4", or empty */
};

/* The caller frees both strings, also after a failure. */
OPAL_MUST_CHECK int orte_foreign_place(const struct orte_job_spec *spec,
                                       const struct orte_app_spec *app,
                                       struct orte_foreign_place *place);
