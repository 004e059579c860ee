/* SPDX-License-Identifier: BSD-3-Clause */
/* Checking a program's arguments, and turning them into the sides of a call. */
#include "ompi/mca/coll/base/arguments.h"

const struct ompi_coll_names ompi_coll_send_names = {
    "sendbuf",  "sendcount", "sendcounts", "the array of send displacements",
    "sendtype", "sendtypes"};
const struct ompi_coll_names ompi_coll_recv_names = {
    "recvbuf",  "recvcount", "recvcounts", "the array of receive displacements",
    "recvtype", "recvtypes"};

struct ompi_datatype *ompi_coll_check_derived(const struct ompi_coll_call *call, const char *name,
                                              MPI_Datatype handle)
{
    struct ompi_datatype *type = ompi_datatype_from(handle);
    if (!type) {
        ompi_coll_refuse(call, MPI_ERR_TYPE, "%s is %s, which is not a valid datatype", name,
                         ompi_handle_text(handle));
    } else if (!type->committed) {
        ompi_coll_refuse(call, MPI_ERR_TYPE, "%s is not committed: call MPI_Type_commit first",
                         name);
    } else {
        ompi_coll_hold_type(call, type);
        return type;
    }
    return NULL;
}

/* The null address is MPI_BOTTOM, which suits only data at absolute addresses. */
static bool can_hold_data(const void *buffer, int64_t displacement,
                          const struct ompi_datatype *type)
{
    return buffer ? buffer != MPI_IN_PLACE : displacement || type->true_lb;
}

bool ompi_coll_check_unusual(const struct ompi_coll_call *call, const struct ompi_coll_names *names,
                             const void *buffer, int64_t displacement, int64_t count,
                             const struct ompi_datatype *type)
{
    int64_t size;
    if (count < 0)
        ompi_coll_refuse(call, MPI_ERR_COUNT, "%s is %lld, which is negative", names->count,
                         (long long)count);
    else if (__builtin_mul_overflow(count, type->size, &size))
        ompi_coll_refuse(call, MPI_ERR_COUNT, "%s is %lld, which is more than memory can hold",
                         names->count, (long long)count);
    else if (size && !can_hold_data(buffer, displacement, type))
        ompi_coll_refuse(call, MPI_ERR_BUFFER, "%s is %s, but is to hold %lld elements",
                         names->buffer, buffer ? "MPI_IN_PLACE" : "a null pointer",
                         (long long)count);
    else
        return true;
    return false;
}

static const char *missing_array(const struct ompi_coll_arguments *given)
{
    if (!given->counts.values)
        return given->names->counts;
    if (!given->displacements.values)
        return given->names->displacements;
    return given->shape == OMPI_COLL_W && !given->types ? given->names->types : NULL;
}

/* The type of a block of the w forms matters only if the block has elements. */
static void take_block(const struct ompi_coll_call *call, struct ompi_cursor *block,
                       const struct ompi_coll_arguments *given, int index,
                       const struct ompi_datatype *type)
{
    int64_t count = ompi_counts_at(given->counts, index);
    int64_t displacement = ompi_counts_at(given->displacements, index);
    if (count < 0)
        ompi_coll_refuse(call, MPI_ERR_COUNT, "%s[%d] is %lld, which is negative",
                         given->names->counts, index, (long long)count);
    *block = (struct ompi_cursor){0};
    if (count <= 0)
        return;
    if (type)
        displacement *= type->extent;
    else
        type = ompi_coll_check_type(call, given->names->types, given->types[index]);
    ompi_coll_take_data(call, block, given->names, given->buffer, displacement, count, type);
}

const struct ompi_cursor *ompi_coll_check_blocks(const struct ompi_coll_call *call,
                                                 const struct ompi_coll_arguments *given, int count)
{
    if (count && missing_array(given)) {
        ompi_coll_refuse(call, MPI_ERR_ARG, "%s is a null pointer", missing_array(given));
        return NULL;
    }
    struct ompi_datatype *type = NULL;
    if (given->shape == OMPI_COLL_V &&
        !(type = ompi_coll_check_type(call, given->names->type, given->type)))
        return NULL;
    struct ompi_cursor *blocks = ompi_coll_scratch(call, (size_t)count * sizeof *blocks);
    for (int i = 0; blocks && i < count; i++)
        take_block(call, &blocks[i], given, i, type);
    return blocks;
}

unsigned ompi_coll_take_root(struct ompi_coll_call *call, int root)
{
    const struct ompi_comm *comm = call->team->comm;
    bool inter = ompi_comm_is_inter(comm);
    call->root = root;
    if ((unsigned)root < (unsigned)comm->peer_count)
        return OMPI_COLL_AS_MEMBER | (!inter && root == comm->rank ? OMPI_COLL_AS_ROOT : 0);
    if (inter && root == MPI_ROOT)
        return OMPI_COLL_AS_ROOT;
    if (!inter || root != MPI_PROC_NULL)
        ompi_coll_refuse(call, MPI_ERR_ROOT, "root is %d, but the ranks of %s go from 0 to %d",
                         root, ompi_comm_label(comm), comm->peer_count - 1);
    return 0;
}
