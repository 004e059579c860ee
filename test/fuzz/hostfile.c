/* SPDX-License-Identifier: BSD-3-Clause */
/* A hostfile, which is also tried as the value of --host. */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    set_file(input, size);
    PLACE("--hostfile", "file", "app");
    PLACE("--hostfile", "file", "--map-by", "seq", "app");
    PLACE("--host", input, "-n", "3", "app");
}
