/* SPDX-License-Identifier: BSD-3-Clause */
/* Between the files of the library that hosts OpenPMIx's server. */
#pragma once

#include "orte/mca/pmi/pmix/host.h"

#include <pmix.h>
#include <pmix_server.h>

/* An upcall on its way from OpenPMIx's thread to the loop, and until it is answered. */
struct upcall {
    /* On the loop. Unless it fails, it sees to it that upcall_finish() is called. */
    int (*serve)(struct upcall *call);

    /* Copies, which upcall_shift() makes. */
    pmix_proc_t caller;
    pmix_proc_t *procs;
    size_t proc_count;
    char *text;

    /* These are OpenPMIx's, and last until the answer. */
    const pmix_info_t *info;
    size_t info_count;
    const void *items; /* keys, programs or queries */
    size_t item_count;

    int code;
    size_t position; /* in info or items, for an upcall that takes several requests */

    /* At most one is set. */
    pmix_op_cbfunc_t on_done;
    pmix_modex_cbfunc_t on_data;
    pmix_info_cbfunc_t on_info;
    pmix_lookup_cbfunc_t on_found;
    pmix_spawn_cbfunc_t on_spawned;
    void *arg;

    /* The answer, which the upcall owns. A fence starts with its contribution in data. */
    char *data;
    size_t size;
    pmix_data_array_t results;
    pmix_pdata_t *found;
    size_t found_count;
    pmix_nspace_t spawned;
};

/* server.c */

/* Any thread. caller may be NULL. Returns what the upcall is to return. */
pmix_status_t upcall_shift(const pmix_proc_t *caller, struct upcall call);

/* Give the answer, or a failure with one of our statuses, and free the upcall. */
void upcall_finish(struct upcall *call, int status);

/* The rank of this node that made the upcall. */
OPAL_MUST_CHECK int upcall_proc(const struct upcall *call, struct orte_proc **proc);

/* NULL if there is none. */
const pmix_value_t *upcall_directive(const struct upcall *call, const char *key);

/* Its PMIX_TIMEOUT, or -1 for none. */
double upcall_seconds(const struct upcall *call);

/* One of OpenPMIx's statuses as one of ours, with an explanation. */
OPAL_MUST_CHECK int server_check(pmix_status_t status, const char *action);

/* Append OpenPMIx's packing of one value to dss, or take the next from it. */
void server_codec(struct opal_dss *dss, void *value, pmix_data_type_t type);

/* Where clients may make files of their own. */
const char *server_directory(void);

/* A list of pmix_info_t in the making, which keeps its first error. Zero is an empty one. */
struct infos {
    void *list;
    pmix_status_t status;
};

void infos_add(struct infos *infos, const char *key, const void *value, pmix_data_type_t type);
void infos_copy(struct infos *infos, const pmix_info_t *info);

/* These two leave the finished list empty. The caller destructs array. */
void infos_nest(struct infos *infos, const char *key, struct infos *inner);
OPAL_MUST_CHECK int infos_finish(struct infos *infos, pmix_data_array_t *array);

/* jobs.c */

OPAL_MUST_CHECK int jobs_admit(struct orte_job *job);
OPAL_MUST_CHECK int jobs_start(struct orte_job *job);
void jobs_end(struct orte_job *job);
void jobs_release(struct orte_job *job);

/* Whether a client has entered as the rank, which is of an admitted job. */
bool *jobs_entered(const struct orte_proc *proc);

/* Our name for a process, whose job is then admitted; and OpenPMIx's name for one of ours. */
OPAL_MUST_CHECK int jobs_resolve(const pmix_proc_t *proc, struct opal_name *name);
pmix_proc_t jobs_proc(const struct orte_job *job, pmix_rank_t rank);

/* Each of these files puts its upcalls into the module. */

void clients_offer(pmix_server_module_t *module);
void exchange_offer(pmix_server_module_t *module);
void dynamic_offer(pmix_server_module_t *module);

/* exchange.c */

OPAL_MUST_CHECK int exchange_answer_fetch(const struct orte_rml_sender *from,
                                          struct orte_proc *proc);
