/* SPDX-License-Identifier: BSD-3-Clause */
/* Splitting by what processes share: a node, a part of its hardware, or a process set. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/instance/session.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/topo/topo.h"

#include <stdio.h>

#define RESOURCE_KEY "mpi_hw_resource_type"
#define RESOURCE_PREFIX "hwloc://"

enum { NO_COLOUR = -1 };

/* From large to small. */
static const hwloc_obj_type_t levels[] = {
    HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_DIE, HWLOC_OBJ_L3CACHE,
    HWLOC_OBJ_CORE,    HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L1CACHE,  HWLOC_OBJ_PU,
};

enum { LEVEL_COUNT = OPAL_COUNT_OF(levels) };

struct resource_name {
    char text[32];
};

static struct resource_name name_of(hwloc_obj_type_t type)
{
    struct resource_name name;
    snprintf(name.text, sizeof name.text, RESOURCE_PREFIX "%s", hwloc_obj_type_string(type));
    return name;
}

/* Takes hwloc's names, with or without the prefix. */
static bool parse_resource(const char *text, hwloc_obj_type_t *type)
{
    if (strncmp(text, RESOURCE_PREFIX, strlen(RESOURCE_PREFIX)) == 0)
        text += strlen(RESOURCE_PREFIX);
    if (strcmp(text, "mpi_shared_memory") == 0)
        text = "machine";
    else if (strcmp(text, "hwthread") == 0)
        text = "pu";
    return hwloc_type_sscanf(text, type, NULL, 0) == 0;
}

/* The one object of a type that has all the CPUs that this process may use, or NULL. */
static int find_enclosing(hwloc_obj_type_t type, hwloc_obj_t *object)
{
    hwloc_topology_t topology;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    int status = cpus ? opal_topo_get(&topology) : opal_fail_memory();
    if (!status)
        status = opal_topo_allowed(cpus);
    *object = NULL;
    while (!status && (*object = hwloc_get_next_obj_by_type(topology, type, *object))) {
        if ((*object)->cpuset && hwloc_bitmap_isincluded(cpus, (*object)->cpuset))
            break;
    }
    hwloc_bitmap_free(cpus);
    return status;
}

static int64_t as_colour(uint64_t hash)
{
    return (int64_t)(hash >> 1);
}

/* The colour of the processes that are within the same object of a type as this one. */
static int colour_of_level(hwloc_obj_type_t type, int64_t *colour)
{
    uint32_t node = 0;
    hwloc_obj_t object = NULL;
    int status = ompi_rte_node_of(ompi_rte.name, &node);
    if (!status && type != HWLOC_OBJ_MACHINE)
        status = find_enclosing(type, &object);
    uint64_t hash = ompi_id_mix(ompi_id_mix(ompi_rte.name.job.family, node), type);
    if (type == HWLOC_OBJ_MACHINE)
        *colour = as_colour(hash);
    else if (object)
        *colour = as_colour(ompi_id_mix(hash, hwloc_bitmap_first(object->cpuset)));
    else
        *colour = NO_COLOUR;
    return status;
}

static int colour_of_resource(const char *resource, int64_t *colour)
{
    hwloc_obj_type_t type;
    return resource && parse_resource(resource, &type) ? colour_of_level(type, colour) : OPAL_OK;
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
        return colour_of_level(HWLOC_OBJ_MACHINE, colour);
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
    int status = choose_colour(comm, type, hints, &colour);
    if (!status)
        status = ompi_comm_split_wide(comm, colour, key, part);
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

static int describe_level(hwloc_topology_t topology, hwloc_obj_type_t type, struct ompi_info *info)
{
    hwloc_obj_t object;
    if (hwloc_get_nbobjs_by_type(topology, type) <= 0)
        return OPAL_OK;
    int status = find_enclosing(type, &object);
    return status ? status : ompi_info_set(info, name_of(type).text, object ? "true" : "false");
}

int ompi_get_hw_resource_info(struct ompi_info **info)
{
    hwloc_topology_t topology;
    int status = opal_topo_get(&topology);
    if (!status)
        status = ompi_info_create(info);
    for (size_t i = 0; i < LEVEL_COUNT && !status; i++)
        status = describe_level(topology, levels[i], *info);
    return ompi_info_finish(status, info);
}
