/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a program is, where it runs, and what is in its environment. */
#include "opal/util/namespaces.h"
#include "opal/util/strv.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/job.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Left by an outer launcher, for a rank of its own. */
static const char *const outer_launcher[] = {
    "STARLING_NAME=*",
    "STARLING_DAEMON=*",
    "OMPI_COMM_WORLD_*",
    "OMPI_PARENT_PORT=*",
    "PMI_*",
    "PMIX_[!M]*",
    "MPI_LOCALRANKID=*",
    "MPI_LOCALNRANKS=*",
    "PRTE_LAUNCHED=*",
    "OMPI_PSET_*",
    NULL,
};

/* True of one machine or login only. A rank on another node gets its own daemon's, or none. */
static const char *const host_specific[] = {
    "HOST=*",
    "HOSTNAME=*",
    "DISPLAY=*",
    "XAUTHORITY=*",
    "KRB5CCNAME=*",
    "SSH_*",
    "TMPDIR=*",
    "XDG_RUNTIME_DIR=*",
    "XDG_SESSION_*",
    "DBUS_SESSION_BUS_ADDRESS=*",
    "SLURMD_NODENAME=*",
    "SLURM_NODEID=*",
    "SLURM_PROCID=*",
    "SLURM_LOCALID=*",
    "SLURM_GTIDS=*",
    "SLURM_TASK_PID=*",
    "SLURM_CPUS_ON_NODE=*",
    "SLURM_TOPOLOGY_ADDR*",
    NULL,
};

/* A scheduler may set these for each node. Where none does, the submitter's apply. */
static const char *const node_first[] = {"*_VISIBLE_DEVICES=*", "GPU_DEVICE_ORDINAL=*", NULL};

static bool matches(const char *const *patterns, const char *entry)
{
    for (; *patterns; patterns++)
        if ((**patterns == *entry || **patterns == '*') && !fnmatch(*patterns, entry, 0))
            return true;
    return false;
}

/* Whether the job's environment was made on another node. */
static bool is_from_afar(const struct orte_job *job)
{
    uint32_t origin = 0;
    return (orte_job_is_spawned(job) && orte_daemon_of(job->parent, &origin)) ||
           origin != orte_daemon.name.vpid;
}

static int inherit(char *const *submitted, bool remote, char ***env)
{
    int status = OPAL_OK;
    size_t count = 0;
    for (char *const *entry = submitted; entry && *entry && !status; entry++)
        if (!matches(outer_launcher, *entry) && !(remote && matches(host_specific, *entry)))
            status = opal_strv_push(env, &count, *entry);
    for (char **entry = environ; remote && *entry && !status; entry++)
        if (matches(host_specific, *entry) || matches(node_first, *entry))
            status = opal_env_merge(env, (char *[]){*entry, NULL});
    return status;
}

static int set_joined(char ***env, const char *name, char *const *words)
{
    char *text = opal_strv_join(words, " ");
    /* These only inform, and the kernel refuses to start a program with a string of 128 KiB. */
    int status = text ? opal_env_set(env, name, "%.32000s", text) : opal_fail_memory();
    free(text);
    return status;
}

static int add_number(char ***list, size_t count, uint32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    return opal_strv_push(list, &count, text);
}

static int describe_apps(const struct orte_map *map, char ***env)
{
    char **firsts = NULL, **sizes = NULL;
    int status = OPAL_OK;
    for (uint32_t i = 0; i < map->app_count && !status; i++)
        if (!(status = add_number(&firsts, i, map->apps[i].first)))
            status = add_number(&sizes, i, map->apps[i].size);
    if (!status && !(status = set_joined(env, "OMPI_FIRST_RANKS", firsts)))
        status = set_joined(env, "OMPI_APP_CTX_NUM_PROCS", sizes);
    opal_strv_free(firsts);
    opal_strv_free(sizes);
    return status;
}

/* OMPI_PSET_0 and on hold "FIRST SIZE NAME" for each program that was given --pset. */
static int describe_psets(const struct orte_job *job, char ***env)
{
    int status = OPAL_OK;
    for (uint32_t i = 0, count = 0; i < job->map->app_count && !status; i++) {
        if (!job->spec->apps[i].pset)
            continue;
        char name[32];
        snprintf(name, sizeof name, "OMPI_PSET_%u", count++);
        status = opal_env_set(env, name, "%u %u %s", job->map->apps[i].first,
                              job->map->apps[i].size, job->spec->apps[i].pset);
    }
    return status;
}

struct number_variable {
    const char *name;
    uint32_t value;
};

static int set_numbers(char ***env, const struct number_variable *rows, size_t count)
{
    int status = OPAL_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = opal_env_set(env, rows[i].name, "%u", rows[i].value);
    return status;
}

