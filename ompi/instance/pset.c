/* SPDX-License-Identifier: BSD-3-Clause */
/* Process sets. Each is made of all the parts that have its name. */
#include "ompi/group/calls.h"
#include "ompi/info/info.h"
#include "ompi/instance/instance.h"
#include "ompi/instance/session.h"
#include "ompi/runtime/rte.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Consecutive ranks of this job. */
struct part {
    const char *name; /* NULL after the last part */
    uint32_t first, size;
};

/* The launcher describes the programs that were given --pset as "FIRST SIZE NAME". */
static struct part launched_part(int index)
{
    char variable[32];
    snprintf(variable, sizeof variable, "OMPI_PSET_%d", index);
    char *text = ompi_rte.singleton ? NULL : getenv(variable);
    if (!text)
        return (struct part){0};
    uint64_t first = (uint32_t)strtoul(text, &text, 10);
    uint64_t size = (uint32_t)strtoul(text, &text, 10);
    bool valid = *text == ' ' && size > 0 && first + size <= ompi_rte.job_size;
    return (struct part){valid ? text + 1 : NULL, first, size};
}

static struct part part_at(int index)
{
    const struct part standard[] = {
        {"mpi://WORLD", 0, ompi_rte.job_size},
        {"mpi://SELF", ompi_rte.name.vpid, 1},
    };
    int count = OPAL_COUNT_OF(standard);
    return index < count ? standard[index] : launched_part(index - count);
}

/* The first part from index on that has the name, or -1. */
static int find_part(const char *name, int index)
{
    for (const char *found; (found = part_at(index).name); index++)
        if (!strcasecmp(found, name))
            return index;
    return -1;
}

/* The name of the set with a number, or NULL. Also counts the sets. */
static const char *name_at(int number, int *count)
{
    const char *result = NULL, *name;
    *count = 0;
    for (int i = 0; (name = part_at(i).name); i++)
        if (find_part(name, 0) == i && (*count)++ == number)
            result = name;
    return result;
}

static int find_size(const char *name, uint32_t *size)
{
    *size = 0;
    for (int i = find_part(name, 0); i >= 0; i = find_part(name, i + 1))
        *size += part_at(i).size;
    return *size ? MPI_SUCCESS : opal_fail(MPI_ERR_ARG, "there is no process set \"%s\"", name);
}

int ompi_session_count_psets(int *count)
{
    name_at(0, count);
    return MPI_SUCCESS;
}

int ompi_session_pset_name(int index, int *room, char *name)
{
    int count;
    const char *found = name_at(index, &count);
    if (!found)
        return opal_fail(MPI_ERR_ARG, "n is %d, but there are %d process sets", index, count);
    ompi_copy_string(found, room, name);
    return MPI_SUCCESS;
}

int ompi_session_pset_info(const char *name, struct ompi_info **info)
{
    uint32_t size;
    int status = find_size(name, &size);
    if (status || (status = ompi_info_create(info)))
        return status;
    return ompi_info_finish(ompi_info_setf(*info, "mpi_size", "%u", size), info);
}

/* Replace *group, which may be NULL, by one that also has the part. A failure leaves NULL. */
static int add_part(struct ompi_session *session, struct part part, struct ompi_group **group)
{
    struct ompi_group *before = *group, *more = NULL;
    *group = NULL;
    struct opal_name first = {ompi_rte.name.job, part.first};
    int status = ompi_group_create(session, first, (int)part.size, before ? &more : group);
    if (!status && before)
        status = ompi_group_union(before, more, group);
    ompi_group_release(before);
    ompi_group_release(more);
    return status;
}

int ompi_session_pset_group(struct ompi_session *session, const char *name,
                            struct ompi_group **group)
{
    uint32_t size;
    int status = find_size(name, &size);
    if (!status && size > 1)
        status = ompi_instance_meet_peers();
    *group = NULL;
    for (int i = find_part(name, 0); !status && i >= 0; i = find_part(name, i + 1))
        status = add_part(session, part_at(i), group);
    return status;
}
