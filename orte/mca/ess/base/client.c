/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/ess/base/client.h"

#include "opal/event/loop.h"
#include "opal/util/log.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/rml/rml.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct orte_map *map;
static bool marked_in_mpi;

static int ask_daemon(uint32_t tag, struct opal_dss *request, struct opal_dss **reply)
{
    return orte_rml_call(orte_process.daemon, tag, request, -1, reply);
}

static int ask_hnp(uint32_t tag, struct opal_dss *request, struct opal_dss **reply)
{
    struct opal_name hnp = {orte_process.daemon.job, 0};
    return orte_rml_call(hnp, tag, request, -1, reply);
}

/* Destroys reply, after its last value has been unpacked. */
static int finish(int status, struct opal_dss *reply)
{
    if (!status)
        status = opal_dss_status(reply);
    opal_dss_destroy(reply);
    return status;
}

/* Waits for the answer, so that the daemon has the mark before it can see this process exit. */
static void mark(bool in_mpi)
{
    if (in_mpi == marked_in_mpi)
        return;
    struct opal_dss *request = opal_dss_create();
    opal_dss_bool(request, &in_mpi);
    int status = ask_daemon(ORTE_TAG_MARK, request, NULL);
    if (status == OPAL_ERR_NO_MEMORY)
        opal_warn("cannot tell the daemon that MPI %s: %s", in_mpi ? "starts" : "ends",
                  opal_error_text());
    if (!status || !in_mpi)
        marked_in_mpi = in_mpi;
}

static void leave(void)
{
    mark(false);
    orte_rml_close();
    orte_map_destroy(map);
    map = NULL;
}

static int locate(struct opal_name proc, uint32_t *node, char **locality)
{
    struct opal_dss *request = opal_dss_create(), *reply;
    opal_dss_name(request, &proc);
    opal_dss_bool(request, &(bool){locality});
    int status = ask_daemon(ORTE_TAG_LOCATE, request, &reply);
    if (status)
        return status;
    opal_dss_u32(reply, node);
    if (locality)
        opal_dss_string(reply, locality);
    return finish(OPAL_OK, reply);
}

static int node_of(struct opal_name proc, uint32_t *node)
{
    if (!opal_jobid_equal(proc.job, orte_process.name.job) || proc.vpid >= map->size)
        return locate(proc, node, NULL);
    *node = orte_map_node_of(map, proc.vpid);
    return OPAL_OK;
}

static int locality_of(struct opal_name proc, char **locality)
{
    return locate(proc, &(uint32_t){0}, locality);
}

static int abort_job(struct opal_jobid job, int code, const char *reason)
{
    struct opal_dss *request = opal_dss_create();
    orte_abort_codec(request, &(struct orte_abort){job, code, (char *)reason});
    return ask_daemon(ORTE_TAG_ABORT, request, NULL);
}

static int wait_for_debugger(void)
{
    /* Where Yama allows only ancestors to attach, allow the user's other processes too. */
    if (orte_process.identity.traceable)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return orte_process.identity.held ? ask_daemon(ORTE_TAG_DEBUGGER, opal_dss_create(), NULL)
                                      : OPAL_OK;
}

static int spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size)
{
    struct opal_dss *request = opal_dss_create(), *reply;
    orte_spawn_codec(request, &(struct orte_spawn){orte_process.name, (char *)parent_port, spec});
    int status = ask_hnp(ORTE_TAG_SPAWN, request, &reply);
    if (status)
        return status;
    opal_dss_jobid(reply, job);
    opal_dss_u32(reply, size);
    return finish(OPAL_OK, reply);
}

static int ask_name_service(uint32_t tag, const char *name, const char *value,
                            struct opal_dss **reply)
{
    struct opal_dss *request = opal_dss_create();
    orte_name_entry_codec(request, &(struct orte_name_entry){.owner = orte_process.name.job,
                                                             .name = (char *)name,
                                                             .value = (void *)value,
                                                             .size = value ? strlen(value) : 0});
    return ask_hnp(tag, request, reply);
}

static int publish(const char *name, const char *value)
{
    return ask_name_service(ORTE_TAG_PUBLISH, name, value, NULL);
}

static int look_up(const char *name, char **value)
{
    struct opal_dss *reply;
    int status = ask_name_service(ORTE_TAG_LOOKUP, name, NULL, &reply);
    if (status)
        return status;
    struct orte_name_entry entry = {0};
    orte_name_entry_codec(reply, &entry);
    status = finish(OPAL_OK, reply);
    if (!status && !(*value = strndup(entry.value ? entry.value : "", entry.size)))
        status = opal_fail_memory();
    orte_name_entry_clear(&entry);
    return status;
}

static int unpublish(const char *name)
{
    return ask_name_service(ORTE_TAG_UNPUBLISH, name, NULL, NULL);
}

static int join(struct orte_identity *identity)
{
    struct opal_dss *reply;
    int status = ask_daemon(ORTE_TAG_JOIN, opal_dss_create(), &reply);
    if (status == OPAL_ERR_UNREACHABLE && !strcmp(opal_error_text(), ORTE_RANK_IS_TAKEN))
        return OPAL_ERR_EXISTS;
    if (status)
        return opal_fail(OPAL_ERR_UNREACHABLE,
                         "rank %u cannot reach the daemon that started it: %s",
                         orte_process.name.vpid, opal_error_text());
    uint32_t round = 0;
    opal_dss_u32(reply, &round);
    orte_identity_codec(reply, identity);
    orte_map_codec(reply, &map);
    orte_modex_open(orte_process.name, round);
    marked_in_mpi = true;
    return finish(OPAL_OK, reply);
}

static void take_services(void)
{
    orte_ess.finalize = leave;
    orte_ess.mark = mark;
    orte_ess.node_of = node_of;
    orte_ess.locality = locality_of;
    orte_ess.abort = abort_job;
    orte_ess.wait_for_debugger = wait_for_debugger;
    orte_ess.spawn = spawn;
    orte_ess.publish = publish;
    orte_ess.lookup = look_up;
    orte_ess.unpublish = unpublish;
}

int orte_client_join(const char *uri, struct orte_identity *identity)
{
    int status = orte_rml_open(orte_process.name);
    if (status)
        return status;
    if ((status = orte_rml_set_contact_info(uri, &orte_process.daemon)) ||
        (status = join(identity)) || (status = orte_grpcomm_select_for_rank()))
        leave();
    else
        take_services();
    return status;
}
