/* SPDX-License-Identifier: BSD-3-Clause */
/* The upcalls that involve other daemons: fence, connect, group, and the direct modex. */
#include "opal/event/loop.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/pmi/pmix/server.h"
#include "orte/runtime/daemon.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return opal_name_compare(OPAL_NAME_ALL, *(const struct opal_name *)a,
                             *(const struct opal_name *)b);
}

/* Swap payloads with the other daemons of the upcall's processes. Consumes payload. */
static int meet(struct upcall *call, uint32_t channel, struct opal_dss *payload,
                orte_fence_fn *over)
{
    struct opal_name *members = calloc(call->proc_count + 1, sizeof *members);
    int status = members ? opal_dss_status(payload) : opal_fail_memory();
    for (size_t i = 0; i < call->proc_count && !status; i++)
        status = jobs_resolve(&call->procs[i], &members[i]);
    if (status) {
        opal_dss_destroy(payload);
    } else {
        qsort(members, call->proc_count, sizeof *members, compare_names);
        status =
            orte_grpcomm->fence(channel, members, (uint32_t)call->proc_count, payload, over, call);
    }
    free(members);
    return status;
}

static int outcome_of(const struct opal_dss *all)
{
    return all ? opal_dss_status(all)
               : opal_fail(OPAL_ERR_UNREACHABLE, "one of the jobs has ended");
}

/* Add the next bytes of dss to the upcall's data, which has room for all that dss holds. */
static void append_data(struct upcall *call, struct opal_dss *dss)
{
    const void *bytes = NULL;
    size_t size = 0;
    opal_dss_payload(dss, &size);
    if (!call->data && !(call->data = malloc(size + 1)))
        opal_dss_reject(dss, opal_fail_memory());
    opal_dss_view(dss, &bytes, &size);
    if (call->data && size) {
        memcpy(call->data + call->size, bytes, size);
        call->size += size;
    }
}

static void on_fence_over(struct opal_dss *all, void *call)
{
    while (orte_dss_has_more(all))
        append_data(call, all);
    upcall_finish(call, outcome_of(all));
}

static int fence(struct upcall *call)
{
    struct opal_dss *payload = opal_dss_create();
    opal_dss_bytes(payload, (void **)&call->data, &call->size);
    free(call->data);
    call->data = NULL;
    call->size = 0;
    return meet(call, (uint32_t)call->code, payload, on_fence_over);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t done,
                              void *arg)
{
    return upcall_shift(NULL,
                        (struct upcall){fence, .procs = (pmix_proc_t *)procs, .proc_count = count,
                                        .code = ORTE_TAG_PMIX_FENCE, .on_data = done, .arg = arg,
                                        .data = data, .size = size});
}

/* Every daemon knows every job, so to connect or disconnect is only to meet. */
static pmix_status_t on_connect(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t info_count, pmix_op_cbfunc_t done, void *arg)
{
    return upcall_shift(NULL, (struct upcall){fence, .procs = (pmix_proc_t *)procs,
                                              .proc_count = count, .code = ORTE_TAG_PMIX_CONNECT,
                                              .on_done = done, .arg = arg});
}

/* A daemon's part of a group: a context id that nobody else proposes, and what its members gave. */
static struct opal_dss *pack_group_part(const struct upcall *call)
{
    static uint32_t proposals;
    const pmix_value_t *endpoints = upcall_directive(call, PMIX_GROUP_ENDPT_DATA);
    pmix_byte_object_t bytes = {0};
    if (endpoints && endpoints->type == PMIX_BYTE_OBJECT)
        bytes = endpoints->data.bo;
    struct opal_dss *part = opal_dss_create();
    opal_dss_u64(
        part, &(uint64_t){(uint64_t)++proposals * orte_daemon.tree.size + orte_daemon.name.vpid});
    opal_dss_bytes(part, (void **)&bytes.bytes, &bytes.size);
    for (size_t i = 0; i < call->info_count; i++) {
        if (strcmp(call->info[i].key, PMIX_GROUP_INFO) != 0)
            continue;
        opal_dss_bool(part, &(bool){true});
        server_codec(part, (void *)&call->info[i], PMIX_INFO);
    }
    opal_dss_bool(part, &(bool){false});
    return part;
}

static void unpack_group_infos(struct opal_dss *all, struct infos *infos)
{
    bool more = false;
    for (opal_dss_bool(all, &more); more; opal_dss_bool(all, &more)) {
        pmix_info_t info = {0};
        server_codec(all, &info, PMIX_INFO);
        infos_copy(infos, &info);
        PMIx_Value_destruct(&info.value);
    }
}

