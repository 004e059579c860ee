/* SPDX-License-Identifier: BSD-3-Clause */
/* The upcalls that go to the HNP: the name service, and spawning. */
#include "opal/util/strv.h"
#include "orte/mca/pmi/pmix/server.h"

#include <stdlib.h>
#include <string.h>

/* The values are packed for PMIx clients, so their names are kept apart from those of others. */
static int ask_names(struct upcall *call, uint32_t tag, const char *key,
                     struct orte_name_entry entry, orte_rml_reply_fn *replied)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (status)
        return status;
    char name[sizeof "pmix:" + PMIX_MAX_KEYLEN];
    snprintf(name, sizeof name, "pmix:%s", key);
    entry.owner = proc->name.job;
    entry.name = name;
    return orte_pmi_ask_names(tag, entry, replied, call);
}

/* The name service takes one name at a time, so the upcall is served again for the next. */
static void go_on(int status, struct opal_dss *reply, void *arg)
{
    struct upcall *call = arg;
    call->position++;
    if (status || call->position >= call->item_count || (status = call->serve(call)))
        upcall_finish(call, status);
}

static int publish(struct upcall *call)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (status)
        return status;
    while (call->position < call->info_count &&
           !strncmp(call->info[call->position].key, "pmix.", 5))
        call->position++; /* a directive */
    if (call->position == call->info_count) {
        upcall_finish(call, OPAL_OK);
        return OPAL_OK;
    }
    const pmix_info_t *info = &call->info[call->position];
    const pmix_value_t *persistence = upcall_directive(call, PMIX_PERSISTENCE);
    struct orte_name_entry entry = {.once = persistence &&
                                            persistence->data.persist == PMIX_PERSIST_FIRST_READ};
    struct opal_dss *value = opal_dss_create();
    server_codec(value, &call->caller, PMIX_PROC);
    server_codec(value, (void *)&info->value, PMIX_VALUE);
    if (!(status = opal_dss_status(value))) {
        entry.value = (void *)opal_dss_payload(value, &entry.size);
        status = ask_names(call, ORTE_TAG_PUBLISH, info->key, entry, go_on);
    }
    opal_dss_destroy(value);
    return status;
}

static pmix_status_t on_publish(const pmix_proc_t *caller, const pmix_info_t info[], size_t count,
                                pmix_op_cbfunc_t done, void *arg)
{
    return upcall_shift(caller, (struct upcall){publish, .info = info, .info_count = count,
                                                .item_count = count, .on_done = done, .arg = arg});
}

static const char *current_key(const struct upcall *call)
{
    return ((char *const *)call->items)[call->position];
}

static int take_entry(struct upcall *call, struct opal_dss *reply)
{
    struct orte_name_entry entry = {0};
    orte_name_entry_codec(reply, &entry);
    struct opal_dss *value = opal_dss_load(entry.value, entry.size);
    pmix_pdata_t *found = &call->found[call->found_count++];
    snprintf(found->key, sizeof found->key, "%s", current_key(call));
    server_codec(value, &found->proc, PMIX_PROC);
    server_codec(value, &found->value, PMIX_VALUE);
    int status = opal_dss_status(value);
    opal_dss_destroy(value);
    orte_name_entry_clear(&entry);
    return status;
}

/* A lookup succeeds if any of its keys is found. */
static void on_looked_up(int status, struct opal_dss *reply, void *arg)
{
    struct upcall *call = arg;
    if (!status)
        status = take_entry(call, reply);
    bool hope = call->found_count || call->position + 1 < call->item_count;
    go_on(status == OPAL_ERR_NOT_FOUND && hope ? OPAL_OK : status, NULL, call);
}

static int look_up(struct upcall *call)
{
    struct orte_proc *proc;
    int status = upcall_proc(call, &proc);
    if (status)
        return status;
    if (!call->found && !(call->found = calloc(call->item_count, sizeof *call->found)))
        return opal_fail_memory();
    struct orte_name_entry entry = {.wait = upcall_directive(call, PMIX_WAIT) ? upcall_seconds(call)
                                                                              : 0};
    return ask_names(call, ORTE_TAG_LOOKUP, current_key(call), entry, on_looked_up);
}

