/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon's side of the modex. Values stay with the daemon of the rank that committed them.
 * Another daemon fetches them when one of its ranks first asks, once for all its ranks, and keeps a
 * copy.
 */
#include "orte/mca/grpcomm/modex.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct waiter {
    struct orte_fetch wanted;
    struct orte_rml_sender asker;
    bool asking; /* another daemon has its request, so only the answer may free it */
    struct waiter *prev, *next;
};

static struct waiter *waiters;

static void answer(const struct orte_rml_sender *asker, struct opal_name proc, int status)
{
    struct opal_dss *reply = opal_dss_create();
    orte_rml_reply(asker, status ? status : orte_modex_pack(proc, reply), reply);
}

static void dismiss(struct waiter *waiter, int status)
{
    answer(&waiter->asker, waiter->wanted.proc, status);
    DL_DELETE(waiters, waiter);
    free(waiter->wanted.key);
    free(waiter);
}

static bool want_the_same(const struct orte_fetch *a, const struct orte_fetch *b)
{
    return opal_name_equal(a->proc, b->proc) && a->round == b->round &&
           (a->key && b->key ? !strcmp(a->key, b->key) : a->key == b->key);
}

static void on_fetched(int status, struct opal_dss *values, void *arg)
{
    struct waiter *first = arg, *waiter, *next;
    if (!status && orte_job_find(first->wanted.proc.job))
        status = orte_modex_merge(values);
    DL_FOREACH_SAFE(waiters, waiter, next)
        if (waiter != first && want_the_same(&waiter->wanted, &first->wanted))
            dismiss(waiter, status);
    dismiss(first, status);
}

static int ask_owner(struct waiter *waiter, uint32_t daemon)
{
    for (const struct waiter *other = waiters; other != waiter; other = other->next)
        if (want_the_same(&other->wanted, &waiter->wanted))
            return OPAL_OK;
    struct opal_dss *request = opal_dss_create();
    orte_fetch_codec(request, &waiter->wanted);
    waiter->asking = true;
    return orte_rml_request_nb(orte_daemon_name(daemon), ORTE_TAG_FETCH, request, -1, on_fetched,
                               waiter);
}

static int ended_silently(struct opal_name proc)
{
    return opal_fail(OPAL_ERR_NOT_FOUND, "%s has ended without publishing its addresses",
                     opal_name_print(proc).text);
}

/* Returns whether the waiter is to stay. */
static bool must_wait(struct waiter *waiter, int *status)
{
    const struct orte_fetch *wanted = &waiter->wanted;
    uint32_t daemon;
    if ((*status = orte_daemon_of(wanted->proc, &daemon)))
        return false;
    bool here = daemon == orte_daemon.name.vpid;
    if ((here || wanted->key) &&
        orte_modex_has(wanted->proc, wanted->round, here ? NULL : wanted->key))
        return false;
    const struct orte_proc *proc = orte_proc_find(wanted->proc);
    if (!here)
        *status = ask_owner(waiter, daemon);
    else if (!proc || proc->state == ORTE_PROC_EXITED)
        *status = ended_silently(wanted->proc);
    return !*status;
}

static void on_fetch(const struct orte_rml_sender *from, struct opal_dss *request, void *arg)
{
    struct waiter *waiter = calloc(1, sizeof *waiter);
    if (!waiter) {
        orte_rml_reply(from, opal_fail_memory(), NULL);
        return;
    }
    waiter->asker = *from;
    DL_APPEND(waiters, waiter);
    orte_fetch_codec(request, &waiter->wanted);
    int status = opal_dss_status(request);
    if (status || !must_wait(waiter, &status))
        dismiss(waiter, status);
}

static void on_commit(const struct orte_rml_sender *from, struct opal_dss *values, void *arg)
{
    int status = orte_proc_find(from->name)
                     ? orte_modex_merge(values)
                     : opal_fail(OPAL_ERR_DENIED, "only this node's ranks may commit");
    orte_rml_reply(from, status, NULL);
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE(waiters, waiter, next)
        if (!status && opal_name_equal(waiter->wanted.proc, from->name) &&
            orte_modex_has(from->name, waiter->wanted.round, NULL))
            dismiss(waiter, OPAL_OK);
}

bool orte_modex_awaits(struct opal_name asker, uint32_t *rank)
{
    for (const struct waiter *waiter = waiters; waiter; waiter = waiter->next) {
        if (opal_name_equal(waiter->asker.name, asker) &&
            opal_jobid_equal(waiter->wanted.proc.job, asker.job)) {
            *rank = waiter->wanted.proc.vpid;
            return true;
        }
    }
    return false;
}

void orte_modex_give_up_on(struct opal_name procs)
{
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE(waiters, waiter, next)
        if (!waiter->asking &&
            !opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, procs, waiter->wanted.proc))
            dismiss(waiter, ended_silently(waiter->wanted.proc));
}

int orte_serve_modex(void)
{
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_COMMIT, on_commit},
        {ORTE_TAG_FETCH, on_fetch},
        {0},
    };
    return orte_rml_serve(handlers, NULL);
}
