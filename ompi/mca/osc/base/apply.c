/* SPDX-License-Identifier: BSD-3-Clause */
/* What an operation does to memory. */
#include "ompi/mca/osc/osc.h"

enum { TILE_SIZE = 8192 };

/* Kernels take packed data, so a side that has gaps goes through a tile. */
static void combine(struct ompi_rma *rma)
{
    _Alignas(OPAL_CACHE_LINE) char operands[TILE_SIZE], values[TILE_SIZE];
    struct ompi_cursor *origin = &rma->origin, *target = &rma->target;
    size_t most = origin->type || target->type ? TILE_SIZE - TILE_SIZE % rma->reducer.unit
                                               : ompi_cursor_left(target);
    while (ompi_cursor_left(target)) {
        size_t size = OPAL_MIN(ompi_cursor_left(target), most);
        const char *operand = origin->type ? operands : ompi_cursor_run(origin);
        char *value = target->type ? values : ompi_cursor_run(target);
        if (origin->type)
            ompi_cursor_gather(origin, operands, size);
        if (target->type)
            ompi_cursor_gather(target, values, size);
        rma->reducer.kernel(operand, value, value, size);
        if (target->type)
            ompi_cursor_scatter(target, values, size);
        origin->offset += size;
        target->offset += size;
    }
}

void ompi_rma_apply(struct ompi_rma *rma)
{
    size_t size = ompi_cursor_left(&rma->target);
    if (ompi_cursor_left(&rma->result)) {
        struct ompi_cursor before = rma->target;
        ompi_cursor_copy(&rma->result, &before, size);
    }
    if (!ompi_cursor_left(&rma->origin))
        return;
    if (rma->kind == OMPI_RMA_SWAP &&
        memcmp(ompi_cursor_run(&rma->target), ompi_cursor_run(&rma->origin) + size, size) != 0)
        return;
    if (rma->kind == OMPI_RMA_ACCUMULATE && rma->reducer.op->handle != MPI_REPLACE)
        combine(rma);
    else
        ompi_cursor_copy(&rma->target, &rma->origin, size);
}

int ompi_rma_decode(struct ompi_rma *rma, struct ompi_rma_reduction reduction)
{
    if (rma->kind != OMPI_RMA_ACCUMULATE)
        return MPI_SUCCESS;
    MPI_Op op = (MPI_Op)(uintptr_t)reduction.op;
    MPI_Datatype type = (MPI_Datatype)(uintptr_t)reduction.type;
    if (!ompi_handle_is_predefined(op) || !ompi_op_from(op) || !ompi_handle_is_predefined(type) ||
        !ompi_datatype_from(type))
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "an accumulate came with an unknown op or datatype");
    return ompi_reducer_init_one_sided(&rma->reducer, ompi_op_from(op), ompi_datatype_from(type));
}
