/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/op/calls.h"
#include "ompi/op/kernels.h"

#include <stdlib.h>

#define NAMED_OPS(X)      \
    X(MPI_SUM, true)      \
    X(MPI_PROD, true)     \
    X(MPI_MIN, true)      \
    X(MPI_MAX, true)      \
    X(MPI_BAND, true)     \
    X(MPI_BOR, true)      \
    X(MPI_BXOR, true)     \
    X(MPI_LAND, true)     \
    X(MPI_LOR, true)      \
    X(MPI_LXOR, true)     \
    X(MPI_MINLOC, true)   \
    X(MPI_MAXLOC, true)   \
    X(MPI_REPLACE, false) \
    X(MPI_NO_OP, false)

#define DEFINE_OP(name, commutes) \
    [OMPI_OP_SLOT(name)] = {.handle = (name), .commutative = (commutes), .predefined = true},
struct ompi_op ompi_named_ops[OMPI_OP_SLOTS] = {NAMED_OPS(DEFINE_OP)};

#define DEFINE_NAME(name, commutes) [OMPI_OP_SLOT(name)] = #name,
static const char names[OMPI_OP_SLOTS][12] = {NAMED_OPS(DEFINE_NAME)};

const char *ompi_op_label(const struct ompi_op *op)
{
    return op->predefined ? names[OMPI_OP_SLOT(op->handle)] : "a user-defined operation";
}

int ompi_op_create(MPI_User_function *function, MPI_User_function_c *large_function,
                   bool commutative, struct ompi_op **op)
{
    *op = malloc(sizeof **op);
    if (!*op)
        return opal_fail_memory();
    **op = (struct ompi_op){
        .object = {OMPI_KIND_OP},
        .handle = (MPI_Op)*op,
        .commutative = commutative,
        .refs = 1,
        .function = function,
        .large_function = large_function,
    };
    return MPI_SUCCESS;
}

void ompi_op_destroy(struct ompi_op *op)
{
    ompi_object_retire(&op->object);
    free(op);
}

int ompi_op_free(struct ompi_op *op)
{
    if (op->predefined)
        return opal_fail(MPI_ERR_OP, "%s is predefined, and cannot be freed", ompi_op_label(op));
    ompi_object_retire(&op->object);
    ompi_op_release(op);
    return MPI_SUCCESS;
}

int ompi_op_commutative(const struct ompi_op *op, int *commutative)
{
    *commutative = op->commutative;
    return MPI_SUCCESS;
}

int ompi_reduce_local(const void *in, void *inout, int64_t count, const struct ompi_datatype *type,
                      const struct ompi_op *op)
{
    if (count && in == inout)
        return opal_fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");
    struct ompi_reducer reducer;
    int status = ompi_reducer_init(&reducer, op, type);
    if (!status && reducer.kernel && type->predefined && type->dense)
        return ompi_reducer_apply_packed(&reducer, in, inout, inout, (size_t)(count * type->size));
    return status ? status : ompi_reducer_apply(&reducer, in, inout, inout, count);
}