static void on_group_built(struct opal_dss *all, void *arg)
{
    struct upcall *call = arg;
    struct infos infos = {0};
    size_t context = 0;
    while (orte_dss_has_more(all)) {
        uint64_t proposal = 0;
        opal_dss_u64(all, &proposal);
        context = OPAL_MAX(context, (size_t)proposal);
        append_data(call, all);
        unpack_group_infos(all, &infos);
    }
    pmix_data_array_t members = {PMIX_PROC, call->proc_count, call->procs};
    infos_add(&infos, PMIX_GROUP_CONTEXT_ID, &context, PMIX_SIZE);
    infos_add(&infos, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
    if (call->size)
        infos_add(&infos, PMIX_GROUP_ENDPT_DATA, &(pmix_byte_object_t){call->data, call->size},
                  PMIX_BYTE_OBJECT);
    int status = infos_finish(&infos, &call->results);
    upcall_finish(call, status ? status : outcome_of(all));
}

static void on_group_dissolved(struct opal_dss *all, void *call)
{
    upcall_finish(call, outcome_of(all));
}

/* Groups with the same members may be built at once, so each has the channel of its name. */
static int group(struct upcall *call)
{
    unsigned hash;
    HASH_VALUE(call->text, strlen(call->text), hash);
    uint32_t channel = hash | 1U << 31;
    return call->code == PMIX_GROUP_CONSTRUCT
               ? meet(call, channel, pack_group_part(call), on_group_built)
               : meet(call, channel, opal_dss_create(), on_group_dissolved);
}

static pmix_status_t on_group(pmix_group_operation_t operation, char name[],
                              const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t info_count, pmix_info_cbfunc_t done, void *arg)
{
    if (!name || !count)
        return PMIX_ERR_NOT_SUPPORTED;
    /* OpenPMIx 5 makes this upcall twice, for one answer, unless the first is answered at once. */
    if (operation == PMIX_GROUP_DESTRUCT &&
        upcall_directive(&(struct upcall){.info = info, .info_count = info_count},
                         PMIX_GROUP_LOCAL_ONLY))
        return PMIX_OPERATION_SUCCEEDED;
    return upcall_shift(NULL,
                        (struct upcall){group, .procs = (pmix_proc_t *)procs, .proc_count = count,
                                        .text = name, .info = info, .info_count = info_count,
                                        .code = (int)operation, .on_info = done, .arg = arg});
}

static void on_fetched(int status, struct opal_dss *reply, void *call)
{
    if (!status)
        append_data(call, reply);
    upcall_finish(call, status ? status : opal_dss_status(reply));
}

/* The caller is the process whose values are wanted. Those of a whole job come with admitting it.
 */
static int fetch(struct upcall *call)
{
    struct opal_name name;
    uint32_t daemon;
    int status = jobs_resolve(&call->caller, &name);
    if (!status && name.vpid == OPAL_ID_WILDCARD) {
        upcall_finish(call, OPAL_OK);
        return OPAL_OK;
    }
    if (status || (status = orte_daemon_of(name, &daemon)))
        return status;
    struct opal_dss *request = opal_dss_create();
    opal_dss_name(request, &name);
    return orte_rml_request_nb(orte_daemon_name(daemon), ORTE_TAG_PMIX_FETCH, request, call->code,
                               on_fetched, call);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t count, pmix_modex_cbfunc_t done, void *arg)
{
    double seconds = upcall_seconds(&(struct upcall){.info = info, .info_count = count});
    return upcall_shift(proc,
                        (struct upcall){fetch, .code = (int)seconds, .on_data = done, .arg = arg});
}

/* The other end of a fetch. */
struct delivery {
    struct orte_rml_sender to;
    pmix_status_t status;
    struct opal_dss *values;
};

static void deliver(void *arg)
{
    struct delivery *delivery = arg;
    orte_rml_reply(&delivery->to,
                   delivery->status ? opal_fail(OPAL_ERR_NOT_FOUND, "it has committed nothing")
                                    : OPAL_OK,
                   delivery->values);
    free(delivery);
}

/* On OpenPMIx's thread, once the rank has committed. */
static void on_values(pmix_status_t status, char *data, size_t size, void *arg)
{
    struct delivery *delivery = arg;
    delivery->status = status;
    delivery->values = opal_dss_create();
    opal_dss_bytes(delivery->values, (void **)&data, &size);
    if (opal_loop_post(deliver, delivery)) {
        opal_dss_destroy(delivery->values);
        free(delivery);
    }
}

int exchange_answer_fetch(const struct orte_rml_sender *from, struct orte_proc *proc)
{
    struct delivery *delivery = calloc(1, sizeof *delivery);
    if (!delivery)
        return opal_fail_memory();
    delivery->to = *from;
    pmix_proc_t owner = jobs_proc(proc->job, proc->name.vpid);
    int status =
        server_check(PMIx_server_dmodex_request(&owner, on_values, delivery), "fetch values");
    if (status)
        free(delivery);
    return status;
}

void exchange_offer(pmix_server_module_t *module)
{
    module->fence_nb = on_fence;
    module->connect = module->disconnect = on_connect;
    module->group = on_group;
    module->direct_modex = on_direct_modex;
}
