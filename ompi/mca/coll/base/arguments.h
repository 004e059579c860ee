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

/* The slower parts of the checks below. */
struct ompi_datatype *ompi_coll_check_derived(const struct ompi_coll_call *call, const char *name,
                                              MPI_Datatype handle);
bool ompi_coll_check_unusual(const struct ompi_coll_call *call, const struct ompi_coll_names *names,
                             const void *buffer, int64_t displacement, int64_t count,
                             const struct ompi_datatype *type);
const struct ompi_cursor *ompi_coll_check_blocks(const struct ompi_coll_call *call,
                                                 const struct ompi_coll_arguments *given,
                                                 int count);

/* A committed type, which the schedule holds; or NULL. */
static inline struct ompi_datatype *ompi_coll_check_type(const struct ompi_coll_call *call,
                                                         const char *name, MPI_Datatype handle)
{
    struct ompi_datatype *type = ompi_datatype_from(handle);
    return OPAL_LIKELY(type && type->predefined) ? type
                                                 : ompi_coll_check_derived(call, name, handle);
}

/* Set data to count elements, at a displacement in bytes. type is NULL if it was refused. */
static OPAL_ALWAYS_INLINE void ompi_coll_take_data(const struct ompi_coll_call *call,
                                                   struct ompi_cursor *data,
                                                   const struct ompi_coll_names *names,
                                                   const void *buffer, int64_t displacement,
                                                   int64_t count, const struct ompi_datatype *type)
{
    if (!type)
        return;
    bool usual = (uint64_t)(count | type->size) <= INT32_MAX && buffer && buffer != MPI_IN_PLACE;
    if (usual || ompi_coll_check_unusual(call, names, buffer, displacement, count, type))
        ompi_cursor_set(
            data, ompi_cursor_of((const void *)((uintptr_t)buffer + displacement), count, type));
}

/* One block, and a block for each of count ranks. */
static OPAL_ALWAYS_INLINE void ompi_coll_take_one(const struct ompi_coll_call *call,
                                                  struct ompi_coll_side *side,
                                                  const struct ompi_coll_arguments *given)
{
    struct ompi_datatype *type = ompi_coll_check_type(call, given->names->type, given->type);
    ompi_coll_take_data(call, &side->first, given->names, given->buffer, 0, given->count, type);
}

static OPAL_ALWAYS_INLINE void ompi_coll_take_each(const struct ompi_coll_call *call,
                                                   struct ompi_coll_side *side,
                                                   const struct ompi_coll_arguments *given,
                                                   int count)
{
    if (given->shape != OMPI_COLL_EVEN) {
        side->blocks = ompi_coll_check_blocks(call, given, count);
    } else if (count) {
        ompi_coll_take_one(call, side, given);
        side->stride = ompi_cursor_left(&side->first);
    }
}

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
static inline void ompi_coll_check_apart(const struct ompi_coll_call *call, struct ompi_cursor send,
                                         struct ompi_cursor recv)
{
    if (OPAL_UNLIKELY(ompi_coll_same_start(send, recv)) && !call->in_place &&
        ompi_cursor_left(&send) && ompi_cursor_left(&recv))
        ompi_coll_refuse(call, MPI_ERR_BUFFER,
                         "sendbuf and recvbuf are the same memory: pass MPI_IN_PLACE instead");
}
