/* SPDX-License-Identifier: BSD-3-Clause */
/* The modex: named values that each process publishes for the others. The store is keyed by process
 * name and holds any job's values. Any thread.
 *
 * A rank's place can be held by one process after another, as in sh -c "./first; ./second". Each
 * is a round, counted from 1, and its values replace those of the rounds before.
 */
#pragma once

#include "opal/dss/dss.h"

/* How a rank reaches the others: through our daemon, or through another launcher. */
struct orte_exchange {
    /* Make public what orte_modex_pack() packed. Consumes values. */
    int (*commit)(struct opal_dss *values);
    /* Wait for a process's commit, and merge what it holds. key is what is wanted of it. */
    int (*fetch)(struct opal_name proc, const char *key);
    /* Over all ranks of the job. The test waits for up to seconds; negative is no limit. */
    int (*fence_start)(void);
    int (*fence_test)(double seconds, bool *done);
};

/* In a rank */

/* Say who this process is. It has no exchange, as befits a singleton, until it is given one. */
void orte_modex_open(struct opal_name name, uint32_t round);
void orte_modex_use(const struct orte_exchange *means);
void orte_modex_close(void);

OPAL_MUST_CHECK int orte_grpcomm_set_proc_attr(const char *key, const void *bytes, size_t size);
OPAL_MUST_CHECK int orte_grpcomm_commit(void);

/* A copy for the caller to free, fetched if need be. A missing one is OPAL_ERR_NOT_FOUND. */
OPAL_MUST_CHECK int orte_grpcomm_get_proc_attr(struct opal_name proc, const char *key, void **bytes,
                                               size_t *size);

/* Pack all the values of a process, fetched if need be. */
OPAL_MUST_CHECK int orte_grpcomm_export_proc_attrs(struct opal_name proc, struct opal_dss *dss);

OPAL_MUST_CHECK int orte_grpcomm_fence_start(void);
OPAL_MUST_CHECK int orte_grpcomm_fence_test(double seconds, bool *done);

/* The store alone */

/* Forget the processes that match, which may hold wildcards. */
void orte_grpcomm_purge_proc_attrs(struct opal_name procs);

/* The same for those that keep does not want. */
void orte_modex_purge_unless(struct opal_name procs, bool (*keep)(struct opal_name proc));

/* Whether the store has the process, in this round or a later one, and key unless that is NULL. */
bool orte_modex_has(struct opal_name proc, uint32_t round, const char *key);

OPAL_MUST_CHECK int orte_modex_pack(struct opal_name proc, struct opal_dss *dss);

/* Take in one packed process. A later value replaces an earlier one. */
OPAL_MUST_CHECK int orte_modex_merge(struct opal_dss *dss);

/* The round of this process. */
uint32_t orte_modex_round(void);

/* A request with ORTE_TAG_FETCH. Its answer is for orte_modex_merge(). */
struct orte_fetch {
    struct opal_name proc;
    uint32_t round; /* the earliest that will do */
    char *key;      /* a copy that lacks it is not good enough; may be NULL */
};

static inline void orte_fetch_codec(struct opal_dss *dss, struct orte_fetch *fetch)
{
    opal_dss_name(dss, &fetch->proc);
    opal_dss_u32(dss, &fetch->round);
    opal_dss_string(dss, &fetch->key);
}
