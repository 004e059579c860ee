/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/runtime/rte.h"

#include "opal/util/strv.h"
#include "orte/mca/ess/ess.h"
#include "orte/mca/grpcomm/modex.h"
#include "orte/runtime/session.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static_assert((int)OMPI_RTE_KEY_SIZE == (int)ORTE_KEY_SIZE, "one key");

struct ompi_rte_process ompi_rte;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned users;
static struct orte_session session;
static char *process_directory;

static void describe_process(void)
{
    const struct orte_identity *identity = &orte_process.identity;
    ompi_rte = (struct ompi_rte_process){
        .name = orte_process.name,
        .job_size = identity->job_size,
        .universe_size = identity->universe_size,
        .app_number = identity->app_number,
        .node_count = identity->node_count,
        .local_size = identity->local_size,
        .local_rank = identity->local_rank,
        .node_rank = identity->node_rank,
        .singleton = orte_process.singleton,
        .host = identity->host,
        .parent_port = identity->parent_port,
    };
    memcpy(ompi_rte.transport_key, identity->key, sizeof identity->key);
}

int ompi_rte_init(void)
{
    int status = OPAL_OK;
    pthread_mutex_lock(&lock);
    if (!users && !(status = orte_ess_init()))
        describe_process();
    users += !status;
    pthread_mutex_unlock(&lock);
    return status;
}

