/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank as a PMIx client: under Open MPI's mpirun, srun --mpi=pmix, or our own daemon if asked. */
#include "opal/util/strv.h"
#include "orte/mca/ess/base/foreign.h"

#include <errno.h>
#include <pmix.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pmix_proc_t self;
static bool has_finalized;

/* Posted by OpenPMIx's thread. */
static sem_t barrier_over, debugger_done;
static pmix_status_t barrier_status;

static int check(pmix_status_t status, const char *action)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return OPAL_OK;
    return opal_fail(status == PMIX_ERR_NOT_SUPPORTED   ? OPAL_ERR_UNSUPPORTED
                     : status == PMIX_ERR_DUPLICATE_KEY ? OPAL_ERR_EXISTS
                     : status == PMIX_ERR_NOT_FOUND     ? OPAL_ERR_NOT_FOUND
                                                        : OPAL_ERR_SYSTEM,
                     "the launcher's PMIx server cannot %s: %s", action, PMIx_Error_string(status));
}

static pmix_info_t flag(const char *key)
{
    pmix_info_t info = {.value = {PMIX_BOOL, {.flag = true}}};
    snprintf(info.key, sizeof info.key, "%s", key);
    return info;
}

/* It borrows text. */
static pmix_info_t text_info(const char *key, const char *text)
{
    pmix_info_t info = flag(key);
    info.value = (pmix_value_t){PMIX_STRING, {.string = (char *)text}};
    return info;
}

static void release(pmix_value_t *value)
{
    if (value)
        PMIx_Value_destruct(value);
    free(value);
}

/* NULL if there is none. how is PMIX_OPTIONAL to ask nobody, or PMIX_IMMEDIATE to ask the server.
 */
static pmix_value_t *find(pmix_rank_t rank, const char *key, const char *how)
{
    pmix_proc_t proc = self;
    pmix_info_t directive = flag(how);
    pmix_value_t *value = NULL;
    proc.rank = rank;
    return PMIx_Get(&proc, key, &directive, 1, &value) ? NULL : value;
}

static bool find_number(pmix_rank_t rank, const char *key, uint32_t *number)
{
    pmix_value_t *value = find(rank, key, PMIX_OPTIONAL);
    bool found = value && (value->type == PMIX_UINT16 || value->type == PMIX_UINT32 ||
                           value->type == PMIX_INT);
    if (found)
        *number = value->type == PMIX_UINT16 ? value->data.uint16 : value->data.uint32;
    release(value);
    return found;
}

static int put(const char *key, const void *bytes, size_t size)
{
    pmix_value_t value = {PMIX_BYTE_OBJECT, {.bo = {(char *)bytes, size}}};
    int status = check(PMIx_Put(PMIX_GLOBAL, key, &value), "take a value");
    return status ? status : check(PMIx_Commit(), "take a value");
}

static int get(uint32_t rank, const char *key, void **bytes, size_t *size)
{
    pmix_value_t *value = find(rank, key, PMIX_IMMEDIATE);
    if (!value || value->type != PMIX_BYTE_OBJECT) {
        release(value);
        return opal_fail(OPAL_ERR_NOT_FOUND, "the launcher has no %s of rank %u", key, rank);
    }
    *bytes = value->data.bo.bytes;
    *size = value->data.bo.size;
    free(value);
    return OPAL_OK;
}

static void on_barrier_over(pmix_status_t status, void *arg)
{
    barrier_status = status;
    sem_post(&barrier_over);
}

static int barrier_start(void)
{
    static pmix_info_t collect;
    collect = flag(PMIX_COLLECT_DATA);
    pmix_status_t status = PMIx_Fence_nb(NULL, 0, &collect, 1, on_barrier_over, NULL);
    if (status == PMIX_OPERATION_SUCCEEDED)
        on_barrier_over(PMIX_SUCCESS, NULL);
    return check(status, "start a fence");
}

/* Negative seconds are no limit. */
static bool await(sem_t *event, double seconds)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    long long nanoseconds = end.tv_nsec + (long long)(seconds * 1e9);
    end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    while (seconds < 0 ? sem_wait(event) : sem_clockwait(event, CLOCK_MONOTONIC, &end))
        if (errno != EINTR)
            return false;
    return true;
}

static int barrier_test(double seconds, bool *done)
{
    *done = await(&barrier_over, seconds);
    return *done ? check(barrier_status, "complete a fence") : OPAL_OK;
}

