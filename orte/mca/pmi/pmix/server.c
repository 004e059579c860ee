/* SPDX-License-Identifier: BSD-3-Clause */
/* Running OpenPMIx's server, and carrying its upcalls to the loop and their answers back. */
#include "orte/mca/pmi/pmix/server.h"

#include "opal/event/loop.h"
#include "opal/topo/topo.h"
#include "opal/util/strv.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/session.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool running;
static struct orte_session session;

int server_check(pmix_status_t status, const char *action)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return OPAL_OK;
    return opal_fail(OPAL_ERR_SYSTEM, "OpenPMIx cannot %s: %s", action, PMIx_Error_string(status));
}

static pmix_status_t status_for_client(int status)
{
    static const pmix_status_t statuses[] = {
        [-OPAL_ERR_NO_MEMORY] = PMIX_ERR_NOMEM,
        [-OPAL_ERR_NO_RESOURCE] = PMIX_ERR_OUT_OF_RESOURCE,
        [-OPAL_ERR_BAD_INPUT] = PMIX_ERR_BAD_PARAM,
        [-OPAL_ERR_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
        [-OPAL_ERR_EXISTS] = PMIX_ERR_DUPLICATE_KEY,
        [-OPAL_ERR_UNREACHABLE] = PMIX_ERR_UNREACH,
        [-OPAL_ERR_TIMEOUT] = PMIX_ERR_TIMEOUT,
        [-OPAL_ERR_UNSUPPORTED] = PMIX_ERR_NOT_SUPPORTED,
    };
    size_t index = (size_t)-status;
    return !status                                              ? PMIX_SUCCESS
           : index < OPAL_COUNT_OF(statuses) && statuses[index] ? statuses[index]
                                                                : PMIX_ERROR;
}

void server_codec(struct opal_dss *dss, void *value, pmix_data_type_t type)
{
    pmix_data_buffer_t buffer;
    PMIX_DATA_BUFFER_CONSTRUCT(&buffer);
    pmix_status_t status;
    if (opal_dss_unpacking(dss)) {
        pmix_byte_object_t packed = {0};
        opal_dss_bytes(dss, (void **)&packed.bytes, &packed.size);
        if (!(status = PMIx_Data_load(&buffer, &packed)))
            status = PMIx_Data_unpack(NULL, &buffer, value, &(int32_t){1}, type);
    } else if (!(status = PMIx_Data_pack(NULL, &buffer, value, 1, type))) {
        opal_dss_bytes(dss, (void **)&buffer.base_ptr, &buffer.bytes_used);
    }
    if (status)
        opal_dss_reject(dss, server_check(status, "convert a value"));
    PMIX_DATA_BUFFER_DESTRUCT(&buffer);
}

const char *server_directory(void)
{
    return session.job;
}

static bool infos_ready(struct infos *infos)
{
    if (!infos->list && !(infos->list = PMIx_Info_list_start()))
        infos->status = PMIX_ERR_NOMEM;
    return !infos->status;
}

void infos_add(struct infos *infos, const char *key, const void *value, pmix_data_type_t type)
{
    if (infos_ready(infos))
        infos->status = PMIx_Info_list_add(infos->list, key, value, type);
}

void infos_copy(struct infos *infos, const pmix_info_t *info)
{
    if (infos_ready(infos))
        infos->status = PMIx_Info_list_xfer(infos->list, info);
}

int infos_finish(struct infos *infos, pmix_data_array_t *array)
{
    pmix_status_t status = infos->status;
    *array = (pmix_data_array_t){.type = PMIX_INFO};
    if (infos->list) {
        if (!status)
            status = PMIx_Info_list_convert(infos->list, array);
        PMIx_Info_list_release(infos->list);
    }
    *infos = (struct infos){0};
    return server_check(status, "make a list");
}

void infos_nest(struct infos *infos, const char *key, struct infos *inner)
{
    pmix_data_array_t array;
    if (infos_finish(inner, &array))
        infos->status = PMIX_ERR_NOMEM;
    infos_add(infos, key, &array, PMIX_DATA_ARRAY);
    PMIx_Data_array_destruct(&array);
}

static void destroy_upcall(void *arg)
{
    struct upcall *call = arg;
    for (size_t i = 0; i < call->found_count; i++)
        PMIx_Value_destruct(&call->found[i].value);
    if (call->results.array)
        PMIx_Data_array_destruct(&call->results);
    free(call->found);
    free(call->procs);
    free(call->text);
    free(call->data);
    free(call);
}

/* OpenPMIx borrows data and results until it calls destroy_upcall(). */
void upcall_finish(struct upcall *call, int status)
{
    pmix_status_t result = status_for_client(status);
    if (status)
        opal_verbose(&orte_pmi_framework, 1, "pmix: %s", opal_error_text());
    if (running && call->on_data) {
        call->on_data(result, call->data, status ? 0 : call->size, call->arg, destroy_upcall, call);
        return;
    }
    if (running && call->on_info) {
        call->on_info(result, call->results.array, call->results.size, call->arg, destroy_upcall,
                      call);
        return;
    }
    if (running && call->on_found)
        call->on_found(result, call->found, call->found_count, call->arg);
    else if (running && call->on_spawned)
        call->on_spawned(result, call->spawned, call->arg);
    else if (running && call->on_done)
        call->on_done(result, call->arg);
    destroy_upcall(call);
}

static void serve_upcall(void *arg)
{
    struct upcall *call = arg;
    int status = running ? call->serve(call) : OPAL_ERR_UNREACHABLE;
    if (status)
        upcall_finish(call, status);
}

pmix_status_t upcall_shift(const pmix_proc_t *caller, struct upcall call)
{
    struct upcall *copy = malloc(sizeof *copy);
    if (!copy) {
        free(call.data);
        return PMIX_ERR_NOMEM;
    }
    *copy = call;
    if (caller)
        copy->caller = *caller;
    copy->text = call.text ? strdup(call.text) : NULL;
    copy->procs = call.proc_count ? calloc(call.proc_count, sizeof *call.procs) : NULL;
    if (copy->procs)
        memcpy(copy->procs, call.procs, call.proc_count * sizeof *call.procs);
    if ((copy->text || !call.text) && (copy->procs || !call.proc_count) &&
        !opal_loop_post(serve_upcall, copy))
        return PMIX_SUCCESS;
    destroy_upcall(copy);
    return PMIX_ERR_NOMEM;
}

int upcall_proc(const struct upcall *call, struct orte_proc **proc)
{
    struct opal_name name;
    int status = jobs_resolve(&call->caller, &name);
    if (!status && !(*proc = orte_proc_find(name)))
        return opal_fail(OPAL_ERR_NOT_FOUND, "rank %u is not on this node", name.vpid);
    return status;
}

const pmix_value_t *upcall_directive(const struct upcall *call, const char *key)
{
    for (size_t i = 0; i < call->info_count; i++)
        if (!strcmp(call->info[i].key, key))
            return &call->info[i].value;
    return NULL;
}

double upcall_seconds(const struct upcall *call)
{
    const pmix_value_t *limit = upcall_directive(call, PMIX_TIMEOUT);
    bool whole = limit && (limit->type == PMIX_INT || limit->type == PMIX_INT32 ||
                           limit->type == PMIX_UINT || limit->type == PMIX_UINT32);
    return whole && limit->data.integer > 0 ? limit->data.integer : -1;
}

/* OpenPMIx takes its settings from the environment, where an outer launcher has left some too. */
static int prepare_environment(void)
{
    static const char *const settings[][2] = {
        {"PMIX_MCA_gds", "hash"}, /* the only store that all versions share */
        {"PMIX_MCA_psec", "native"},
    };
    char **outer = NULL;
    int status = OPAL_OK;
    for (char **entry = environ; *entry && !status; entry++)
        if (!fnmatch("PMIX_[!M]*=*", *entry, 0) && fnmatch("PMIX_*PREFIX=*", *entry, 0))
            status = opal_strv_addf(&outer, "%.*s", (int)strcspn(*entry, "="), *entry);
    for (char **name = outer; name && *name; name++)
        unsetenv(*name);
    opal_strv_free(outer);
    for (size_t i = 0; i < OPAL_COUNT_OF(settings) && !status; i++)
        if (setenv(settings[i][0], settings[i][1], true))
            status = opal_fail_memory();
    return status;
}

static int start_library(hwloc_topology_t topology)
{
    static pmix_server_module_t module;
    clients_offer(&module);
    exchange_offer(&module);
    dynamic_offer(&module);
    struct infos infos = {0};
    infos_add(&infos, PMIX_SERVER_NSPACE, ORTE_PMIX_SERVER_NAME, PMIX_STRING);
    infos_add(&infos, PMIX_SERVER_RANK, &orte_daemon.name.vpid, PMIX_PROC_RANK);
    infos_add(&infos, PMIX_HOSTNAME, orte_daemon_host(), PMIX_STRING);
    infos_add(&infos, PMIX_SERVER_TMPDIR, session.job, PMIX_STRING);
    infos_add(&infos, PMIX_SYSTEM_TMPDIR, session.job, PMIX_STRING);
    infos_add(&infos, PMIX_TOPOLOGY2, &(pmix_topology_t){"hwloc", topology}, PMIX_TOPO);
    /* Kept, since some versions go on using the topology in it. */
    static pmix_data_array_t settings;
    int status = infos_finish(&infos, &settings);
    return status ? status
                  : server_check(PMIx_server_init(&module, settings.array, settings.size), "start");
}

static int find_address(struct sockaddr_in *address)
{
    char **env = NULL, host[INET_ADDRSTRLEN], port[6];
    int status = server_check(PMIx_server_setup_fork(&(pmix_proc_t){ORTE_PMIX_SERVER_NAME}, &env),
                              "tell its address");
    const char *uri = opal_env_get(env, "PMIX_SERVER_URI4");
    *address = (struct sockaddr_in){.sin_family = AF_INET};
    if (!status && uri && sscanf(uri, "%*[^;];tcp4://%15[0-9.]:%5[0-9]", host, port) == 2 &&
        inet_pton(AF_INET, host, &address->sin_addr) == 1)
        address->sin_port = htons((uint16_t)strtoul(port, NULL, 10));
    else if (!status)
        status = opal_fail(OPAL_ERR_UNSUPPORTED, "OpenPMIx listens at \"%s\"", uri ? uri : "");
    opal_strv_free(env);
    return status;
}

static void stop(void)
{
    if (running)
        PMIx_server_finalize();
    running = false;
    orte_session_close(&session);
}

/* Its threads inherit the daemon's blocked signals. */
static int start(struct sockaddr_in *address)
{
    hwloc_topology_t topology;
    int status;
    if (!(status = opal_topo_get(&topology)) && !(status = prepare_environment()) &&
        !(status = orte_session_open(&session, orte_daemon.name.job)) &&
        !(status = start_library(topology))) {
        running = true;
        status = find_address(address);
    }
    if (status)
        stop();
    return status;
}

const struct orte_pmix_host orte_pmix_host = {
    .start = start,
    .stop = stop,
    .admit = jobs_admit,
    .job_start = jobs_start,
    .job_end = jobs_end,
    .job_release = jobs_release,
    .fetch = exchange_answer_fetch,
};
