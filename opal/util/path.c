/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/path.h"

#include "opal/config.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const from_lib[OPAL_DIR_COUNT] = {
    [OPAL_DIR_PREFIX] = OPAL_LIB_TO_PREFIX,
    [OPAL_DIR_BIN] = OPAL_LIB_TO_BIN,
    [OPAL_DIR_LIB] = ".",
    [OPAL_DIR_INCLUDE] = OPAL_LIB_TO_INCLUDE,
    [OPAL_DIR_SYSCONF] = OPAL_LIB_TO_SYSCONF,
    [OPAL_DIR_COMPONENTS] = "starling",
};

static char *dirs[OPAL_DIR_COUNT];

static int parent_length(const char *path, int length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (int)(slash - path) : 0;
}

/* Works on the text alone, since the folder need not exist. */
static void write_beside(const char *file, const char *relative, char path[PATH_MAX])
{
    int length = parent_length(file, (int)strlen(file));
    while (strncmp(relative, "..", 2) == 0) {
        length = parent_length(file, length);
        relative += relative[2] ? 3 : 2;
    }
    if (strcmp(relative, ".") == 0)
        relative = "";

    const char *slash = *relative || length == 0 ? "/" : "";
    snprintf(path, PATH_MAX, "%.*s%s%s", length, file, slash, relative);
}

static void locate(void)
{
    static char texts[OPAL_DIR_COUNT * PATH_MAX]; /* so that this needs no memory */
    Dl_info self;
    char real[PATH_MAX];
    if (!dladdr(dirs, &self))
        return;
    const char *library = realpath(self.dli_fname, real) ? real : self.dli_fname;
    for (int dir = 0; dir < OPAL_DIR_COUNT; dir++) {
        dirs[dir] = dir ? strchr(dirs[dir - 1], '\0') + 1 : texts;
        write_beside(library, from_lib[dir], dirs[dir]);
    }
}

const char *opal_install_dir(enum opal_dir dir)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, locate);
    return dirs[dir] ? dirs[dir] : "/nonexistent";
}
