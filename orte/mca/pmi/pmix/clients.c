/* SPDX-License-Identifier: BSD-3-Clause */
/* The upcalls that a daemon answers by itself: about a client's life, its messages and its queries.
 */
#include "opal/util/strv.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/pmi/pmix/server.h"
#include "orte/orted/orted.h"

#include <stdlib.h>
#include <string.h>

static int answer(struct upcall *call, int status)
{
    upcall_finish(call, status);
    return OPAL_OK;
}

static int enter(struct upcall *call)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (!status && orte_pmi_enter(proc)) {
        *jobs_entered(proc) = true;
        /* Now, since OpenPMIx does not pass on the client's own notice that it waits. */
        if (orte_proc_is_to_be_held(proc))
            orte_proc_hold(proc);
    }
    return answer(call, status);
}

/* Older versions give no callback, so nobody is kept waiting. */
static pmix_status_t on_connected(const pmix_proc_t *caller, void *object, pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t done, void *arg)
{
    pmix_status_t status = upcall_shift(caller, (struct upcall){enter});
    return status ? status : PMIX_OPERATION_SUCCEEDED;
}

static int leave(struct upcall *call)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (!status && *jobs_entered(proc)) {
        *jobs_entered(proc) = false;
        orte_pmi_leave(proc);
    }
    return answer(call, status);
}

static pmix_status_t on_finalized(const pmix_proc_t *caller, void *object, pmix_op_cbfunc_t done,
                                  void *arg)
{
    return upcall_shift(caller, (struct upcall){leave, .on_done = done, .arg = arg});
}

static int abort_jobs(struct upcall *call)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    /* What Open MPI says when it has nothing to say. */
    const char *reason = call->text && strcmp(call->text, "N/A") != 0 ? call->text : NULL;
    if (!status && !call->proc_count)
        orte_proc_abort(proc, proc->name.job, call->code, reason);
    for (size_t i = 0; i < call->proc_count && !status; i++) {
        struct opal_name target;
        if (!(status = jobs_resolve(&call->procs[i], &target)))
            orte_proc_abort(proc, target.job, call->code, reason);
    }
    return answer(call, status);
}

static pmix_status_t on_abort(const pmix_proc_t *caller, void *object, int code, const char text[],
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t done, void *arg)
{
    return upcall_shift(caller, (struct upcall){abort_jobs, .procs = procs, .proc_count = count,
                                                .text = (char *)text, .code = code, .on_done = done,
                                                .arg = arg});
}

static void add_psets(struct infos *infos, const char *key, const struct orte_job_spec *spec)
{
    char **names = NULL, *text = NULL;
    for (uint32_t i = 0; i < spec->app_count; i++) {
        const char *name = spec->apps[i].pset;
        for (char **known = names; name && known && *known; known++)
            name = strcmp(*known, name) ? name : NULL;
        if (name && opal_strv_add(&names, name))
            infos->status = PMIX_ERR_NOMEM;
    }
    if (!strcmp(key, PMIX_QUERY_NUM_PSETS))
        infos_add(infos, key, &(size_t){opal_strv_count(names)}, PMIX_SIZE);
    else if (!strcmp(key, PMIX_QUERY_PSET_NAMES) && (text = opal_strv_join(names, ",")))
        infos_add(infos, key, text, PMIX_STRING);
    free(text);
    opal_strv_free(names);
}

static int query(struct upcall *call)
{
    const pmix_query_t *queries = call->items;
    struct orte_proc *proc;
    struct infos infos = {0};
    int status = upcall_proc(call, &proc);
    for (size_t i = 0; i < call->item_count && !status; i++)
        for (char **key = queries[i].keys; key && *key; key++)
            add_psets(&infos, *key, proc->job->spec);
    if (!status && !(status = infos_finish(&infos, &call->results)) && !call->results.size)
        status = opal_fail(OPAL_ERR_UNSUPPORTED, "only process sets can be queried");
    return answer(call, status);
}

static pmix_status_t on_query(pmix_proc_t *caller, pmix_query_t *queries, size_t count,
                              pmix_info_cbfunc_t done, void *arg)
{
    return upcall_shift(caller, (struct upcall){query, .items = queries, .item_count = count,
                                                .on_info = done, .arg = arg});
}

/* OpenPMIx removes a client's files after it by itself, but only if this upcall exists. */
static pmix_status_t on_job_control(const pmix_proc_t *caller, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[], size_t count,
                                    pmix_info_cbfunc_t done, void *arg)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

static int print(struct upcall *call)
{
    const pmix_value_t *error = upcall_directive(call, PMIX_LOG_STDERR);
    const pmix_value_t *text = error ? error : upcall_directive(call, PMIX_LOG_STDOUT);
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (!status && (!text || text->type != PMIX_STRING || !text->data.string))
        status = opal_fail(OPAL_ERR_UNSUPPORTED, "only stdout and stderr can be logged to");
    if (!status)
        orte_iof_output(proc->name, error ? ORTE_IOF_STDERR : ORTE_IOF_STDOUT, text->data.string);
    return answer(call, status);
}

static void on_log(const pmix_proc_t *caller, const pmix_info_t data[], size_t count,
                   const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
                   void *arg)
{
    pmix_status_t status =
        upcall_shift(caller, (struct upcall){print, .info = data, .info_count = count,
                                             .on_done = done, .arg = arg});
    if (status && done)
        done(status, arg);
}

void clients_offer(pmix_server_module_t *module)
{
    module->client_connected2 = on_connected;
    module->client_finalized = on_finalized;
    module->abort = on_abort;
    module->query = on_query;
    module->job_control = on_job_control;
    module->log = on_log;
}
