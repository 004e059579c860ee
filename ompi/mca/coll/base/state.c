/* SPDX-License-Identifier: BSD-3-Clause */
/* What a communicator keeps for its collectives, and the beginning and end of each call. */
#include "ompi/mca/coll/base/base.h"
#include "ompi/runtime/rte.h"

#include <stdlib.h>

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* Each form is numbered apart. The others would come round to the numbers of persistent calls, and
 * some programs start a nonblocking call before a blocking one on only some of their ranks.
 */
struct ompi_coll_state {
    struct ompi_coll_team team;
    uint64_t calls[FORMS];
};

/* A tag holds the kind and form of a call, so that ranks in different collectives never match. The
 * parts of an intercommunicator's calls differ from those that are made on its local communicator.
 */
enum {
    KIND_BITS = 5,
    NUMBER_MASK = (1 << (28 - KIND_BITS)) - 1,
    LOCAL_TAG = 1 << 28,
    FORM_SHIFT = 29,
};

static_assert(OMPI_COLL_KINDS - OMPI_COLL_ASIDE_TAG <= 0 && OMPI_COLL_ASIDE_TAG < 1 << KIND_BITS,
              "a kind fits in a tag, with a bit to spare");

int64_t ompi_coll_node_of(const struct ompi_comm *comm, int rank)
{
    uint32_t node;
    return ompi_rte_node_of(ompi_group_name(comm->group, rank), &node) ? -1 : (int64_t)node;
}

static bool is_within_job(const struct ompi_group *group)
{
    for (int i = 0; i < group->range_count; i++)
        if (!opal_jobid_equal(group->ranges[i].first.job, ompi_rte.name.job))
            return false;
    return true;
}

static bool is_on_one_node(const struct ompi_comm *comm)
{
    if (ompi_rte.node_count == 1 && is_within_job(comm->group))
        return true;
    int64_t node = ompi_coll_node_of(comm, comm->rank);
    for (int rank = 0; rank < comm->size; rank++)
        if (ompi_coll_node_of(comm, rank) != node)
            return false;
    return node >= 0;
}

static OPAL_NOINLINE bool create_state(struct ompi_comm *comm)
{
    comm->coll = malloc(sizeof *comm->coll);
    if (!comm->coll)
        return false;
    *comm->coll = (struct ompi_coll_state){
        .team = {.comm = comm,
                 .size = comm->size,
                 .rank = comm->rank,
                 .one_node = !ompi_comm_is_inter(comm) && is_on_one_node(comm)},
    };
    return true;
}

void ompi_coll_state_destroy(struct ompi_coll_state *state)
{
    if (state)
        ompi_coll_team_clear(&state->team);
    free(state);
}

static enum form form_of(const struct ompi_coll_call *call)
{
    return (enum form)(!ompi_coll_is_blocking(call) + call->schedule->persistent);
}

/* Make the call the next one on comm. */
static void number_call(struct ompi_coll_call *call, struct ompi_comm *comm)
{
    enum form form = form_of(call);
    call->team = &comm->coll->team;
    call->number = comm->coll->calls[form];
    call->tag = (int)(form << FORM_SHIFT | (call->number & NUMBER_MASK) << KIND_BITS | call->kind);
}

int ompi_coll_begin(struct ompi_coll_call *call, enum ompi_coll_kind kind, struct ompi_comm *comm,
                    struct ompi_coll_form form)
{
    if (OPAL_UNLIKELY(!comm->coll) && !create_state(comm))
        return opal_fail_memory();
    call->schedule = ompi_coll_schedule_create(comm, form);
    if (!call->schedule)
        return opal_fail_memory();
    call->kind = kind;
    call->root = 0;
    call->in_place = call->is_part = false;
    call->bytes = OMPI_COLL_UNKNOWN_BYTES;
    call->send = call->recv = (struct ompi_coll_side){0};
    number_call(call, comm);
    return MPI_SUCCESS;
}

bool ompi_coll_localise(const struct ompi_coll_call *call, struct ompi_coll_call *local)
{
    struct ompi_comm *comm = call->team->comm->local;
    if (!comm->coll && !create_state(comm)) {
        ompi_coll_fail(call->schedule, opal_fail_memory());
        return false;
    }
    *local = *call;
    local->team = &comm->coll->team;
    local->is_part = true;
    local->tag |= LOCAL_TAG;
    return true;
}

/* A rank whose calls never have to wait must still answer its peers now and then. */
void ompi_coll_accept(const struct ompi_coll_call *call)
{
    enum { CALLS_PER_TURN = 16 };
    if (call->schedule->status)
        return;
    if (OPAL_UNLIKELY((call->number + 1) % CALLS_PER_TURN == 0) && ompi_coll_is_blocking(call))
        ompi_progress();
    call->team->comm->coll->calls[form_of(call)]++;
    ompi_coll_plan(call);
}

int ompi_coll_finish(const struct ompi_coll_call *call)
{
    ompi_coll_accept(call);
    return ompi_coll_schedule_submit(call->schedule);
}