static int describe_job(const struct orte_job *job, uint32_t index, struct orte_app *app)
{
    const struct number_variable numbers[] = {
        {"OMPI_COMM_WORLD_SIZE", job->map->size},
        {"OMPI_MCA_num_procs", job->map->size},
        {"OMPI_WORLD_SIZE", job->map->size},
        {"OMPI_COMM_WORLD_LOCAL_SIZE", job->local.count},
        {"OMPI_WORLD_LOCAL_SIZE", job->local.count},
        {"MPI_LOCALNRANKS", job->local.count},
        {"OMPI_UNIVERSE_SIZE", job->universe_size},
        {"OMPI_NUM_APP_CTX", job->map->app_count},
        {"OMPI_MCA_orte_app_num", index},
        {"OMPI_MCA_orte_num_nodes", job->map->nodes_used},
    };
    char **argv = job->spec->apps[index].argv;
    int status;
    if ((status = set_numbers(&app->env, numbers, OPAL_COUNT_OF(numbers))) ||
        (status = describe_apps(job->map, &app->env)) ||
        (status = describe_psets(job, &app->env)) ||
        (status = opal_env_set(&app->env, "OMPI_COMMAND", "%s", basename(argv[0]))) ||
        (status = set_joined(&app->env, "OMPI_ARGV", argv + 1)) ||
        (status = opal_env_set(&app->env, OPAL_ENV_NAMESPACES, "%ju", opal_namespaces())) ||
        (status = opal_env_set(&app->env, "OMPI_MCA_initial_wdir", "%s", app->directory)))
        return status;
    return opal_env_set(&app->env, ORTE_ENV_DAEMON, "%s", orte_daemon.contact);
}

int orte_proc_environment(const struct orte_proc *proc, char ***env)
{
    const struct number_variable numbers[] = {
        {"OMPI_COMM_WORLD_RANK", proc->name.vpid},
        {"OMPI_COMM_WORLD_LOCAL_RANK", proc->local_rank},
        {"OMPI_COMM_WORLD_NODE_RANK", proc->node_rank},
        {"MPI_LOCALRANKID", proc->local_rank},
    };
    int status = set_numbers(env, numbers, OPAL_COUNT_OF(numbers));
    return status ? status
                  : opal_env_set(env, ORTE_ENV_NAME, "%s", opal_name_to_string(proc->name).text);
}

/* path as seen from directory. NULL without memory. */
static char *resolve(const char *directory, const char *path)
{
    char *result;
    if (*path == '/')
        return strdup(path);
    return asprintf(&result, "%s/%s", directory, path) < 0 ? NULL : result;
}

static bool is_directory(const char *path)
{
    struct stat about;
    return path && !stat(path, &about) && S_ISDIR(about.st_mode);
}

static bool is_same_directory(const char *a, const char *b)
{
    struct stat first, second;
    return a && !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Only another node may lack the submitter's directory: on its own, that has been removed. */
static int choose_directory(const char *cwd, const char *wdir, bool remote, struct orte_app *app)
{
    if (!(wdir && *wdir == '/') && (!cwd || (!remote && access(cwd, F_OK) && errno == ENOENT)))
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "the directory that it was started in no longer exists");
    if (wdir)
        app->directory = resolve(cwd, wdir);
    else
        app->directory = strdup(is_directory(cwd)              ? cwd
                                : is_directory(getenv("HOME")) ? getenv("HOME")
                                                               : "/");
    if (!app->directory)
        return opal_fail_memory();
    if (wdir && !is_directory(app->directory))
        return opal_fail(OPAL_ERR_BAD_INPUT, "the working directory %s does not exist",
                         app->directory);
    if (is_same_directory(opal_env_get(app->env, "PWD"), app->directory))
        return OPAL_OK;
    return opal_env_set(&app->env, "PWD", "%s", app->directory);
}

/* As a shell does, prefer a file that can be executed, and else keep one that cannot. */
static int search(const char *program, char *const *places, struct orte_app *app)
{
    for (; places && *places; places++) {
        char *place = resolve(app->directory, *places);
        char *path = place ? resolve(place, program) : NULL;
        free(place);
        if (!path)
            return opal_fail_memory();
        struct stat about;
        bool exists = !stat(path, &about) && S_ISREG(about.st_mode);
        bool runs = exists && !access(path, X_OK);
        if (runs || (exists && !app->path)) {
            free(app->path);
            app->path = path;
        } else {
            free(path);
        }
        if (runs)
            break;
    }
    return app->path ? OPAL_OK
                     : opal_fail(OPAL_ERR_NOT_FOUND, "%s was not found in PATH or in %s", program,
                                 app->directory);
}

static int find_program(const struct orte_app_spec *spec, struct orte_app *app)
{
    const char *program = spec->argv[0];
    if (strchr(program, '/'))
        return (app->path = resolve(app->directory, program)) ? OPAL_OK : opal_fail_memory();
    const char *path = opal_env_get(app->env, "PATH");
    char **places = NULL;
    int status;
    if (!(status = opal_strv_add_split(&places, spec->path ? spec->path : "", ":")) &&
        !(status = opal_strv_add_split(&places, path ? path : "/usr/bin:/bin", ":")) &&
        !(status = opal_strv_add(&places, ".")))
        status = search(program, places, app);
    opal_strv_free(places);
    return status;
}

int orte_app_prepare(struct orte_job *job, uint32_t index)
{
    const struct orte_app_spec *spec = &job->spec->apps[index];
    struct orte_app *app = &job->local.apps[index];
    bool remote = is_from_afar(job);
    int status = inherit(job->spec->env, remote, &app->env);
    if (status || (status = opal_env_merge(&app->env, spec->env)) ||
        (status = choose_directory(job->spec->cwd, spec->wdir, remote, app)) ||
        (status = find_program(spec, app)))
        return status;
    return describe_job(job, index, app);
}
