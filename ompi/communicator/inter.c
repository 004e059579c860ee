/* SPDX-License-Identifier: BSD-3-Clause */
/* Joining two groups in an intercommunicator, and merging them. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/group/calls.h"
#include "ompi/group/ranges.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"

#include <endian.h>
#include <stdlib.h>

/* How one leader reaches the other. */
struct link {
    struct ompi_comm *bridge;
    int peer;
    int tag;
};

/* What a leader learns and tells its group: the remote group, packed, or why there is none. */
struct news {
    struct {
        int64_t status;
        uint64_t id;
        uint64_t size;
    } header;
    void *group;
};

static int swap(const struct link *link, const void *out, size_t out_size, void *in, size_t in_size)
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

static int swap_packed_groups(const struct link *link, const struct opal_dss *dss,
                              struct news *news)
{
    size_t size;
    const void *bytes = opal_dss_payload(dss, &size);
    uint64_t own[2] = {htole64(ompi_id_invent()), htole64(size)}, other[2];
    int status = swap(link, own, sizeof own, other, sizeof other);
    if (status)
        return status;
    news->header.id = ompi_id_scramble(le64toh(own[0] ^ other[0]));
    news->header.size = le64toh(other[1]);
    news->group = malloc(news->header.size);
    return news->group ? swap(link, bytes, size, news->group, news->header.size)
                       : opal_fail_memory();
}

static int swap_groups(const struct link *link, struct ompi_group *group, struct news *news)
{
    struct opal_dss *dss = opal_dss_create();
    ompi_group_codec(dss, NULL, &group);
    int status = opal_dss_status(dss);
    if (!status)
        status = swap_packed_groups(link, dss, news);
    opal_dss_destroy(dss);
    return status;
}

/* A leader that has failed says so, so that its group does not wait for ever. */
static int spread_news(struct ompi_comm *local, int leader, struct news *news)
{
    int status =
        ompi_bcast(&news->header, sizeof news->header, MPI_BYTE, leader, local, OMPI_BLOCKING);
    if (status)
        return status;
    status = (int)news->header.status;
    if (status && local->rank != leader)
        return opal_fail(status, "the call failed at the local leader, rank %d", leader);
    if (status)
        return status;
    if (!news->group && !(news->group = malloc(news->header.size)))
        return opal_fail_memory();
    return ompi_bcast(news->group, (int64_t)news->header.size, MPI_BYTE, leader, local,
                      OMPI_BLOCKING);
}

static int make_from_news(const struct ompi_comm *local, const struct news *news,
                          struct ompi_comm **inter)
{
    struct ompi_group *remote = NULL;
    struct opal_dss *dss = opal_dss_load(news->group, news->header.size);
    ompi_group_codec(dss, local->session, &remote);
    int status = opal_dss_status(dss);
    opal_dss_destroy(dss);
    int common = status ? 0 : ompi_group_count_common(local->group, remote);
    if (common)
        status = opal_fail(MPI_ERR_COMM, "%d processes are in both groups", common);
    if (!status)
        status =
            ompi_comm_make(ompi_comm_child(local, news->header.id, local->group, remote), inter);
    ompi_group_release(remote);
    return status;
}

/* Collective over local. The link, and the status of getting it, matter at the leader. */
static int join(struct ompi_comm *local, int leader, const struct link *link, int link_status,
                struct ompi_comm **inter)
{
    struct news news = {0};
    if (local->rank == leader)
        news.header.status = link_status ? link_status : swap_groups(link, local->group, &news);
    int status = spread_news(local, leader, &news);
    if (!status)
        status = make_from_news(local, &news, inter);
    free(news.group);
    return status;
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
    return join(local, leader, &(struct link){bridge, remote_leader, tag}, status, inter);
}

static bool comes_first(struct opal_name a, struct opal_name b)
{
    return opal_name_compare(OPAL_NAME_ALL, a, b) < 0;
}

/* A link over a communicator of the two leaders, which the caller releases. */
static int open_link(const struct ompi_comm *local, struct opal_name other, const char *tag,
                     struct link *link)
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
        return status;

    struct link link = {0};
    if (group->rank == leader) {
        status = remote_group ? check_remote_leader(group, remote_group, remote_leader)
                              : opal_fail(MPI_ERR_GROUP, "remote_group is not a valid group");
        if (!status)
            status = open_link(local, ompi_group_name(remote_group, remote_leader), tag, &link);
    }
    status = join(local, leader, &link, status, inter);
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
        return status;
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
