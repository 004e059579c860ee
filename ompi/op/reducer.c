/* SPDX-License-Identifier: BSD-3-Clause */
/* Applying operations to buffers. Kernels work on packed data and users' functions on data laid out
 * by its type, so each needs a copy when it meets the other form.
 */
#include "ompi/datatype/cursor.h"
#include "ompi/op/kernels.h"

#include <limits.h>
#include <stdlib.h>

enum { TILE_SIZE = 4096, SCRATCH_SIZE = 64 * 1024 };

static OPAL_COLD int explain_mismatch(const struct ompi_op *op, const struct ompi_datatype *type)
{
    const struct ompi_datatype *basic = ompi_datatype_basic(type);
    if (op->handle == MPI_REPLACE || op->handle == MPI_NO_OP)
        return opal_fail(MPI_ERR_OP, "%s is only for one-sided calls", ompi_op_label(op));
    if (!basic)
        return opal_fail(MPI_ERR_OP, "%s does not apply to %s, which mixes several basic types",
                         ompi_op_label(op), ompi_datatype_label(type));
    return opal_fail(MPI_ERR_OP, "%s does not apply to %s", ompi_op_label(op),
                     ompi_datatype_label(basic));
}

int ompi_reducer_init(struct ompi_reducer *reducer, const struct ompi_op *op,
                      const struct ompi_datatype *type)
{
    *reducer = (struct ompi_reducer){.op = op, .type = type, .unit = OPAL_MAX(type->size, 1)};
    if (!op->predefined)
        return MPI_SUCCESS;
    const struct ompi_datatype *basic = ompi_datatype_basic(type);
    if (OPAL_LIKELY(basic)) {
        reducer->kernel = ompi_kernel_find(op->handle, basic);
        reducer->unit = basic->size;
    } else if (!type->size) {
        reducer->kernel = ompi_kernel_second;
    }
    return reducer->kernel ? MPI_SUCCESS : explain_mismatch(op, type);
}

int ompi_reducer_init_one_sided(struct ompi_reducer *reducer, const struct ompi_op *op,
                                const struct ompi_datatype *type)
{
    if (!op->predefined)
        return opal_fail(MPI_ERR_OP, "one-sided calls take only predefined operations");
    if (op->handle != MPI_REPLACE && op->handle != MPI_NO_OP)
        return ompi_reducer_init(reducer, op, type);
    const struct ompi_datatype *basic = ompi_datatype_basic(type);
    *reducer = (struct ompi_reducer){
        .kernel = op->handle == MPI_REPLACE ? ompi_kernel_first : ompi_kernel_second,
        .op = op,
        .type = type,
        .unit = basic ? basic->size : 1,
    };
    return MPI_SUCCESS;
}

static void *element(const void *buffer, int64_t index, const struct ompi_datatype *type)
{
    return (void *)((uintptr_t)buffer + index * type->extent);
}

/* inout = in op inout */
static void call_user(const struct ompi_reducer *reducer, const void *in, void *inout,
                      int64_t count)
{
    const struct ompi_datatype *type = reducer->type;
    union {
        MPI_Datatype in_c;
        MPI_Fint in_fortran;
    } handle = {type->handle};
    if (reducer->op->is_fortran)
        handle.in_fortran = ompi_handle_to_int(type->handle);
    if (reducer->op->large_function) {
        MPI_Count length = count;
        reducer->op->large_function((void *)in, inout, &length, &handle.in_c);
        return;
    }
    for (int64_t done = 0; done < count; done += INT_MAX) {
        int length = (int)OPAL_MIN(count - done, INT_MAX);
        reducer->op->function(element(in, done, type), element(inout, done, type), &length,
                              &handle.in_c);
    }
}

static struct ompi_cursor slice(struct ompi_cursor cursor, size_t offset)
{
    cursor.offset = offset;
    return cursor;
}

static void copy(struct ompi_cursor to, struct ompi_cursor from, size_t size)
{
    ompi_cursor_copy(&to, &from, size);
}

