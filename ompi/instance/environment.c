/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/instance/environment.h"

#include "ompi/errhandler/errhandler.h"
#include "ompi/instance/instance.h"
#include "ompi/runtime/rte.h"
#include "opal/config.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Without /proc, the list stays empty. */
static int read_command_line(char ***words)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return MPI_SUCCESS;
    char *word = NULL;
    size_t room = 0;
    int status = MPI_SUCCESS;
    while (!status && getdelim(&word, &room, '\0', file) > 0)
        status = opal_strv_add(words, word);
    free(word);
    fclose(file);
    return status;
}

static int describe_command(char *const *words, struct ompi_info *info)
{
    if (opal_strv_count(words) == 0)
        return MPI_SUCCESS;
    char *arguments = opal_strv_join(words + 1, " ");
    if (!arguments)
        return opal_fail_memory();
    int status = ompi_info_set_all(
        info, (const char *[]){"command", words[0], "argv", words[1] ? arguments : NULL, NULL});
    free(arguments);
    return status;
}

static int describe_place(struct ompi_info *info)
{
    struct utsname system;
    if (uname(&system))
        return opal_fail_errno("uname");
    char directory[PATH_MAX], size[16];
    snprintf(size, sizeof size, "%u", ompi_rte.job_size);
    const char *pairs[][2] = {
        {"maxprocs", ompi_instance_is_open ? size : getenv("OMPI_COMM_WORLD_SIZE")},
        {"host", ompi_instance_is_open ? ompi_rte.host : system.nodename},
        {"arch", system.machine},
        {"wdir", getcwd(directory, sizeof directory)},
        {"mpi_initial_errhandler", ompi_errhandler_initial_name()},
        {"mpi_memory_alloc_kinds", OMPI_MEMORY_KINDS},
        {NULL},
    };
    return ompi_info_set_all(info, (const char **)pairs);
}

int ompi_environment_describe(char *const *command_line, struct ompi_info *info)
{
    char **own = NULL;
    int status = command_line ? MPI_SUCCESS : read_command_line(&own);
    if (!status)
        status = describe_command(command_line ? command_line : own, info);
    opal_strv_free(own);
    return status ? status : describe_place(info);
}

int ompi_environment_info(int argc, char *const *argv, struct ompi_info **info)
{
    char **words = NULL;
    int status = ompi_info_create(info);
    for (int i = 0; !status && argv && i < argc && argv[i]; i++)
        status = opal_strv_add(&words, argv[i]);
    if (!status)
        status = ompi_environment_describe(words, *info);
    opal_strv_free(words);
    return ompi_info_finish(status, info);
}

int ompi_processor_name(char *name, int *length)
{
    snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", ompi_rte.host);
    *length = (int)strlen(name);
    return MPI_SUCCESS;
}

int ompi_library_version(char *version, int *length)
{
    *length =
        snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s (MPI %d.%d, ABI %d.%d)",
                 PACKAGE_STRING, MPI_VERSION, MPI_SUBVERSION, MPI_ABI_VERSION, MPI_ABI_SUBVERSION);
    return MPI_SUCCESS;
}

int ompi_standard_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

double ompi_clock_resolution(void)
{
    struct timespec step;
    clock_getres(CLOCK_MONOTONIC, &step);
    return (double)step.tv_sec + (double)step.tv_nsec * 1e-9;
}

int ompi_info_alignment(const struct ompi_info *hints, size_t *alignment)
{
    const char *text = ompi_info_get(hints, "mpi_minimum_memory_alignment");
    long asked = 1;
    if (text && (opal_parse_int(text, 1, LONG_MAX, &asked) || (asked & (asked - 1))))
        return opal_fail(MPI_ERR_INFO_VALUE,
                         "mpi_minimum_memory_alignment is \"%s\", which is not a power of 2", text);
    *alignment = OPAL_MAX(asked, OPAL_CACHE_LINE);
    return MPI_SUCCESS;
}

int ompi_alloc_mem(MPI_Aint size, const struct ompi_info *hints, void **base)
{
    size_t alignment;
    int status = ompi_info_alignment(hints, &alignment);
    if (!status && posix_memalign(base, alignment, size))
        status = opal_fail(MPI_ERR_NO_MEM, "there is no memory for %jd bytes", (intmax_t)size);
    return status;
}

int ompi_free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}
