/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that was started without a launcher: a job of one rank. */
#include "orte/mca/ess/ess.h"
#include "orte/mca/grpcomm/modex.h"

#include <stdlib.h>
#include <string.h>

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
    *identity = (struct orte_identity){
        .job_size = 1, .universe_size = 1, .node_count = 1, .local_size = 1,
        .host = strdup(orte_host_name())};
    orte_process.name = (struct opal_name){{orte_new_family(), 1}, 0};
    orte_process.singleton = true;
    orte_modex_open(orte_process.name, 1);
    orte_random(identity->key, sizeof identity->key);
    return identity->host ? OPAL_OK : opal_fail_memory();
}

const struct orte_ess_component mca_ess_singleton_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_ESS_VERSION,
             .name = "singleton",
             .priority = 0,
             .help = "Without a launcher"},
    .init = init,
};