/* Apply a user's operation through two buffers of our own, a few elements at a time. */
static int call_user_on_copies(const struct ompi_reducer *reducer, struct ompi_cursor a,
                               struct ompi_cursor b, struct ompi_cursor out)
{
    const struct ompi_datatype *type = reducer->type;
    int64_t count = (int64_t)out.size / type->size, first;
    int64_t batch = OPAL_MIN(count, SCRATCH_SIZE / (llabs(type->extent) + 1) + 1);
    size_t span = ompi_datatype_span(type, batch, &first);

    /* Functions often assign whole structs, so the padding around the data must exist too. */
    int64_t padding = OPAL_MIN(llabs(type->extent), SCRATCH_SIZE);
    int64_t origin = (first - padding) & -OPAL_CACHE_LINE;
    size_t room = OPAL_ROUND_UP(first - origin + span + padding, OPAL_CACHE_LINE);
    char *memory = aligned_alloc(OPAL_CACHE_LINE, 2 * room);
    if (!memory)
        return opal_fail_memory();
    void *in = (void *)((uintptr_t)memory - origin), *inout = (void *)((uintptr_t)in + room);

    for (int64_t done = 0; done < count; done += batch) {
        int64_t step = OPAL_MIN(count - done, batch);
        size_t offset = done * type->size, size = step * type->size;
        copy(ompi_cursor_of(in, step, type), slice(a, offset), size);
        copy(ompi_cursor_of(inout, step, type), slice(b, offset), size);
        call_user(reducer, in, inout, step);
        copy(slice(out, offset), ompi_cursor_of(inout, step, type), size);
    }
    free(memory);
    return MPI_SUCCESS;
}

static void call_kernel_on_tiles(const struct ompi_reducer *reducer, struct ompi_cursor a,
                                 struct ompi_cursor b, struct ompi_cursor out)
{
    _Alignas(OPAL_CACHE_LINE) char x[TILE_SIZE], y[TILE_SIZE];
    size_t tile = TILE_SIZE - TILE_SIZE % reducer->unit;
    while (ompi_cursor_left(&out)) {
        size_t size = OPAL_MIN(ompi_cursor_left(&out), tile);
        ompi_cursor_pack(&a, x, size);
        ompi_cursor_pack(&b, y, size);
        reducer->kernel(x, y, y, size);
        ompi_cursor_unpack(&out, y, size);
    }
}

int ompi_reducer_apply(const struct ompi_reducer *reducer, const void *a, const void *b, void *out,
                       int64_t count)
{
    const struct ompi_datatype *type = reducer->type;
    MPI_Op op = reducer->op->handle;
    struct ompi_cursor left = ompi_cursor_of(a, count, type);
    struct ompi_cursor right = ompi_cursor_of(b, count, type);
    struct ompi_cursor result = ompi_cursor_of(out, count, type);
    if (!result.size)
        return MPI_SUCCESS;
    if (reducer->kernel && !result.type) {
        reducer->kernel(left.base, right.base, result.base, result.size);
    } else if (type->family == OMPI_FAMILY_PAIR && (op == MPI_MINLOC || op == MPI_MAXLOC)) {
        ompi_kernel_find_for_pair(op, type->handle, true)(a, b, out, result.size);
    } else if (reducer->kernel) {
        call_kernel_on_tiles(reducer, left, right, result);
    } else if (out == a && out != b) {
        /* Swapping the operands could round differently from a rank that does not. */
        return call_user_on_copies(reducer, left, right, result);
    } else {
        if (out != b)
            copy(result, right, result.size);
        call_user(reducer, a, out, count);
    }
    return MPI_SUCCESS;
}

int ompi_reducer_call_packed(const struct ompi_reducer *reducer, const void *a, const void *b,
                             void *out, size_t size)
{
    const struct ompi_datatype *type = reducer->type;
    bool aligned = ((uintptr_t)a | (uintptr_t)out) % type->alignment == 0;
    if (!size)
        return MPI_SUCCESS;
    if (type->dense && type->true_lb == 0 && aligned)
        return ompi_reducer_apply(reducer, a, b, out, (int64_t)size / type->size);
    return call_user_on_copies(reducer, ompi_cursor_of_bytes(a, size),
                               ompi_cursor_of_bytes(b, size), ompi_cursor_of_bytes(out, size));
}
