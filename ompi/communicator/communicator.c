/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of communicators, and the table of live ones. */
#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "ompi/topo/topo.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = *(const uint64_t *)(key) >> 32)
#include <uthash.h>
#include <utlist.h>

struct entry {
    struct ompi_comm comm;
    UT_hash_handle hh;
    struct entry *next; /* among those that ompi_comm_close_all() is about to free */
};

static struct entry *live;

struct ompi_comm *ompi_comm_world, *ompi_comm_self;

const struct ompi_comm *ompi_comm_next(const struct ompi_comm *comm)
{
    const struct entry *next = comm ? OPAL_CONTAINER_OF(comm, struct entry, comm)->hh.next : live;
    return next ? &next->comm : NULL;
}

struct ompi_comm *ompi_comm_find(uint64_t id)
{
    struct entry *entry;
    HASH_FIND(hh, live, &id, sizeof id, entry);
    return entry && entry->comm.handed_out ? &entry->comm : NULL;
}

static int add_entry(uint64_t id, struct entry **added)
{
    struct entry *entry;
    id -= id % OMPI_PLANE_COUNT;
    HASH_FIND(hh, live, &id, sizeof id, entry);
    if (entry)
        return opal_fail(MPI_ERR_COMM,
                         "the new communicator's identity is in use; threads that make "
                         "communicators of the same processes at once need different tags");
    entry = malloc(sizeof *entry);
    if (!entry)
        return opal_fail_memory();
    entry->comm = (struct ompi_comm){.endpoint.id = id};
    HASH_ADD(hh, live, comm.endpoint.id, sizeof id, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return opal_fail_memory();
    }
    *added = entry;
    return OPAL_OK;
}

static int make_one(const struct ompi_comm_plan *plan, struct ompi_comm **made)
{
    struct entry *entry;
    int status = add_entry(plan->id, &entry);
    if (status)
        return status;
    struct ompi_comm *comm = *made = &entry->comm;
    comm->object.kind = OMPI_KIND_COMM;
    comm->handle = (MPI_Comm)comm;
    comm->refs = 1;
    comm->group = ompi_group_retain(plan->group);
    comm->peer_group = ompi_group_retain(plan->remote ? plan->remote : plan->group);
    comm->rank = comm->group->rank;
    comm->size = comm->group->size;
    comm->peer_count = comm->peer_group->size;
    comm->session = plan->session;
    ompi_errors_init(&comm->errors, OMPI_KIND_COMM, comm->handle, plan->handler);
    return OPAL_OK;
}

int ompi_comm_make(struct ompi_comm_plan plan, struct ompi_comm **comm)
{
    if (!plan.remote)
        return make_one(&plan, comm);

    struct ompi_comm_plan side = plan;
    side.id = ompi_id_mix_name(plan.id, ompi_group_name(plan.group, 0));
    side.remote = NULL;
    struct ompi_comm *local = NULL;
    int status = make_one(&side, &local);
    if (!status)
        status = make_one(&plan, comm);
    if (status)
        ompi_comm_release(local);
    else
        (*comm)->local = local;
    return status;
}

void ompi_comm_destroy(struct ompi_comm *comm)
{
    struct entry *entry = OPAL_CONTAINER_OF(comm, struct entry, comm);
    HASH_DEL(live, entry);
    ompi_object_retire(&comm->object);
    ompi_coll_state_destroy(comm->coll);
    ompi_endpoint_close(&comm->endpoint);
    ompi_attributes_drop(&comm->attributes);
    ompi_errors_clear(&comm->errors);
    ompi_topo_release(comm->topo);
    ompi_comm_release(comm->local);
    ompi_group_release(comm->peer_group);
    ompi_group_release(comm->group);
    free(comm->name);
    free(entry);
}

/* The handle and the loan of a buffer end now, though operations may keep the object. */
static void take_back(struct ompi_comm *comm)
{
    comm->handed_out = false;
    ompi_bsend_close(&comm->endpoint.buffer);
    ompi_object_retire(&comm->object);
    ompi_comm_release(comm);
}

int ompi_comm_free(struct ompi_comm *comm)
{
    if (ompi_handle_is_predefined(comm->handle))
        return opal_fail(MPI_ERR_COMM, "%s cannot be freed", ompi_comm_label(comm));
    int status = ompi_attributes_clear(ompi_comm_as_owner(comm));
    if (!status)
        take_back(comm);
    return status;
}

static int make_predefined(MPI_Comm handle, const char *name, struct opal_name first, int size,
                           struct ompi_comm **comm)
{
    struct ompi_comm_plan plan = {.id = ompi_id_mix_name(ompi_id_mix_text(0, name), first)};
    int status = ompi_group_create(NULL, first, size, &plan.group);
    if (!status)
        status = ompi_comm_make(plan, comm);
    ompi_group_release(plan.group);
    if (status)
        return status;
    (*comm)->handle = handle;
    (*comm)->errors.handle = handle;
    ompi_comm_hand_out(*comm);
    return ompi_comm_set_name(*comm, name);
}

int ompi_comm_open_world(void)
{
    struct opal_name first = {ompi_rte.name.job, 0};
    int status = make_predefined(MPI_COMM_WORLD, "MPI_COMM_WORLD", first, (int)ompi_rte.job_size,
                                 &ompi_comm_world);
    if (!status)
        status = make_predefined(MPI_COMM_SELF, "MPI_COMM_SELF", ompi_rte.name, 1, &ompi_comm_self);
    if (status)
        ompi_comm_close_all(NULL);
    return status;
}

int ompi_comm_clear_world_attributes(void)
{
    int status = ompi_attributes_clear(ompi_comm_as_owner(ompi_comm_self));
    return status ? status : ompi_attributes_clear(ompi_comm_as_owner(ompi_comm_world));
}

/* Destroying one communicator may destroy others, so they are listed first. */
void ompi_comm_close_all(const struct ompi_session *session)
{
    struct entry *left = NULL, *entry, *next;
    HASH_ITER(hh, live, entry, next) {
        if (entry->comm.handed_out && entry->comm.session == session)
            LL_PREPEND(left, entry);
    }
    LL_FOREACH_SAFE(left, entry, next)
        take_back(&entry->comm);
    if (!session)
        ompi_comm_world = ompi_comm_self = NULL;
}
