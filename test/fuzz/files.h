/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes every settings file that the product reads one and the same, in memory. */
#pragma once

#include "opal/util/text.h"
#include "test/fuzz/fuzz.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

static int file_fd = -1;

static inline void set_file(const char *bytes, size_t size)
{
    if (file_fd < 0)
        file_fd = memfd_create("input", 0);
    REQUIRE(!ftruncate(file_fd, 0) && pwrite(file_fd, bytes, size, 0) == (ssize_t)size);
}

int opal_read_lines(const char *path, int (*visit)(char *line, void *arg), void *arg)
{
    __typeof__(opal_read_lines) *real = dlsym(RTLD_NEXT, "opal_read_lines");
    char instead[32];
    snprintf(instead, sizeof instead, "/proc/self/fd/%d", file_fd);
    return real(instead, visit, arg);
}
