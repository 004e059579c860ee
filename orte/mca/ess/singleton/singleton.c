/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that was started without a launcher: a job of one rank. It gets an HNP of its own
 * when it first needs one, to spawn or for the name service.
 */
#include "opal/util/path.h"
#include "orte/mca/ess/base/client.h"
#include "orte/mca/grpcomm/modex.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Where launchers put the number of copies that they start. */
static const char *const size_variables[] = {
    "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",      "SLURM_STEP_NUM_TASKS", "MV2_COMM_WORLD_SIZE",
    "JSM_NAMESPACE_SIZE",   "FLUX_JOB_SIZE", "PALS_LOCAL_SIZE",
};

static int refuse_to_be_one_of_many(void)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(size_variables); i++) {
        const char *size = getenv(size_variables[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return opal_fail(OPAL_ERR_UNSUPPORTED,
                             "a launcher started several copies of this program (%s=%s) but gives "
                             "them no way to reach each other. Use mpirun, or srun with --mpi=pmix "
                             "or --mpi=pmi2. For separate one-rank jobs set OMPI_MCA_ess=singleton",
                             size_variables[i], size);
    }
    return OPAL_OK;
}

static int init(void)
{
    int status = OPAL_OK;
    if (!orte_ess_displaced && !opal_mca_requested(&orte_ess_framework, "singleton") &&
        (status = refuse_to_be_one_of_many()))
        return status;
    struct orte_identity *identity = &orte_process.identity;
    *identity = (struct orte_identity){.job_size = 1,
                                       .universe_size = 1,
                                       .node_count = 1,
                                       .local_size = 1,
                                       .host = strdup(orte_host_name())};
    orte_process.name = (struct opal_name){{orte_new_family(), 1}, 0};
    orte_process.singleton = true;
    orte_modex_open(orte_process.name, 1);
    orte_random(identity->key, sizeof identity->key);
    return identity->host ? OPAL_OK : opal_fail_memory();
}

static int run_orted(int boot, int answer)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/orted", opal_install_dir(OPAL_DIR_BIN));
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error && !(error = posix_spawn_file_actions_adddup2(&actions, boot, STDIN_FILENO)) &&
        !(error = posix_spawn_file_actions_adddup2(&actions, answer, ORTE_SINGLETON_FD)) &&
        !(error = posix_spawn_file_actions_addclosefrom_np(&actions, ORTE_SINGLETON_FD + 1)))
        error = posix_spawn(&pid, path, &actions, NULL, (char *[]){path, ORTE_SINGLETON_FLAG, NULL},
                            environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return opal_fail(OPAL_ERR_SYSTEM, "cannot start %s: %s", path, strerror(error));
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return OPAL_OK;
}

static int start_hnp(struct orte_job_spec *spec, char *answer, size_t room)
{
    struct opal_dss *instructions = opal_dss_create();
    orte_spawn_codec(instructions, &(struct orte_spawn){orte_process.name, NULL, spec});
    int boot, ends[2];
    int status = orte_boot_write(instructions, &boot);
    if (status)
        return status;
    if (pipe2(ends, O_CLOEXEC)) {
        close(boot);
        return opal_fail_errno("cannot make a pipe");
    }
    status = run_orted(boot, ends[1]);
    close(boot);
    close(ends[1]);
    if (!status && TEMP_FAILURE_RETRY(read(ends[0], answer, room - 1)) <= 0)
        status = opal_fail(OPAL_ERR_SYSTEM, "orted ended as soon as it started");
    close(ends[0]);
    return status;
}

static int attach(struct orte_job_spec *spec)
{
    char answer[2048] = "";
    int status = start_hnp(spec, answer, sizeof answer);
    if (status)
        return status;
    struct orte_identity as_adopted = {0};
    status = orte_client_join(answer, &as_adopted);
    orte_identity_clear(&as_adopted);
    if (status == OPAL_ERR_BAD_INPUT) /* it is no contact, but an explanation */
        return opal_fail(OPAL_ERR_SYSTEM, "%s", answer);
    return status ? status : orte_grpcomm_commit();
}

static int spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size);

/* Afterwards orte_ess has the daemon's services instead of those below. spec may be NULL. */
static int need_hnp(struct orte_job_spec *spec)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct orte_job_spec *plain = spec ? NULL : orte_job_spec_create();
    pthread_mutex_lock(&lock);
    int status = spec || (plain && orte_job_spec_add_app(plain, (char *[]){"-", NULL}, 1))
                     ? OPAL_OK
                     : opal_fail_memory();
    if (!status && orte_ess.spawn == spawn)
        status = attach(spec ? spec : plain);
    pthread_mutex_unlock(&lock);
    orte_job_spec_destroy(plain);
    return status;
}

static int spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                 uint32_t *size)
{
    int status = need_hnp(spec);
    return status ? status : orte_ess.spawn(spec, parent_port, job, size);
}

static int publish(const char *name, const char *value)
{
    int status = need_hnp(NULL);
    return status ? status : orte_ess.publish(name, value);
}

static int unpublish(const char *name)
{
    return opal_fail(OPAL_ERR_NOT_FOUND, "the name \"%s\" is not published", name);
}

static int look_up(const char *name, char **value)
{
    return unpublish(name);
}

const struct orte_ess_component mca_ess_singleton_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_ESS_VERSION,
             .name = "singleton",
             .priority = 0,
             .help = "Without a launcher"},
    .init = init,
    .spawn = spawn,
    .publish = publish,
    .lookup = look_up,
    .unpublish = unpublish,
};