void ompi_rte_finalize(void)
{
    pthread_mutex_lock(&lock);
    if (users && !--users) {
        orte_session_close(&session);
        free(process_directory);
        process_directory = NULL;
        orte_ess_finalize();
        ompi_rte.host = ompi_rte.parent_port = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void ompi_rte_mark_in_mpi(bool in_mpi)
{
    orte_ess.mark(in_mpi);
}

int ompi_rte_node_of(struct opal_name name, uint32_t *node)
{
    return orte_ess.node_of(name, node);
}

bool ompi_rte_is_local(struct opal_name name)
{
    uint32_t ours, theirs;
    return !orte_ess.node_of(ompi_rte.name, &ours) && !orte_ess.node_of(name, &theirs) &&
           ours == theirs;
}

int ompi_rte_locality(struct opal_name name, char **locality)
{
    return orte_ess.locality(name, locality);
}

static int make_process_directory(void)
{
    char *path;
    if (asprintf(&path, "%s/%u", session.job, ompi_rte.name.vpid) < 0)
        return opal_fail_memory();
    if (!mkdir(path, 0700) || errno == EEXIST) {
        process_directory = path;
        return OPAL_OK;
    }
    int status = opal_fail_errno("cannot make the session directory %s", path);
    free(path);
    return status;
}

int ompi_rte_directory(enum ompi_rte_directory which, const char **path)
{
    pthread_mutex_lock(&lock);
    int status = session.job ? OPAL_OK : orte_session_open(&session, ompi_rte.name.job);
    if (!status && which == OMPI_RTE_PROCESS_DIR && !process_directory)
        status = make_process_directory();
    const char *paths[] = {[OMPI_RTE_TOP_DIR] = session.top,
                           [OMPI_RTE_JOB_DIR] = session.job,
                           [OMPI_RTE_PROCESS_DIR] = process_directory};
    *path = paths[which];
    pthread_mutex_unlock(&lock);
    return status;
}

int ompi_rte_publish(const char *key, const void *bytes, size_t size)
{
    return orte_grpcomm_set_proc_attr(key, bytes, size);
}

int ompi_rte_commit(void)
{
    return orte_grpcomm_commit();
}

int ompi_rte_lookup(struct opal_name name, const char *key, void **bytes, size_t *size)
{
    return orte_grpcomm_get_proc_attr(name, key, bytes, size);
}

int ompi_rte_export_values(struct opal_name name, void **bytes, size_t *size)
{
    struct opal_dss *values = opal_dss_create();
    int status = orte_grpcomm_export_proc_attrs(name, values);
    if (!status) {
        const void *payload = opal_dss_payload(values, size);
        if ((*bytes = malloc(*size)))
            memcpy(*bytes, payload, *size);
        else
            status = opal_fail_memory();
    }
    opal_dss_destroy(values);
    return status;
}

int ompi_rte_import_values(const void *bytes, size_t size)
{
    struct opal_dss *values = opal_dss_load(bytes, size);
    int status = orte_modex_merge(values);
    opal_dss_destroy(values);
    return status;
}

void ompi_rte_forget(struct opal_name name)
{
    orte_grpcomm_purge_proc_attrs(name);
}

int ompi_rte_fence(void)
{
    int status = orte_grpcomm_fence_start();
    return status ? status : orte_grpcomm_fence_test(-1, &(bool){false});
}

int ompi_rte_fence_start(void)
{
    return orte_grpcomm_fence_start();
}

int ompi_rte_fence_test(double seconds, bool *done)
{
    return orte_grpcomm_fence_test(seconds, done);
}

/* Not fflush(NULL) alone: it would wait for a thread that is blocked in reading stdin. */
void ompi_rte_flush_stdio(void)
{
    fflush(stdout);
    fflush(stderr);
    if (!ftrylockfile(stdin)) {
        fflush(NULL);
        funlockfile(stdin);
    }
}

void ompi_rte_abort(int code, const char *reason)
{
    ompi_rte_flush_stdio();
    char copy[2048]; /* reason may be opal_error_text() */
    snprintf(copy, sizeof copy, "%s", reason ? reason : "");
    bool reported = users && !orte_ess.abort(ompi_rte.name.job, code, reason ? copy : NULL);
    if (!reported && reason)
        opal_warn("%s", copy);
    _exit(orte_abort_status(code));
}

int ompi_rte_abort_peers(const struct opal_name *peers, size_t count, int code)
{
    bool own_job = false;
    int status = OPAL_OK;
    ompi_rte_flush_stdio();
    for (size_t i = 0; i < count && !status; i++) {
        if (opal_jobid_equal(peers[i].job, ompi_rte.name.job))
            own_job = true;
        else if (i == 0 || !opal_jobid_equal(peers[i].job, peers[i - 1].job))
            status = orte_ess.abort(peers[i].job, code, NULL);
    }
    if (own_job)
        ompi_rte_abort(code, NULL);
    return status;
}

int ompi_rte_wait_for_debugger(void)
{
    return orte_ess.wait_for_debugger();
}

static int add_program(struct orte_job_spec *spec, const struct ompi_rte_program *program)
{
    struct orte_app_spec *app = orte_job_spec_add_app(spec, program->argv, program->count);
    if (!app || (program->wdir && !(app->wdir = strdup(program->wdir))) ||
        (program->path && !(app->path = strdup(program->path))))
        return opal_fail_memory();
    int status = opal_strv_add_all(&app->env, program->env);
    if (!status && program->hosts)
        status = orte_hosts_parse(&app->hosts, program->hosts);
    if (!status && program->hostfile)
        status = orte_hosts_read(&app->hostfile, program->hostfile);
    return status;
}

int ompi_rte_spawn(const struct ompi_rte_program *programs, size_t count, const char *parent_port,
                   struct opal_jobid *job, uint32_t *size)
{
    struct orte_job_spec *spec = orte_job_spec_create();
    int status = spec ? OPAL_OK : opal_fail_memory();
    for (size_t i = 0; i < count && !status; i++)
        status = add_program(spec, &programs[i]);
    if (!status)
        status = orte_ess.spawn(spec, parent_port, job, size);
    orte_job_spec_destroy(spec);
    return status;
}

int ompi_rte_publish_name(const char *service, const char *port)
{
    return orte_ess.publish(service, port);
}

int ompi_rte_lookup_name(const char *service, char **port)
{
    return orte_ess.lookup(service, port);
}

int ompi_rte_unpublish_name(const char *service)
{
    return orte_ess.unpublish(service);
}
