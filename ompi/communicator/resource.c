/* SPDX-License-Identifier: BSD-3-Clause */
/* Splitting by what processes share: a node, a part of its hardware, or a process set. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/instance/session.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/mca/hardware/hardware.h"

#include <stdio.h>
#include <string.h>

#define RESOURCE_KEY "mpi_hw_resource_type"
#define RESOURCE_PREFIX "hwloc://"

enum { NO_COLOUR = -1 };

/* From large to small, as hwloc spells them. */
static const char *const levels[] = {
    "Machine", "Package", "NUMANode", "Die", "L3Cache", "Core", "L2Cache", "L1Cache", "PU",
};

enum { LEVEL_COUNT = OPAL_COUNT_OF(levels) };

struct resource_name {
    char text[32];
};

static struct resource_name name_of(const char *level)
{
    struct resource_name name;
    snprintf(name.text, sizeof name.text, RESOURCE_PREFIX "%s", level);
    return name;
}

static int64_t as_colour(uint64_t hash)
{
    return (int64_t)(hash >> 1);
}

static int colour_of_node(int64_t *colour)
{
    uint32_t node = 0;
    int status = ompi_rte_node_of(ompi_rte.name, &node);
    *colour = as_colour(ompi_id_mix(ompi_rte.name.job.family, node));
    return status;
}

/* The colour of the processes that are within the same part of a kind as this one. */
static int colour_of_level(const char *kind, int64_t *colour)
{
    struct opal_hardware_level level;
    int status = colour_of_node(colour);
    if (status || (status = opal_hardware_find(kind, &level)))
        return status;
    if (level.first_cpu < 0) {
        *colour = NO_COLOUR;
    } else if (strcmp(level.name, levels[0]) != 0) {
        uint64_t hash = ompi_id_mix(*colour, level.first_cpu);
        for (const char *letter = level.name; *letter; letter++)
            hash = ompi_id_mix(hash, *letter);
        *colour = as_colour(hash);
    }
    return OPAL_OK;
}

/* Takes hwloc's names, with or without the prefix. */
static int colour_of_resource(const char *resource, int64_t *colour)
{
    if (!resource)
        return OPAL_OK;
    if (strncmp(resource, RESOURCE_PREFIX, strlen(RESOURCE_PREFIX)) == 0)
        resource += strlen(RESOURCE_PREFIX);
    if (strcmp(resource, "mpi_shared_memory") == 0)
        return colour_of_node(colour);
    return colour_of_level(strcmp(resource, "hwthread") == 0 ? "PU" : resource, colour);
}

/* A set that does not exist has no members, and neither has any outside a session. */
static int64_t colour_of_pset(struct ompi_session *session, const char *name)
{
    struct ompi_group *set;
    if (!session || ompi_session_pset_group(session, name, &set) != OPAL_OK)
        return NO_COLOUR;
    int64_t colour = set->rank == MPI_UNDEFINED ? NO_COLOUR : as_colour(ompi_id_mix_group(0, set));
    ompi_group_release(set);
    return colour;
}

static int choose_colour(const struct ompi_comm *comm, int type, const struct ompi_info *hints,
                         int64_t *colour)
{
    const char *resource = ompi_info_get(hints, RESOURCE_KEY);
    const char *pset = ompi_info_get(hints, "mpi_pset_name");
    *colour = NO_COLOUR;
    if (type == MPI_COMM_TYPE_SHARED)
        return colour_of_node(colour);
    if (type == MPI_COMM_TYPE_HW_UNGUIDED)
        *colour = 0;
    else if (type == MPI_COMM_TYPE_RESOURCE_GUIDED && pset && resource)
        return opal_fail(MPI_ERR_INFO, "info has both mpi_pset_name and " RESOURCE_KEY);
    else if (type == MPI_COMM_TYPE_RESOURCE_GUIDED && pset)
        *colour = colour_of_pset(comm->session, pset);
    else if (type == MPI_COMM_TYPE_RESOURCE_GUIDED || type == MPI_COMM_TYPE_HW_GUIDED)
        return colour_of_resource(resource, colour);
    else if (type != MPI_UNDEFINED)
        return opal_fail(MPI_ERR_ARG, "split_type is %d, which is not a type of split", type);
    return OPAL_OK;
}

