/* SPDX-License-Identifier: BSD-3-Clause */
/* Making an intercommunicator whose leaders talk by messages, and merging one. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/communicator/join.h"
#include "ompi/group/calls.h"
#include "ompi/group/ranges.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"

static int swap(const struct ompi_link *link, const void *out, size_t out_size, void *in,
                size_t in_size)
{
    struct ompi_request *sending;
    int status = ompi_p2p_isend(link->bridge, OMPI_PLANE_SETUP, link->peer, link->tag,
                                ompi_cursor_of_bytes(out, out_size), &sending);
    if (status)
        return status;
    status = ompi_p2p_recv(link->bridge, OMPI_PLANE_SETUP, link->peer, link->tag,
                           ompi_cursor_of_bytes(in, in_size), NULL);
    int sent = sending ? ompi_request_finish(sending) : OPAL_OK;
    return status ? status : sent;
}

static int check_leader(const struct ompi_group *group, const char *parameter, int rank)
{
    if (rank >= 0 && rank < group->size)
        return OPAL_OK;
    return opal_fail(MPI_ERR_RANK, "%s is %d, but its group has %d members", parameter, rank,
                     group->size);
}

static int check_remote_leader(const struct ompi_group *local, const struct ompi_group *group,
                               int rank)
{
    int status = check_leader(group, "remote_leader", rank);
    if (!status && ompi_group_find(local, ompi_group_name(group, rank)) != MPI_UNDEFINED)
        return opal_fail(MPI_ERR_RANK, "remote_leader is %d, who is in the local group", rank);
    return status;
}

int ompi_intercomm_create(struct ompi_comm *local, int leader, struct ompi_comm *bridge,
                          int remote_leader, int tag, struct ompi_comm **inter)
{
    int status = check_leader(local->group, "local_leader", leader);
    if (status)
        return status;
    if (local->rank == leader)
        status = bridge ? check_remote_leader(local->group, bridge->peer_group, remote_leader)
                        : opal_fail(MPI_ERR_COMM, "peer_comm is not a valid communicator");
    struct ompi_side side = {local, leader, {swap, bridge, remote_leader, tag}, status};
    return ompi_side_join(&side, inter);
}

static bool comes_first(struct opal_name a, struct opal_name b)
{
    return opal_name_compare(OPAL_NAME_ALL, a, b) < 0;
}

/* A link over a communicator of the two leaders, which the caller releases. */
static int open_link(const struct ompi_comm *local, struct opal_name other, const char *tag,
                     struct ompi_link *link)
{
    link->peer = comes_first(ompi_rte.name, other);
    struct ompi_group_builder builder = {0};
    for (int rank = 0; rank < 2; rank++) {
        struct opal_name name = rank == link->peer ? other : ompi_rte.name;
        ompi_group_append(&builder, (struct ompi_group_range){name, .stride = 1, .count = 1});
    }
    struct ompi_group *pair;
    int status = ompi_group_build(&builder, local->session, &pair);
    if (status)
        return status;
    uint64_t id = ompi_id_mix_group(ompi_id_mix_text(ompi_id_mix_text(0, tag), "leaders"), pair);
    status = ompi_comm_make(ompi_comm_child(local, id, pair, NULL), &link->bridge);
    ompi_group_release(pair);
    return status;
}

int ompi_intercomm_create_from_groups(struct ompi_group *group, int leader,
                                      const struct ompi_group *remote_group, int remote_leader,
                                      const char *tag, const struct ompi_info *hints,
                                      struct ompi_errhandler *handler, struct ompi_comm **inter)
{
    if (group->rank == MPI_UNDEFINED || remote_group == &ompi_group_empty)
        return OPAL_OK;
    struct ompi_comm *local = NULL;
    int status = check_leader(group, "local_leader", leader);
    if (!status)
        status = ompi_comm_create_from_group(group, tag, NULL, handler, &local);
    if (status)
        return ompi_comm_shared_step(false, status);

    struct ompi_link link = {swap};
    if (group->rank == leader) {
        status = remote_group ? check_remote_leader(group, remote_group, remote_leader)
                              : opal_fail(MPI_ERR_GROUP, "remote_group is not a valid group");
        if (!status)
            status = open_link(local, ompi_group_name(remote_group, remote_leader), tag, &link);
    }
    status = ompi_side_join(&(struct ompi_side){local, leader, link, status}, inter);
    ompi_comm_release(link.bridge);
    ompi_comm_release(local);
    return ompi_comm_with_hints(status, inter, hints);
}

int ompi_intercomm_merge(struct ompi_comm *inter, bool high, struct ompi_comm **merged)
{
    uint64_t id = ompi_id_next(inter);
    int own = high, other;
    int status = ompi_allreduce(&own, &other, 1, MPI_INT, MPI_MAX, inter, OMPI_BLOCKING);
    if (status)
        return ompi_comm_shared_step(false, status);
    struct ompi_group *local = inter->group, *remote = inter->peer_group, *both;
    if (own == other)
        high = comes_first(ompi_group_name(remote, 0), ompi_group_name(local, 0));
    status = ompi_group_union(high ? remote : local, high ? local : remote, &both);
    if (status)
        return status;
    status = ompi_comm_make(ompi_comm_child(inter, id, both, NULL), merged);
    ompi_group_release(both);
    return status;
}
