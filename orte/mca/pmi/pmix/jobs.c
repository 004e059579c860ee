/* SPDX-License-Identifier: BSD-3-Clause */
/* Describing jobs to OpenPMIx. It works through calls in order, so the loop never waits for one. */
#include "opal/topo/topo.h"
#include "opal/util/strv.h"
#include "orte/mca/pmi/pmix/server.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct admission {
    const struct orte_job *job;
    struct orte_session session;
    UT_hash_handle hh;
    bool entered[]; /* by local rank */
};

static struct admission *admissions;

static struct admission *find(const struct orte_job *job)
{
    struct admission *admission;
    HASH_FIND_PTR(admissions, &job, admission);
    return admission;
}

pmix_proc_t jobs_proc(const struct orte_job *job, pmix_rank_t rank)
{
    pmix_proc_t proc = {.rank = rank};
    snprintf(proc.nspace, sizeof proc.nspace, "%s", orte_pmi_label_of(job).text);
    return proc;
}

static void add_number(struct infos *infos, const char *key, uint32_t value)
{
    infos_add(infos, key, &value, PMIX_UINT32);
}

static void add_joined(struct infos *infos, const char *key, char *const *words, const char *glue)
{
    char *text = opal_strv_join(words, glue);
    if (!text)
        infos->status = PMIX_ERR_NOMEM;
    infos_add(infos, key, text, PMIX_STRING);
    free(text);
}

/* Add "0,1,4" to lists. */
static int list_ranks(const struct orte_map *map, uint32_t node, char ***lists)
{
    uint32_t count = orte_map_node_size(map, node);
    uint32_t *ranks = calloc(count, sizeof *ranks);
    char *text = calloc(count, sizeof ",4294967295");
    int status = ranks && text ? OPAL_OK : opal_fail_memory();
    if (!status) {
        orte_map_node_ranks(map, node, ranks);
        char *end = text;
        for (uint32_t i = 0; i < count; i++)
            end += snprintf(end, sizeof ",4294967295", ",%u", ranks[i]);
        status = opal_strv_add(lists, text + 1);
    }
    free(ranks);
    free(text);
    return status;
}

static void describe_layout(struct infos *infos, const struct orte_map *map)
{
    char **hosts = NULL, **lists = NULL;
    for (uint32_t node = 0; node < map->node_limit; node++)
        if (orte_map_node_size(map, node) &&
            (opal_strv_add(&hosts, orte_daemon.stations[node].host) ||
             list_ranks(map, node, &lists)))
            infos->status = PMIX_ERR_NOMEM;
    add_joined(infos, PMIX_NODE_MAP, hosts, ",");
    add_joined(infos, PMIX_PROC_MAP, lists, ";");
    opal_strv_free(hosts);
    opal_strv_free(lists);
}

static void describe_app(struct infos *infos, const struct orte_job *job, uint32_t index)
{
    const struct orte_app_spec *spec = &job->spec->apps[index];
    struct infos app = {0};
    add_number(&app, PMIX_APPNUM, index);
    add_number(&app, PMIX_APP_SIZE, job->map->apps[index].size);
    infos_add(&app, PMIX_APPLDR, &job->map->apps[index].first, PMIX_PROC_RANK);
    add_joined(&app, PMIX_APP_ARGV, spec->argv, " ");
    if (job->local.apps && job->local.apps[index].directory)
        infos_add(&app, PMIX_WDIR, job->local.apps[index].directory, PMIX_STRING);
    infos_nest(infos, PMIX_APP_INFO_ARRAY, &app);
}

static void describe_binding(struct infos *infos, const struct orte_proc *proc)
{
    const struct orte_bindings *bindings = proc->job->local.bindings;
    hwloc_bitmap_t cpus = bindings ? bindings->cpus[proc->local_rank] : NULL;
    char *locality = cpus ? opal_locality_string(bindings->machine->topology, cpus) : NULL;
    char *list = NULL, *cpuset = NULL;
    if (locality)
        infos_add(infos, PMIX_LOCALITY_STRING, locality, PMIX_STRING);
    if (cpus && hwloc_bitmap_list_asprintf(&list, cpus) >= 0 &&
        asprintf(&cpuset, "hwloc:%s", list) >= 0) {
        infos_add(infos, PMIX_CPUSET, cpuset, PMIX_STRING);
        free(cpuset);
    }
    free(locality);
    free(list);
}

