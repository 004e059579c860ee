/* SPDX-License-Identifier: BSD-3-Clause */
/* What every fuzz target has. It defines fuzz(), which gets each input with a zero byte after it,
 * and may change it. Without libFuzzer, the program tries the files that its arguments name.
 */
#pragma once

#include "opal/util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

_Noreturn static inline void broken(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: not so: %s (last error: %s)\n", file, line, what, opal_error_text());
    abort();
}

/* Pass on a status, which as a failure must come with an explanation. */
static inline int explained(int status)
{
    REQUIRE(!status || *opal_error_text());
    return status;
}

static void fuzz(char *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *input = calloc(size + 1, 1);
    REQUIRE(input);
    opal_error_set("%s", "");
    fuzz(size ? memcpy(input, bytes, size) : input, size);
    free(input);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 20];
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        REQUIRE(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        fprintf(stderr, "trying %s\n", argv[i]);
        LLVMFuzzerTestOneInput(bytes, size);
    }
}
#endif
