/* SPDX-License-Identifier: BSD-3-Clause */
/* Daemons as a step of a Slurm allocation. */
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/mca/plm/plm.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *more_args;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("plm_slurm_args", &more_args, "", "More arguments for srun"),
    {0},
};

/* srun reads most of Slurm's variables as options, and they were meant for the ranks. */
static int copy_environment(char ***env)
{
    int status = OPAL_OK;
    for (char **entry = environ; *entry && !status; entry++)
        if (fnmatch("@(SLURM|SRUN)_*", *entry, FNM_EXTMATCH) ||
            !fnmatch("SLURM_@(JOB_ID=|JOBID=|CONF|CLUSTER_NAME=|JWT=)*", *entry, FNM_EXTMATCH))
            status = opal_strv_add(env, *entry);
    return status;
}

static int add_nodes(const struct orte_station *nodes, uint32_t count, char ***argv)
{
    char **names = NULL;
    int status = OPAL_OK;
    for (uint32_t i = 0; i < count && !status; i++)
        status = opal_strv_add(&names, nodes[i].host);
    char *list = status ? NULL : opal_strv_join(names, ",");
    status = list ? opal_strv_addf(argv, "--nodelist=%s", list) : opal_fail_memory();
    free(list);
    opal_strv_free(names);
    if (status || (status = opal_strv_addf(argv, "--nodes=%u", count)))
        return status;
    return opal_strv_addf(argv, "--ntasks=%u", count);
}

/* A daemon needs all that the job has on its node, and must not keep other steps from it. From
 * 23.11 on, Slurm has one flag for that and puts it into plm_slurm_args itself.
 */
static int make_command(const struct orte_station *nodes, uint32_t count, char *const *daemon,
                        struct orte_plm_command *command)
{
    char ***argv = &command->argv;
    const char *sharing = strstr(more_args, "--external-launcher") ? "" : "--overlap --whole";
    int status;
    if ((status = opal_strv_add_split(argv,
                                      "srun --ntasks-per-node=1 --mpi=none --cpu-bind=none "
                                      "--kill-on-bad-exit --export=ALL --input=all",
                                      " ")) ||
        (status = opal_strv_add_split(argv, sharing, " ")) ||
        (status = add_nodes(nodes, count, argv)) || (status = opal_split_words(more_args, argv)) ||
        (status = opal_strv_add_all(argv, daemon)))
        return status;
    return copy_environment(&command->env);
}

const struct orte_plm_component mca_plm_slurm_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_PLM_VERSION,
             .name = "slurm",
             .priority = 75,
             .help = "Through srun, inside an allocation",
             .triggers = "SLURM_JOB_ID,SLURM_JOBID",
             .params = params},
    .node_variable = "SLURMD_NODENAME",
    .command = make_command,
};
