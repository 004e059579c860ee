/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/hang/excuse.h"

#include "ompi/communicator/communicator.h"
#include "ompi/dpm/strangers.h"

#include <glob.h>
#include <stdio.h>

static LIST_HEAD(, ompi_excuse) excuses;

void ompi_excuse_add(struct ompi_excuse *excuse)
{
    LIST_INSERT_HEAD(&excuses, excuse, link);
}

void ompi_excuse_remove(struct ompi_excuse *excuse)
{
    LIST_REMOVE(excuse, link);
}

static bool is_sending(void)
{
    const struct ompi_excuse *excuse;
    LIST_FOREACH(excuse, &excuses, link)
        if (excuse->holds())
            return true;
    return false;
}

static bool is_connected(void)
{
    for (const struct ompi_comm *comm = NULL; (comm = ompi_comm_next(comm));)
        if (ompi_comm_has_strangers(comm))
            return true;
    return false;
}

/* Whether a line of the file begins with text. */
static bool has_line(const char *path, const char *text)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    for (char line[128]; !found && fgets(line, sizeof line, file);)
        found = !strncmp(line, text, strlen(text));
    fclose(file);
    return found;
}

static bool may_be_traced(void)
{
    return !has_line("/proc/self/status", "TracerPid:\t0");
}

/* Those that the library has not named as its own, or 0 if the kernel does not say. */
static size_t count_threads(void)
{
    glob_t names;
    size_t count = 0;
    if (!glob("/proc/self/task/*/comm", GLOB_NOSORT | GLOB_ERR, NULL, &names))
        for (size_t i = 0; i < names.gl_pathc; i++)
            count += !has_line(names.gl_pathv[i], "starling-");
    globfree(&names);
    return count;
}

bool ompi_is_excused(size_t blocked_threads)
{
    return is_sending() || may_be_traced() ||
           (ompi_threaded && count_threads() != blocked_threads) || is_connected();
}
