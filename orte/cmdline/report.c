/* SPDX-License-Identifier: BSD-3-Clause */
/* What --report-pid and --report-uri write. */
#include "orte/cmdline/cmdline.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_line(const char *path, const char *mode, const char *line)
{
    FILE *file = fopen(path, mode);
    bool written = file && fprintf(file, "%s\n", line) > 0;

    return file && fclose(file) == 0 && written ? 0 : -1;
}

int orte_cmdline_report(const char *where, const char *line)
{
    struct stat info;
    char *draft;

    if (!where)
        return OPAL_OK;
    if (!strcmp(where, "-") || !strcmp(where, "+"))
        return dprintf(*where == '-' ? STDOUT_FILENO : STDERR_FILENO, "%s\n", line) < 0
                   ? opal_fail_errno("cannot write to a standard stream")
                   : OPAL_OK;
    /* A pipe, a device or a link must stay what it is. */
    if (lstat(where, &info) == 0 && !S_ISREG(info.st_mode))
        return write_line(where, "we", line) ? opal_fail_errno("cannot write %s", where) : OPAL_OK;
    if (asprintf(&draft, "%s.%d", where, getpid()) < 0)
        return opal_fail_memory();
    int status = write_line(draft, "wxe", line) || rename(draft, where)
                     ? opal_fail_errno("cannot write %s", where)
                     : OPAL_OK;
    if (status && errno != EEXIST)
        unlink(draft);
    free(draft);
    return status;
}
