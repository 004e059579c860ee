/* SPDX-License-Identifier: BSD-3-Clause */
/* Communicators whose members are known without asking: duplicates, and those of a given group. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/topo/topo.h"

#include <stdlib.h>

int ompi_comm_clone(struct ompi_comm *comm, struct ompi_comm **clone)
{
    struct ompi_group *remote = ompi_comm_is_inter(comm) ? comm->peer_group : NULL;
    return ompi_comm_make(ompi_comm_child(comm, ompi_id_next(comm), comm->group, remote), clone);
}

int ompi_comm_dup(struct ompi_comm *comm, const struct ompi_info *hints, struct ompi_comm **copy)
{
    struct ompi_comm *clone;
    int status = ompi_comm_clone(comm, &clone);
    if (status)
        return status;
    clone->topo = ompi_topo_retain(comm->topo);
    status = ompi_attributes_copy(ompi_comm_as_owner(comm), ompi_comm_as_owner(clone));
    if (status)
        ompi_comm_release(clone);
    else
        *copy = clone;
    return ompi_comm_with_hints(status, copy, hints);
}

static void destroy_request(struct ompi_request *request)
{
    free(request);
}

/* A duplicate needs no messages, so the request is complete from the start. */
int ompi_comm_idup(struct ompi_comm *comm, const struct ompi_info *hints, struct ompi_comm **copy,
                   struct ompi_request **request)
{
    static const struct ompi_request_ops ops = {.destroy = destroy_request};
    struct ompi_request *done = malloc(sizeof *done);
    if (!done)
        return opal_fail_memory();
    *done = (struct ompi_request){.ops = &ops, .complete = true, .status = OMPI_STATUS_EMPTY};
    int status = ompi_comm_dup(comm, hints, copy);
    if (status)
        free(done);
    else
        *request = done;
    return status;
}

static int check_subgroup(const struct ompi_comm *comm, const struct ompi_group *group)
{
    int strangers = group->size - ompi_group_count_common(group, comm->group);
    if (strangers)
        return opal_fail(MPI_ERR_GROUP, "%d of the group's %d members are not in %s", strangers,
                         group->size, ompi_comm_label(comm));
    return OPAL_OK;
}

int ompi_comm_create(struct ompi_comm *comm, struct ompi_group *group, struct ompi_comm **part)
{
    uint64_t id = ompi_id_next(comm);
    int status = check_subgroup(comm, group);
    if (status)
        return status;
    bool member = group->rank != MPI_UNDEFINED;
    if (ompi_comm_is_inter(comm))
        return ompi_comm_split(comm, member ? 0 : MPI_UNDEFINED, group->rank, part);
    if (!member)
        return OPAL_OK;
    /* Processes may give different groups, if those have no member in common. */
    id = ompi_id_mix_name(id, ompi_group_name(group, 0));
    return ompi_comm_make(ompi_comm_child(comm, id, group, NULL), part);
}

int ompi_comm_create_group(struct ompi_comm *comm, struct ompi_group *group, int tag,
                           struct ompi_comm **part)
{
    int status = check_subgroup(comm, group);
    if (status || group->rank == MPI_UNDEFINED)
        return status;
    uint64_t meeting = ompi_id_mix(ompi_id_mix_text(comm->endpoint.id, "tag"), tag);
    return ompi_comm_make_agreed(ompi_comm_child(comm, meeting, group, NULL), part);
}

int ompi_comm_create_from_group(struct ompi_group *group, const char *tag,
                                const struct ompi_info *hints, struct ompi_errhandler *handler,
                                struct ompi_comm **comm)
{
    if (group->rank == MPI_UNDEFINED)
        return OPAL_OK;
    struct ompi_comm_plan plan = {ompi_id_mix_text(0, tag), group, NULL, group->session, handler};
    return ompi_comm_with_hints(ompi_comm_make_agreed(plan, comm), comm, hints);
}
