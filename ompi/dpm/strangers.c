/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/dpm/strangers.h"

#include "ompi/communicator/identity.h"
#include "ompi/mca/btl/base/base.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/util/namespaces.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

/* The jobs whose values have been imported. */
static struct known_job {
    struct opal_jobid id;
    struct known_job *next;
} * known_jobs;

static bool is_own(struct opal_jobid job)
{
    return opal_jobid_equal(job, ompi_rte.name.job);
}

/* Whether some member is of the job, or with "is" false, of another. */
static bool group_has(const struct ompi_group *group, struct opal_jobid job, bool is)
{
    for (int i = 0; i < group->range_count; i++)
        if (opal_jobid_equal(group->ranges[i].first.job, job) == is)
            return true;
    return false;
}

bool ompi_comm_has_strangers(const struct ompi_comm *comm)
{
    return group_has(comm->group, ompi_rte.name.job, false) ||
           group_has(comm->peer_group, ompi_rte.name.job, false);
}

static bool is_in_use(struct opal_jobid job)
{
    for (const struct ompi_comm *comm = NULL; !is_own(job) && (comm = ompi_comm_next(comm));)
        if (group_has(comm->group, job, true) || group_has(comm->peer_group, job, true))
            return true;
    return is_own(job);
}

void ompi_strangers_forget(void)
{
    ompi_peer_release_unless(is_in_use);
    struct known_job *job, *next;
    LL_FOREACH_SAFE(known_jobs, job, next) {
        if (!is_in_use(job->id)) {
            ompi_rte_forget((struct opal_name){job->id, OPAL_ID_WILDCARD});
            LL_DELETE(known_jobs, job);
            free(job);
        }
    }
}

static int note_jobs(const struct ompi_group *group)
{
    for (int i = 0; i < group->range_count; i++) {
        struct opal_jobid id = group->ranges[i].first.job;
        struct known_job *job = known_jobs;
        while (job && !opal_jobid_equal(job->id, id))
            job = job->next;
        if (job || is_own(id))
            continue;
        if (!(job = malloc(sizeof *job)))
            return opal_fail_memory();
        job->id = id;
        LL_PREPEND(known_jobs, job);
    }
    return OPAL_OK;
}

/* A number that processes have in common if they can share memory. */
static uint64_t own_place(void)
{
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        (void)!fgets(boot, sizeof boot, file);
        fclose(file);
    }
    return ompi_id_mix_text(ompi_id_mix_text(opal_namespaces(), boot), ompi_rte.host);
}

static int find_range(const struct ompi_side *side, enum ompi_btl_range *range)
{
    uint64_t place = own_place();
    uint64_t own[2] = {place, ~place}, other[2]; /* so that one maximum gives both extremes */
    int status =
        ompi_allreduce(MPI_IN_PLACE, own, 2, MPI_UINT64_T, MPI_MAX, side->local, OMPI_BLOCKING);
    if (status)
        return status;
    struct opal_dss *mine = opal_dss_create(), *theirs;
    opal_dss_u64(mine, &own[0]);
    opal_dss_u64(mine, &own[1]);
    if ((status = ompi_side_trade(side, mine, &theirs)))
        return status;
    opal_dss_u64(theirs, &other[0]);
    opal_dss_u64(theirs, &other[1]);
    opal_dss_destroy(theirs);
    bool together = own[0] == ~own[1] && own[0] == other[0] && own[1] == other[1];
    *range = together ? OMPI_BTL_NODE : OMPI_BTL_NETWORK;
    return OPAL_OK;
}

/* A process that cannot be reached says why in the place of its values, so that all learn of it. */
static struct opal_dss *pack_own_values(enum ompi_btl_range range)
{
    void *bytes = NULL;
    size_t size = 0;
    int status = ompi_btl_open(range);
    if (!status)
        status = ompi_rte_commit();
    if (!status)
        status = ompi_rte_export_values(ompi_rte.name, &bytes, &size);
    struct opal_dss *dss = opal_dss_create();
    char *fault = status ? (char *)opal_error_text() : NULL;
    opal_dss_string(dss, &fault);
    opal_dss_bytes(dss, &bytes, &size);
    free(bytes);
    return dss;
}

/* The leader gets all the group's payloads, each padded to the same size. */
static int gather_values(const struct ompi_side *side, const struct opal_dss *own,
                         struct opal_dss *all)
{
    struct ompi_comm *local = side->local;
    size_t size = 0, count = local->rank == side->leader ? (size_t)local->size : 1;
    const void *payload = opal_dss_payload(own, &size);
    uint64_t room = size;
    int status =
        ompi_allreduce(MPI_IN_PLACE, &room, 1, MPI_UINT64_T, MPI_MAX, local, OMPI_BLOCKING);
    char *padded = status ? NULL : calloc(count + 1, room + 1);
    if (!padded)
        return status ? status : opal_fail_memory();
    memcpy(padded, payload, size);
    status = ompi_gather(padded, (int64_t)room, MPI_BYTE, padded + room, (int64_t)room, MPI_BYTE,
                         side->leader, local, OMPI_BLOCKING);
    size = room;
    for (size_t i = 1; i <= count; i++)
        opal_dss_view(all, &(const void *){padded + i * room}, &size);
    free(padded);
    return status;
}

static int import_values(struct opal_dss *all, struct opal_name name)
{
    const void *bytes;
    size_t size;
    char *fault = NULL;
    opal_dss_view(all, &bytes, &size);
    struct opal_dss *one = opal_dss_load(bytes, size);
    opal_dss_string(one, &fault);
    opal_dss_view(one, &bytes, &size);
    int status = opal_dss_status(one);
    if (fault)
        status = opal_fail(MPI_ERR_OTHER, "rank %u of the other side: %s", name.vpid, fault);
    if (!status)
        status = ompi_rte_import_values(bytes, size);
    free(fault);
    opal_dss_destroy(one);
    return status;
}

int ompi_strangers_introduce(const struct ompi_side *side, const struct ompi_comm *inter)
{
    enum ompi_btl_range range;
    ompi_strangers_forget();
    int status = note_jobs(inter->peer_group);
    if (status || (status = find_range(side, &range)))
        return status;

    struct opal_dss *own = pack_own_values(range), *mine = opal_dss_create(), *theirs = NULL;
    status = gather_values(side, own, mine);
    opal_dss_destroy(own);
    if (status)
        opal_dss_destroy(mine);
    else
        status = ompi_side_trade(side, mine, &theirs);
    for (int rank = 0; !status && rank < inter->peer_count; rank++)
        status = import_values(theirs, ompi_group_name(inter->peer_group, rank));
    opal_dss_destroy(theirs);
    return status;
}

static void abort_jobs(const struct ompi_group *group, int code)
{
    for (int i = 0; i < group->range_count; i++)
        if (!is_own(group->ranges[i].first.job))
            (void)!ompi_rte_abort_peers(&group->ranges[i].first, 1, code);
}

void ompi_strangers_abort(const struct ompi_comm *comm, int code)
{
    abort_jobs(comm->group, code);
    if (ompi_comm_is_inter(comm))
        abort_jobs(comm->peer_group, code);
}
