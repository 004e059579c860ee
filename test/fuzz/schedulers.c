/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's list of nodes and, on a second line, its counts. All of it is PBS's node file as well. */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    static char nodes[4096], counts[4096]; /* setenv() would keep every value */
    set_file(input, size);
    putenv("PBS_NODEFILE=file");
    PLACE("-n", "2", "app");
    unsetenv("PBS_NODEFILE");

    snprintf(nodes, sizeof nodes, "SLURM_JOB_NODELIST=%s", strsep(&input, "\n"));
    snprintf(counts, sizeof counts, "SLURM_TASKS_PER_NODE=%s", input ? input : "");
    putenv(nodes);
    putenv(counts);
    putenv("SLURM_JOB_ID=1");
    PLACE("-n", "2", "app");
    unsetenv("SLURM_JOB_ID");
}