/* OpenPMIx numbers the nodes by their place in the node map. */
struct node_tally {
    uint32_t id;
    uint16_t ranks;
};

static void describe_rank(struct infos *infos, const struct orte_job *job, uint32_t rank,
                          struct node_tally *node)
{
    const struct orte_proc *proc = orte_proc_find((struct opal_name){job->id, rank});
    uint32_t app = orte_map_app_of(job->map, rank);
    uint16_t local_rank = node->ranks++, node_rank = proc ? (uint16_t)proc->node_rank : local_rank;
    struct infos own = {0};
    infos_add(&own, PMIX_RANK, &rank, PMIX_PROC_RANK);
    add_number(&own, PMIX_APPNUM, app);
    add_number(&own, PMIX_NODEID, node->id);
    infos_add(&own, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
    infos_add(&own, PMIX_NODE_RANK, &node_rank, PMIX_UINT16);
    if (job->spec->apps[app].pset)
        infos_add(&own, PMIX_PSET_NAME, job->spec->apps[app].pset, PMIX_STRING);
    if (proc)
        describe_binding(&own, proc);
    if (proc && orte_proc_is_to_be_held(proc))
        infos_add(&own, PMIX_DEBUG_STOP_IN_APP, &(bool){true}, PMIX_BOOL);
    infos_nest(infos, PMIX_PROC_DATA, &own);
}

static void describe_ranks(struct infos *infos, const struct orte_job *job)
{
    const struct orte_map *map = job->map;
    struct node_tally *nodes = calloc(map->node_limit, sizeof *nodes);
    if (!nodes) {
        infos->status = PMIX_ERR_NOMEM;
        return;
    }
    for (uint32_t node = 1; node < map->node_limit; node++)
        nodes[node].id = nodes[node - 1].id + (orte_map_node_size(map, node - 1) > 0);
    for (uint32_t rank = 0; rank < map->size; rank++)
        describe_rank(infos, job, rank, &nodes[orte_map_node_of(map, rank)]);
    free(nodes);
}

static void describe_job(struct infos *infos, const struct orte_job *job, const char *directory)
{
    const struct orte_job *parent = orte_job_find(job->parent.job);
    infos_add(infos, PMIX_JOBID, orte_pmi_label_of(job).text, PMIX_STRING);
    add_number(infos, PMIX_JOB_SIZE, job->map->size);
    add_number(infos, PMIX_MAX_PROCS, job->map->size);
    add_number(infos, PMIX_UNIV_SIZE, job->universe_size);
    add_number(infos, PMIX_JOB_NUM_APPS, job->map->app_count);
    infos_add(infos, PMIX_TMPDIR, server_directory(), PMIX_STRING);
    infos_add(infos, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    if (directory)
        infos_add(infos, PMIX_NSDIR, directory, PMIX_STRING);
    if (orte_pmix_is_crowded(job))
        infos_add(infos, PMIX_NODE_OVERSUBSCRIBED, &(bool){true}, PMIX_BOOL);
    if (parent) {
        pmix_proc_t spawner = jobs_proc(parent, job->parent.vpid);
        infos_add(infos, PMIX_SPAWNED, &(bool){true}, PMIX_BOOL);
        infos_add(infos, PMIX_PARENT_ID, &spawner, PMIX_PROC);
    }
    describe_layout(infos, job->map);
    for (uint32_t i = 0; i < job->map->app_count; i++)
        describe_app(infos, job, i);
    describe_ranks(infos, job);
}

/* Runs on OpenPMIx's thread, when it no longer needs the array, which may be NULL. */
static void on_told(pmix_status_t status, void *array)
{
    if (server_check(status, "follow a job"))
        opal_verbose(&orte_pmi_framework, 1, "pmix: %s", opal_error_text());
    if (array)
        PMIx_Data_array_destruct(array);
    free(array);
}

static int register_job(const struct orte_job *job, const char *directory)
{
    pmix_proc_t proc = jobs_proc(job, PMIX_RANK_WILDCARD);
    pmix_data_array_t *array = malloc(sizeof *array);
    if (!array)
        return opal_fail_memory();
    struct infos infos = {0};
    describe_job(&infos, job, directory);
    int status = infos_finish(&infos, array);
    if (status || (status = server_check(
                       PMIx_server_register_nspace(proc.nspace, (int)job->local.count, array->array,
                                                   array->size, on_told, array),
                       "register the job")))
        on_told(PMIX_SUCCESS, array);
    for (uint32_t i = 0; i < job->local.count && !status; i++) {
        proc.rank = job->local.procs[i].name.vpid;
        status = server_check(
            PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, on_told, NULL),
            "register a rank");
    }
    return status;
}

static int admit_one(const struct orte_job *job)
{
    struct admission *admission = calloc(1, sizeof *admission + job->local.count * sizeof(bool));
    if (!admission)
        return opal_fail_memory();
    admission->job = job;
    if (!OPAL_HASH_ADD_OR_FREE(admissions, job, sizeof(void *), admission))
        return opal_fail_memory();
    int status = job->local.count ? orte_session_open(&admission->session, job->id) : OPAL_OK;
    return status ? status : register_job(job, admission->session.job);
}

/* The HNP knows a job before it is launched, but not yet its ranks. */
static bool is_launched(const struct orte_job *job)
{
    return job->local.starter;
}

int jobs_admit(struct orte_job *job)
{
    int status = OPAL_OK;
    if (find(job))
        return OPAL_OK;
    for (const struct orte_job *other = orte_jobs; other && !status; other = other->hh.next)
        if (opal_jobid_equal(other->root, job->root) && is_launched(other) && !find(other))
            status = admit_one(other);
    return status;
}

int jobs_start(struct orte_job *job)
{
    return find(orte_job_find(job->root)) ? jobs_admit(job) : OPAL_OK;
}

void jobs_end(struct orte_job *job)
{
    struct admission *admission = find(job);
    if (!admission)
        return;
    PMIx_server_deregister_nspace(jobs_proc(job, 0).nspace, on_told, NULL);
    orte_session_close(&admission->session);
    HASH_DEL(admissions, admission);
    free(admission);
}

void jobs_release(struct orte_job *job)
{
    pmix_data_array_t *array = find(job) ? malloc(sizeof *array) : NULL;
    if (!array)
        return;
    pmix_proc_t ranks = jobs_proc(job, PMIX_RANK_WILDCARD);
    struct infos infos = {0};
    infos_add(&infos, PMIX_EVENT_CUSTOM_RANGE, &ranks, PMIX_PROC);
    infos_add(&infos, PMIX_EVENT_NON_DEFAULT, &(bool){true}, PMIX_BOOL);
    if (infos_finish(&infos, array) ||
        PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, NULL, PMIX_RANGE_CUSTOM, array->array, array->size,
                          on_told, array))
        on_told(PMIX_ERROR, array);
}

bool *jobs_entered(const struct orte_proc *proc)
{
    return &find(proc->job)->entered[proc->local_rank];
}

int jobs_resolve(const pmix_proc_t *proc, struct opal_name *name)
{
    struct orte_job *job = orte_pmi_find_job(proc->nspace);
    bool all = proc->rank == PMIX_RANK_WILDCARD;
    if (!job || !is_launched(job) || (!all && proc->rank >= job->map->size))
        return opal_fail(OPAL_ERR_NOT_FOUND,
                         "a client names a process that is not of this launcher");
    *name = (struct opal_name){job->id, all ? OPAL_ID_WILDCARD : proc->rank};
    return jobs_admit(job);
}
