/* SPDX-License-Identifier: BSD-3-Clause */
/* Four lines: the values of -n, --map-by, --rank-by and --bind-to. An empty one is left out. */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    static char *const options[] = {"-n", "--map-by", "--rank-by", "--bind-to"};
    char *argv[16] = {"mpirun", "--host", "a:*,b:*"};
    size_t count = 3;
    for (size_t i = 0; i < OPAL_COUNT_OF(options) && input; i++) {
        char *value = strsep(&input, "\n");
        if (*value) {
            argv[count++] = options[i];
            argv[count++] = value;
        }
    }
    argv[count] = "app";
    place_command(ORTE_COMMAND_MPIRUN, argv);
}
