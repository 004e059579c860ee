/* SPDX-License-Identifier: BSD-3-Clause */
/* The answers to PMI-1's requests. Each has an rc, which some clients insist on. */
#include "opal/util/strv.h"
#include "orte/mca/pmi/pmi1/pmi1.h"

#include <stdlib.h>
#include <string.h>

static int init(struct client *client, const struct orte_pmi1_message *request)
{
    bool understood = orte_pmi1_number(request, "pmi_version", 1) == 1;
    if (understood && !client->entered)
        client->entered = orte_pmi_enter(client->proc);
    int status = client->space->pairs ? OPAL_OK : pmi1_furnish(client->space);
    return status ? status
                  : pmi1_reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d",
                               understood && client->entered ? 0 : -1);
}

static int finalize(struct client *client, const struct orte_pmi1_message *request)
{
    if (client->entered)
        orte_pmi_leave(client->proc);
    client->entered = false;
    return pmi1_reply(client, "cmd=finalize_ack rc=0");
}

static int get_maxes(struct client *client, const struct orte_pmi1_message *request)
{
    return pmi1_reply(client, "cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
}

static int get_appnum(struct client *client, const struct orte_pmi1_message *request)
{
    return pmi1_reply(client, "cmd=appnum rc=0 appnum=%u", client->proc->app);
}

static int get_my_kvsname(struct client *client, const struct orte_pmi1_message *request)
{
    /* Clients make file names of it, which all can list, so it is not the job's secret label. */
    struct opal_jobid id = client->proc->name.job;
    return pmi1_reply(client, "cmd=my_kvsname rc=0 kvsname=kvs_%u_%u_%llx",
                      (unsigned)(id.family >> 33), id.local, (unsigned long long)id.family);
}

static int get_universe_size(struct client *client, const struct orte_pmi1_message *request)
{
    return pmi1_reply(client, "cmd=universe_size rc=0 size=%u", client->proc->job->universe_size);
}

static int put(struct client *client, const struct orte_pmi1_message *request)
{
    const char *key = orte_pmi1_value(request, "key"), *value = orte_pmi1_value(request, "value");
    if (!key || !value)
        return pmi1_reply(client, "cmd=put_result rc=-1 msg=key_or_value_missing");
    int status = pmi1_put(client->space, key, value);
    return status ? status : pmi1_reply(client, "cmd=put_result rc=0");
}

static int get(struct client *client, const struct orte_pmi1_message *request)
{
    const char *key = orte_pmi1_value(request, "key");
    const char *value = key ? pmi1_get(client->space, key) : NULL;
    return value ? pmi1_reply(client, "cmd=get_result rc=0 value=%s", value)
                 : pmi1_reply(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
}

static int barrier_in(struct client *client, const struct orte_pmi1_message *request)
{
    return pmi1_barrier(client);
}

static int abort_job(struct client *client, const struct orte_pmi1_message *request)
{
    /* The client has printed its message itself. */
    orte_proc_abort(client->proc, client->proc->name.job,
                    (int)orte_pmi1_number(request, "exitcode", 1), NULL);
    return OPAL_OK;
}

/* A request that the HNP answers. Its client may be gone by then. */
struct errand {
    struct opal_name client;
    const char *result; /* the command of the answer */
    bool has_port;
};

static void on_errand_done(int status, struct opal_dss *reply, void *arg)
{
    struct errand *errand = arg;
    struct client *client = pmi1_find_client(errand->client);
    struct orte_name_entry entry = {0};
    if (!status && errand->has_port) {
        orte_name_entry_codec(reply, &entry);
        status = opal_dss_status(reply);
    }
    if (client && status)
        pmi1_reply(client, "cmd=%s rc=-1 msg=%s", errand->result,
                   status == OPAL_ERR_EXISTS      ? "already_published"
                   : status == OPAL_ERR_NOT_FOUND ? "not_found"
                                                  : "failed");
    else if (client)
        pmi1_reply(client, "cmd=%s rc=0%s%.*s", errand->result, entry.size ? " port=" : "",
                   (int)entry.size, entry.size ? (char *)entry.value : "");
    orte_name_entry_clear(&entry);
    free(errand);
}

static struct errand *create_errand(const struct client *client, const char *result, bool has_port)
{
    struct errand *errand = malloc(sizeof *errand);
    if (errand)
        *errand = (struct errand){client->proc->name, result, has_port};
    return errand;
}

static int ask_names(struct client *client, const struct orte_pmi1_message *request, uint32_t tag,
                     const char *result)
{
    struct errand *errand = create_errand(client, result, tag == ORTE_TAG_LOOKUP);
    if (!errand)
        return opal_fail_memory();
    const char *port = orte_pmi1_value(request, "port");
    struct orte_name_entry entry = {.owner = client->proc->name.job,
                                    .name = (char *)orte_pmi1_value(request, "service"),
                                    .value = (void *)port,
                                    .size = port ? strlen(port) : 0};
    int status = orte_pmi_ask_names(tag, entry, on_errand_done, errand);
    if (status)
        on_errand_done(status, NULL, errand);
    return OPAL_OK;
}

static int publish_name(struct client *client, const struct orte_pmi1_message *request)
{
    return ask_names(client, request, ORTE_TAG_PUBLISH, "publish_result");
}

static int lookup_name(struct client *client, const struct orte_pmi1_message *request)
{
    return ask_names(client, request, ORTE_TAG_LOOKUP, "lookup_result");
}

static int unpublish_name(struct client *client, const struct orte_pmi1_message *request)
{
    return ask_names(client, request, ORTE_TAG_UNPUBLISH, "unpublish_result");
}

static int add_program(struct client *client, const struct orte_pmi1_message *block)
{
    char **argv = NULL;
    const char *word = orte_pmi1_value(block, "execname");
    int status = OPAL_OK;
    for (size_t count = 0; word && !status; word = orte_pmi1_value(block, "arg%zu", count))
        status = opal_strv_push(&argv, &count, word);
    if (!status)
        status = orte_pmi_add_program(client->proc, argv, orte_pmi1_number(block, "nprocs", 0),
                                      &client->spawning);
    opal_strv_free(argv);
    return status;
}

static int apply_hint(struct client *client, const char *key, const char *value)
{
    return orte_pmi_apply_hint(client->spawning, key, value);
}

static int bequeath(struct client *client, const char *key, const char *value)
{
    return *key && *value ? opal_strv_addf(&client->inheritance, "%s\n%s", key, value) : OPAL_OK;
}

static int for_each_pair(struct client *client, const struct orte_pmi1_message *block,
                         const char *list,
                         int (*visit)(struct client *client, const char *key, const char *value))
{
    for (int i = 0;; i++) {
        const char *key = orte_pmi1_value(block, "%s_key_%d", list, i);
        const char *value = orte_pmi1_value(block, "%s_val_%d", list, i);
        int status = key && value ? visit(client, key, value) : OPAL_OK;
        if (status || !key)
            return status;
    }
}

static void on_spawned(int status, struct opal_dss *reply, void *errand)
{
    if (status)
        orte_pmi_explain(((struct errand *)errand)->client, "spawn");
    on_errand_done(status, reply, errand);
}

void pmi1_drop_spawn(struct client *client)
{
    orte_job_spec_destroy(client->spawning);
    opal_strv_free(client->inheritance);
    client->spawning = NULL;
    client->inheritance = NULL;
    client->spawn_status = OPAL_OK;
}

/* There is a block for each program, and one answer after the last. */
static int spawn(struct client *client, const struct orte_pmi1_message *block)
{
    int status = client->spawn_status;
    if (!status && !(status = add_program(client, block)) &&
        !(status = for_each_pair(client, block, "info", apply_hint)))
        status = for_each_pair(client, block, "preput", bequeath);
    client->spawn_status = status;
    if (orte_pmi1_number(block, "spawnssofar", 1) < orte_pmi1_number(block, "totspawns", 1))
        return OPAL_OK;
    struct errand *errand = create_errand(client, "spawn_result", false);
    char *inheritance = opal_strv_join(client->inheritance, "\n");
    struct orte_spawn request = {client->proc->name, inheritance, client->spawning};
    if (errand && (status || (status = inheritance ? orte_pmi_spawn(request, on_spawned, errand)
                                                   : opal_fail_memory())))
        on_spawned(status, NULL, errand);
    free(inheritance);
    pmi1_drop_spawn(client);
    return errand ? OPAL_OK : opal_fail_memory();
}

static const struct {
    const char *name;
    int (*obey)(struct client *client, const struct orte_pmi1_message *request);
} commands[] = {
    {"get", get},
    {"put", put},
    {"barrier_in", barrier_in},
    {"init", init},
    {"finalize", finalize},
    {"abort", abort_job},
    {"get_maxes", get_maxes},
    {"get_appnum", get_appnum},
    {"get_my_kvsname", get_my_kvsname},
    {"get_universe_size", get_universe_size},
    {"publish_name", publish_name},
    {"lookup_name", lookup_name},
    {"unpublish_name", unpublish_name},
    {"spawn", spawn},
};

int pmi1_obey(struct client *client, const struct orte_pmi1_message *request)
{
    opal_verbose(&orte_pmi_framework, 2, "pmi1: rank %u: %s", client->proc->name.vpid,
                 request->command);
    for (size_t i = 0; i < OPAL_COUNT_OF(commands); i++)
        if (!strcmp(request->command, commands[i].name))
            return commands[i].obey(client, request) ? OPAL_ERR_BAD_MESSAGE : OPAL_OK;
    return opal_fail(OPAL_ERR_BAD_MESSAGE, "there is no command \"%.64s\"", request->command);
}
