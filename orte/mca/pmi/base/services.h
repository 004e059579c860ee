/* SPDX-License-Identifier: BSD-3-Clause */
/* What every server asks of its daemon in the same way. Loop thread only. */
#pragma once

#include "orte/mca/pmi/pmi.h"

enum {
    ORTE_TAG_PMI1_BARRIER = ORTE_TAG_FIRST_PMI,
    ORTE_TAG_PMIX_FENCE,
    ORTE_TAG_PMIX_CONNECT,
    ORTE_TAG_PMIX_FETCH,
};

/* "starling-<secret>@<number>": the same in every daemon, and not to be guessed by other users. */
struct orte_pmi_label {
    char text[48];
};

struct orte_pmi_label orte_pmi_label_of(const struct orte_job *job);

/* NULL unless a job has exactly that label. */
struct orte_job *orte_pmi_find_job(const char *label);

/* A client starts to act as the rank. False, and nothing changes, if another process does. */
bool orte_pmi_enter(struct orte_proc *proc);

/* The client that entered has finalized. */
void orte_pmi_leave(struct orte_proc *proc);

/* A request to the HNP's name service, as orte_rml_request_nb(). */
OPAL_MUST_CHECK int orte_pmi_ask_names(uint32_t tag, struct orte_name_entry entry,
                                       orte_rml_reply_fn *replied, void *arg);

/* Add a program to the job that parent spawns, which is created if *spec is NULL. The job inherits
 * the parent's environment and directory.
 */
OPAL_MUST_CHECK int orte_pmi_add_program(const struct orte_proc *parent, char *const *argv,
                                         long count, struct orte_job_spec **spec);

/* Apply one of MPI_Comm_spawn's info keys to the program added last. Unknown keys do nothing. */
OPAL_MUST_CHECK int orte_pmi_apply_hint(struct orte_job_spec *spec, const char *key,
                                        const char *value);

/* A request to the HNP, as orte_rml_request_nb(). */
OPAL_MUST_CHECK int orte_pmi_spawn(struct orte_spawn spawn, orte_rml_reply_fn *replied, void *arg);

/* Tell the job's owner opal_error_text(), which the client's protocol has no room for. */
void orte_pmi_explain(struct opal_name proc, const char *action);
