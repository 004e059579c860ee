/* SPDX-License-Identifier: BSD-3-Clause */
/* A rankfile. */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    set_file(input, size);
    PLACE("--rankfile", "file", "app");
    PLACE("--rankfile", "file", "--host", "a:4,b:4", "--use-hwthread-cpus", "app");
}