static pmix_status_t on_lookup(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
                               size_t count, pmix_lookup_cbfunc_t done, void *arg)
{
    if (!opal_strv_count(keys))
        return PMIX_ERR_BAD_PARAM;
    return upcall_shift(caller, (struct upcall){look_up, .info = info, .info_count = count,
                                                .items = keys, .item_count = opal_strv_count(keys),
                                                .on_found = done, .arg = arg});
}

static int unpublish(struct upcall *call)
{
    return ask_names(call, ORTE_TAG_UNPUBLISH, current_key(call), (struct orte_name_entry){0},
                     go_on);
}

static pmix_status_t on_unpublish(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t done, void *arg)
{
    if (!opal_strv_count(keys))
        return PMIX_ERR_NOT_SUPPORTED;
    return upcall_shift(caller, (struct upcall){unpublish, .items = keys,
                                                .item_count = opal_strv_count(keys),
                                                .on_done = done, .arg = arg});
}

static int apply_hints(struct orte_job_spec *spec, const pmix_info_t *info, size_t count)
{
    static const char *const hints[][2] = {
        {PMIX_WDIR, "wdir"}, {PMIX_HOST, "host"}, {PMIX_HOSTFILE, "hostfile"}};
    int status = OPAL_OK;
    for (; count--; info++)
        for (size_t i = 0; i < OPAL_COUNT_OF(hints) && !status; i++)
            if (!strcmp(info->key, hints[i][0]) && info->value.type == PMIX_STRING &&
                info->value.data.string)
                status = orte_pmi_apply_hint(spec, hints[i][1], info->value.data.string);
    return status;
}

static int add_program(const struct upcall *call, const struct orte_proc *parent,
                       const pmix_app_t *program, struct orte_job_spec **spec)
{
    char **argv = NULL;
    char *const *words = program->argv;
    int status = program->cmd ? opal_strv_add(&argv, program->cmd) : OPAL_OK;
    if (!status && words && *words)
        status = opal_strv_add_all(&argv, program->cmd ? words + 1 : words);
    if (!status)
        status = orte_pmi_add_program(parent, argv, program->maxprocs, spec);
    opal_strv_free(argv);
    if (status ||
        (status = opal_strv_add_all(&(*spec)->apps[(*spec)->app_count - 1].env, program->env)) ||
        (program->cwd && (status = orte_pmi_apply_hint(*spec, "wdir", program->cwd))) ||
        (status = apply_hints(*spec, call->info, call->info_count)))
        return status;
    return apply_hints(*spec, program->info, program->ninfo);
}

static void on_spawned(int status, struct opal_dss *reply, void *arg)
{
    struct upcall *call = arg;
    struct opal_jobid id = {0};
    struct orte_proc *parent;
    if (!status)
        opal_dss_jobid(reply, &id);
    const struct orte_job *job = status ? NULL : orte_job_find(id);
    if (job)
        memcpy(call->spawned, jobs_proc(job, 0).nspace, sizeof call->spawned);
    else if (status && !upcall_proc(call, &parent))
        orte_pmi_explain(parent->name, "spawn");
    upcall_finish(call, status);
}

static int spawn(struct upcall *call)
{
    const pmix_app_t *programs = call->items;
    struct orte_job_spec *spec = NULL;
    struct orte_proc *parent;
    int status = upcall_proc(call, &parent);
    for (size_t i = 0; i < call->item_count && !status; i++)
        status = add_program(call, parent, &programs[i], &spec);
    if (status ||
        (status = orte_pmi_spawn((struct orte_spawn){parent->name, NULL, spec}, on_spawned, call)))
        on_spawned(status, NULL, call);
    orte_job_spec_destroy(spec);
    return OPAL_OK;
}

static pmix_status_t on_spawn(const pmix_proc_t *caller, const pmix_info_t info[],
                              size_t info_count, const pmix_app_t programs[], size_t count,
                              pmix_spawn_cbfunc_t done, void *arg)
{
    if (!count)
        return PMIX_ERR_BAD_PARAM;
    return upcall_shift(caller, (struct upcall){spawn, .info = info, .info_count = info_count,
                                                .items = programs, .item_count = count,
                                                .on_spawned = done, .arg = arg});
}

void dynamic_offer(pmix_server_module_t *module)
{
    module->publish = on_publish;
    module->lookup = on_lookup;
    module->unpublish = on_unpublish;
    module->spawn = on_spawn;
}