/* Raise each value to the highest that any process has, in either group. */
static int find_highest(struct ompi_comm *comm, int64_t values[2 * LEVEL_COUNT])
{
    int status = OPAL_OK;
    for (int round = 0; round < 1 + ompi_comm_is_inter(comm) && !status; round++) {
        int64_t theirs[2 * LEVEL_COUNT];
        status = ompi_allreduce(values, theirs, OPAL_COUNT_OF(theirs), MPI_INT64_T, MPI_MAX, comm,
                                OMPI_BLOCKING);
        for (size_t i = 0; i < OPAL_COUNT_OF(theirs) && !status; i++)
            values[i] = OPAL_MAX(values[i], theirs[i]);
    }
    return status;
}

/* Split at the largest level whose objects tell the processes apart, and name it in hints. */
static int split_unguided(struct ompi_comm *comm, struct ompi_info *hints, struct ompi_comm **part)
{
    int64_t colours[LEVEL_COUNT], bounds[2 * LEVEL_COUNT];
    int status = OPAL_OK;
    for (size_t i = 0; i < LEVEL_COUNT && !status; i++) {
        status = colour_of_level(levels[i], &colours[i]);
        bounds[i] = colours[i];
        bounds[LEVEL_COUNT + i] = -colours[i];
    }
    if (!status)
        status = find_highest(comm, bounds);
    status = ompi_comm_shared_step(ompi_comm_is_solitary(comm), status);
    size_t level = 0;
    while (!status && level < LEVEL_COUNT && bounds[level] == -bounds[LEVEL_COUNT + level])
        level++;
    if (status || level == LEVEL_COUNT)
        return status;
    status = ompi_comm_split_wide(comm, colours[level], 0, part);
    if (!status && *part && hints)
        status = ompi_info_set(hints, RESOURCE_KEY, name_of(levels[level]).text);
    return status;
}

/* A process that passes MPI_UNDEFINED cannot know the others' type, so every type begins with one
 * split. For an unguided one, that only finds who takes part.
 */
int ompi_comm_split_type(struct ompi_comm *comm, int type, int key, struct ompi_info *hints,
                         struct ompi_comm **part)
{
    int64_t colour;
    bool alone = ompi_comm_is_solitary(comm);
    int status = ompi_comm_shared_step(alone, choose_colour(comm, type, hints, &colour));
    if (!status)
        status = ompi_comm_split_wide(comm, colour, key, part);
    if (type == MPI_COMM_TYPE_HW_UNGUIDED)
        status = ompi_comm_shared_step(alone, status);
    if (!status && *part && type == MPI_COMM_TYPE_HW_UNGUIDED) {
        struct ompi_comm *willing = *part;
        *part = NULL;
        status = split_unguided(willing, hints, part);
        ompi_comm_release(willing);
        if (status)
            ompi_comm_release(*part);
    }
    return ompi_comm_with_hints(status, part, hints);
}

static int describe_level(const char *kind, struct ompi_info *info)
{
    struct opal_hardware_level level;
    int status = opal_hardware_find(kind, &level);
    if (status || !level.present)
        return status;
    return ompi_info_set(info, name_of(kind).text, level.first_cpu < 0 ? "false" : "true");
}

int ompi_get_hw_resource_info(struct ompi_info **info)
{
    int status = ompi_info_create(info);
    for (size_t i = 0; i < LEVEL_COUNT && !status; i++)
        status = describe_level(levels[i], *info);
    return ompi_info_finish(status, info);
}