static int locate(uint32_t *nodes)
{
    for (uint32_t rank = 0; rank < orte_process.identity.job_size; rank++)
        if (!find_number(rank, PMIX_NODEID, &nodes[rank]))
            return OPAL_ERR_NOT_FOUND;
    return OPAL_OK;
}

static void finalize(void)
{
    orte_foreign_leave();
    PMIx_Finalize(NULL, 0);
    has_finalized = true;
}

/* The server cuts a fence short for each rank whose earlier connection ends in the middle of it. */
static void outlast_old_connections(void)
{
    for (uint32_t i = 0; i < orte_process.identity.job_size; i++)
        if (PMIx_Fence(NULL, 0, NULL, 0) != PMIX_ERR_PARTIAL_SUCCESS)
            break;
}

static int init(void)
{
    static const struct orte_foreign_store store = {put, get, barrier_start, barrier_test, locate};
    const char *space = getenv("PMIX_NAMESPACE"), *rank = getenv("PMIX_RANK");
    if (!space || !rank)
        return opal_fail(OPAL_ERR_NOT_FOUND, "PMIX_NAMESPACE or PMIX_RANK is not set");
    const char *server = getenv("PMIX_SERVER_URI2");
    int status = orte_foreign_claim(true, "pmix %s %s %s", space, rank, server ? server : "");
    if (status)
        return status;
    pmix_status_t result = PMIx_Init(&self, NULL, 0);
    if (result)
        return opal_fail(OPAL_ERR_UNREACHABLE,
                         "rank %s cannot reach the PMIx server that PMIX_NAMESPACE promises: %s",
                         rank, PMIx_Error_string(result));
    struct orte_identity *identity = &orte_process.identity;
    orte_process.name.vpid = self.rank;
    find_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &identity->job_size);
    find_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, &identity->universe_size);
    find_number(self.rank, PMIX_APPNUM, &identity->app_number);
    find_number(self.rank, PMIX_NODE_RANK, &identity->node_rank);
    sem_init(&barrier_over, 0, 0);
    if (has_finalized)
        outlast_old_connections();
    if ((status = orte_foreign_join(&store, getenv(ORTE_FOREIGN_LEGACY))))
        orte_foreign_leave();
    return status ? OPAL_ERR_UNREACHABLE : OPAL_OK;
}

static int locality(struct opal_name proc, char **text)
{
    pmix_value_t *value = opal_jobid_equal(proc.job, orte_process.name.job)
                              ? find(proc.vpid, PMIX_LOCALITY_STRING, PMIX_OPTIONAL)
                              : NULL;
    bool bound = value && value->type == PMIX_STRING && value->data.string;
    *text = bound ? strdup(value->data.string) : NULL;
    release(value);
    return bound && !*text ? opal_fail_memory() : OPAL_OK;
}

static int abort_job(struct opal_jobid job, int code, const char *reason)
{
    int status = orte_foreign_announce_abort(job, code, reason);
    return status ? status : check(PMIx_Abort(orte_abort_status(code), "", NULL, 0), "end the job");
}

/* The launcher names the ranks with a flag for all, with one rank, or with an array. */
static bool is_held(pmix_rank_t subject)
{
    pmix_value_t *value = find(subject, PMIX_DEBUG_STOP_IN_APP, PMIX_OPTIONAL);
    bool held = value;
    if (value && value->type == PMIX_BOOL)
        held = value->data.flag;
    if (value && value->type == PMIX_PROC_RANK)
        held = value->data.rank == self.rank || value->data.rank == PMIX_RANK_WILDCARD;
    if (value && value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_PROC_RANK) {
        held = false;
        for (size_t i = 0; i < value->data.darray->size; i++)
            held |= ((pmix_rank_t *)value->data.darray->array)[i] == self.rank;
    }
    release(value);
    return held;
}

static void on_release(size_t handler, pmix_status_t code, const pmix_proc_t *source,
                       pmix_info_t info[], size_t count, pmix_info_t results[], size_t result_count,
                       pmix_event_notification_cbfunc_fn_t done, void *arg)
{
    if (done)
        done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, arg);
    sem_post(&debugger_done);
}

