/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking a program's arguments, and turning them into the sides of a call. A refusal is kept in
 * the call's schedule, and leaves the side empty.
 */
#pragma once

#include "ompi/mca/coll/base/base.h"
#include "ompi/mpi/binding.h"

/* The standard's names for one side's arguments. */
struct ompi_coll_names {
    const char *buffer, *count, *counts, *displacements, *type, *types;
};

extern const struct ompi_coll_names ompi_coll_send_names, ompi_coll_recv_names;

/* One side of a call, as the program gave it. */
struct ompi_coll_arguments {
    const struct ompi_coll_names *names;
    const void *buffer;
    MPI_Datatype type;
    int64_t count;
    /* In the v and w forms, instead of count. The w forms have types instead of type. */
    enum { OMPI_COLL_EVEN, OMPI_COLL_V, OMPI_COLL_W } shape;
    struct ompi_counts counts, displacements;
    const MPI_Datatype *types;
};

#define ompi_coll_refuse(call, ...) ompi_coll_fail((call)->schedule, opal_fail(__VA_ARGS__))

/* A committed type, which the schedule holds; or NULL. */
struct ompi_datatype *ompi_coll_check_type(const struct ompi_coll_call *call, const char *name,
                                           MPI_Datatype handle);

/* The data of count elements, at a displacement in bytes. */
struct ompi_cursor ompi_coll_check_data(const struct ompi_coll_call *call,
                                        const struct ompi_coll_names *names, const void *buffer,
                                        int64_t displacement, int64_t count,
                                        const struct ompi_datatype *type);

/* One block, and a block for each of count ranks. */
void ompi_coll_take_one(const struct ompi_coll_call *call, struct ompi_coll_side *side,
                        const struct ompi_coll_arguments *given);
void ompi_coll_take_each(const struct ompi_coll_call *call, struct ompi_coll_side *side,
                         const struct ompi_coll_arguments *given, int count);

/* What a rank does in a rooted call. The root of an intracommunicator does both. */
enum { OMPI_COLL_AS_ROOT = 1, OMPI_COLL_AS_MEMBER = 2 };

/* Set the call's root, and return this rank's roles. */
unsigned ompi_coll_take_root(struct ompi_coll_call *call, int root);

/* Whether buffer is MPI_IN_PLACE where that is allowed, which is then noted in the call. */
static inline bool ompi_coll_take_in_place(struct ompi_coll_call *call, const void *buffer)
{
    call->in_place = buffer == MPI_IN_PLACE && !ompi_comm_is_inter(call->team->comm);
    return call->in_place;
}

/* Refuse a rank's own blocks if they are the same memory. */
void ompi_coll_check_apart(const struct ompi_coll_call *call, struct ompi_cursor send,
                           struct ompi_cursor recv);
