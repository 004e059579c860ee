/* SPDX-License-Identifier: BSD-3-Clause */
/* A command line, with a shell's quoting. Later lines are the contents of any file that it names.
 */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    char **argv = NULL, *file = input;
    const char *line = strsep(&file, "\n");
    set_file(file ? file : "", file ? size - (size_t)(file - input) : 0);
    if (!explained(opal_split_words(line, &argv)) && argv)
        place_command(!strcmp(*argv, "dvm")      ? ORTE_COMMAND_DVM
                      : !strcmp(*argv, "submit") ? ORTE_COMMAND_SUBMIT
                                                 : ORTE_COMMAND_MPIRUN,
                      argv);
    opal_strv_free(argv);
}
