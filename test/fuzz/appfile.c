/* SPDX-License-Identifier: BSD-3-Clause */
/* An appfile. */
#include "test/fuzz/placing.h"

static void fuzz(char *input, size_t size)
{
    set_file(input, size);
    PLACE("--host", "a:4,b:4", "-x", "A=1", "--app", "file");
}