static int wait_for_debugger(void)
{
    if (!is_held(self.rank) && !is_held(PMIX_RANK_WILDCARD))
        return OPAL_OK;
    sem_init(&debugger_done, 0, 0);
    pmix_status_t handler = PMIx_Register_event_handler(&(pmix_status_t){PMIX_DEBUGGER_RELEASE}, 1,
                                                        NULL, 0, on_release, NULL, NULL);
    if (handler < 0)
        return check(handler, "wait for a debugger");
    static pmix_info_t about[2];
    about[0] = flag(PMIX_EVENT_NON_DEFAULT);
    about[1] = text_info(PMIX_BREAKPOINT, "mpi-init");
    int status = check(PMIx_Notify_event(PMIX_READY_FOR_DEBUG, &self, PMIX_RANGE_RM, about,
                                         OPAL_COUNT_OF(about), NULL, NULL),
                       "tell the debugger");
    if (!status)
        await(&debugger_done, -1);
    return status;
}

/* What a pmix_app_t borrows. */
struct program {
    struct orte_foreign_place place;
    pmix_info_t hosts;
};

static int describe(const struct orte_job_spec *spec, const struct orte_app_spec *from,
                    const char *legacy, struct program *program, pmix_app_t *app)
{
    int status = orte_foreign_place(spec, from, &program->place);
    if (status)
        return status;
    program->hosts = text_info(PMIX_HOST, program->place.hosts);
    *app = (pmix_app_t){.cmd = from->argv[0],
                        .argv = from->argv,
                        .cwd = program->place.directory,
                        .maxprocs = (int)from->count};
    if (*program->place.hosts) {
        app->info = &program->hosts;
        app->ninfo = 1;
    }
    if (from->path)
        return opal_fail(OPAL_ERR_UNSUPPORTED, "a PMIx launcher takes no path to search");
    status = opal_strv_add_all(&app->env, from->env);
    return status ? status : opal_env_set(&app->env, ORTE_FOREIGN_LEGACY, "%s", legacy);
}

static int spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size)
{
    char *legacy = orte_foreign_bequeath(spec, parent_port, job, size);
    struct program *programs = calloc(spec->app_count, sizeof *programs);
    pmix_app_t *apps = calloc(spec->app_count, sizeof *apps);
    int status = legacy && programs && apps ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = 0; i < spec->app_count && !status; i++)
        status = describe(spec, &spec->apps[i], legacy, &programs[i], &apps[i]);
    if (!status)
        status =
            check(PMIx_Spawn(NULL, 0, apps, spec->app_count, (pmix_nspace_t){""}), "start a job");
    for (uint32_t i = 0; programs && apps && i < spec->app_count; i++) {
        opal_strv_free(apps[i].env);
        free(programs[i].place.directory);
        free(programs[i].place.hosts);
    }
    free(apps);
    free(programs);
    free(legacy);
    return status;
}

static int check_name(const char *name)
{
    return strlen(name) <= PMIX_MAX_KEYLEN
               ? OPAL_OK
               : opal_fail(OPAL_ERR_BAD_INPUT, "PMIx takes no name over %d bytes", PMIX_MAX_KEYLEN);
}

static int publish(const char *name, const char *value)
{
    pmix_info_t entry = text_info(name, value);
    int status = check_name(name);
    return status ? status : check(PMIx_Publish(&entry, 1), "publish the name");
}

static int lookup(const char *name, char **value)
{
    pmix_pdata_t entry = {0};
    snprintf(entry.key, sizeof entry.key, "%s", name);
    int status = check_name(name);
    if (status || (status = check(PMIx_Lookup(&entry, 1, NULL, 0), "look up the name")))
        return status;
    if (entry.value.type != PMIX_STRING) {
        PMIx_Value_destruct(&entry.value);
        return opal_fail(OPAL_ERR_NOT_FOUND, "the name \"%s\" is not published", name);
    }
    *value = entry.value.data.string;
    return OPAL_OK;
}

static int unpublish(const char *name)
{
    int status = check_name(name);
    return status ? status
                  : check(PMIx_Unpublish((char *[]){(char *)name, NULL}, NULL, 0),
                          "unpublish the name");
}

const struct orte_ess_component mca_ess_pmix_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_ESS_VERSION,
             .name = "pmix",
             .priority = 50,
             .help = "Under a PMIx launcher: Open MPI's mpirun, or srun --mpi=pmix",
             .triggers = "PMIX_NAMESPACE"},
    .init = init,
    .finalize = finalize,
    .node_of = orte_foreign_node_of,
    .locality = locality,
    .abort = abort_job,
    .wait_for_debugger = wait_for_debugger,
    .spawn = spawn,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
};
