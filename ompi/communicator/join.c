/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/communicator/join.h"

#include "ompi/communicator/identity.h"
#include "ompi/dpm/strangers.h"
#include "ompi/mca/coll/coll.h"

#include <endian.h>
#include <stdlib.h>

/* What a leader learns and tells its group, or why there is nothing. */
struct news {
    struct {
        int64_t status;
        uint64_t size;
        char explanation[240];
    } header;
    void *bytes;
};

static int swap_buffers(const struct ompi_link *link, const struct opal_dss *mine,
                        struct news *news)
{
    int status = opal_dss_status(mine);
    if (status)
        return status;
    size_t size;
    const void *bytes = opal_dss_payload(mine, &size);
    uint64_t own = htole64(size), other;
    if ((status = link->swap(link, &own, sizeof own, &other, sizeof other)))
        return status;
    news->header.size = le64toh(other);
    if (news->header.size > INT32_MAX)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "the other side is not Starling MPI");
    news->bytes = malloc(news->header.size + 1);
    return news->bytes ? link->swap(link, bytes, size, news->bytes, news->header.size)
                       : opal_fail_memory();
}

/* A leader that has failed says so, so that its group does not wait for ever. */
static int spread_news(const struct ompi_side *side, struct news *news)
{
    int status = ompi_bcast(&news->header, sizeof news->header, MPI_BYTE, side->leader, side->local,
                            OMPI_BLOCKING);
    if (status)
        return status;
    status = (int)news->header.status;
    if (status && side->local->rank != side->leader)
        return opal_fail(status, "at rank %d: %s", side->leader, news->header.explanation);
    if (status)
        return status;
    if (!news->bytes && !(news->bytes = malloc(news->header.size + 1)))
        return opal_fail_memory();
    return ompi_bcast(news->bytes, (int64_t)news->header.size, MPI_BYTE, side->leader, side->local,
                      OMPI_BLOCKING);
}

int ompi_side_trade(const struct ompi_side *side, struct opal_dss *mine, struct opal_dss **theirs)
{
    struct news news = {0};
    if (side->local->rank == side->leader)
        news.header.status =
            side->link_status ? side->link_status : swap_buffers(&side->link, mine, &news);
    if (news.header.status)
        strncpy(news.header.explanation, opal_error_text(), sizeof news.header.explanation - 1);
    opal_dss_destroy(mine);
    int status = spread_news(side, &news);
    *theirs = status ? NULL : opal_dss_load(news.bytes, news.header.size);
    free(news.bytes);
    return status || *theirs ? status : opal_fail_memory();
}

static int trade_groups(const struct ompi_side *side, uint64_t *id, struct ompi_group **remote)
{
    struct opal_dss *mine = opal_dss_create(), *theirs;
    uint64_t own = ompi_id_invent(), other;
    opal_dss_u64(mine, &own);
    ompi_group_codec(mine, NULL, &side->local->group);
    int status = ompi_side_trade(side, mine, &theirs);
    if (status)
        return status;
    opal_dss_u64(theirs, &other);
    ompi_group_codec(theirs, side->local->session, remote);
    status = opal_dss_status(theirs);
    opal_dss_destroy(theirs);

    *id = ompi_id_scramble(own ^ other);
    return status ? status
                  : ompi_bcast(id, sizeof *id, MPI_BYTE, side->leader, side->local, OMPI_BLOCKING);
}

static int join(const struct ompi_side *side, struct ompi_comm **inter)
{
    struct ompi_group *group = side->local->group, *remote = NULL;
    uint64_t id;
    int status = trade_groups(side, &id, &remote);
    int common = status ? 0 : ompi_group_count_common(group, remote);
    if (common)
        status = opal_fail(MPI_ERR_COMM, "%d processes are in both groups", common);
    if (!status)
        status = ompi_comm_make(ompi_comm_child(side->local, id, group, remote), inter);
    ompi_group_release(remote);
    if (status || !ompi_comm_has_strangers(*inter))
        return status;
    if ((status = ompi_strangers_introduce(side, *inter)))
        ompi_comm_release(*inter);
    return status;
}

int ompi_side_join(const struct ompi_side *side, struct ompi_comm **inter)
{
    return ompi_comm_shared_step(false, join(side, inter));
}
