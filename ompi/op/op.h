/* SPDX-License-Identifier: BSD-3-Clause */
/* Reduction operations. */
#pragma once

#include "ompi/datatype/datatype.h"

struct ompi_op {
    struct ompi_object object;
    MPI_Op handle;
    bool commutative;
    bool predefined;
    bool is_fortran; /* the function takes the datatype as an integer */
    int refs;        /* not kept for predefined operations */
    /* A user's operation has one of these. */
    MPI_User_function *function;
    MPI_User_function_c *large_function;
};

/* The predefined operations, by handle. Slots between them have no handle. */
enum { OMPI_OP_FIRST = 0x20, OMPI_OP_SLOTS = 0x20 };
extern struct ompi_op ompi_named_ops[OMPI_OP_SLOTS];

/* NULL for MPI_OP_NULL and handles that are not valid. */
static inline struct ompi_op *ompi_op_from(MPI_Op handle)
{
    uintptr_t slot = (uintptr_t)handle - OMPI_OP_FIRST;
    if (OPAL_LIKELY(slot < OMPI_OP_SLOTS))
        return ompi_named_ops[slot].handle ? &ompi_named_ops[slot] : NULL;
    return ompi_handle_is_predefined(handle) ? NULL : ompi_object_from(handle, OMPI_KIND_OP);
}

static inline MPI_Op ompi_op_handle(const struct ompi_op *op)
{
    return op ? op->handle : MPI_OP_NULL;
}

/* For messages. */
const char *ompi_op_label(const struct ompi_op *op);

void ompi_op_destroy(struct ompi_op *op);

static inline void ompi_op_retain(struct ompi_op *op)
{
    if (!op->predefined)
        op->refs++;
}

static inline void ompi_op_release(struct ompi_op *op)
{
    if (!op->predefined && --op->refs == 0)
        ompi_op_destroy(op);
}

/* out = a op b over size bytes of packed basic elements, at any alignment. out may be a or b, but
 * must not overlap them otherwise.
 */
typedef void ompi_kernel_fn(const void *a, const void *b, void *out, size_t size);

/* An operation matched with a type. It is plain data, which op and type must outlive. */
struct ompi_reducer {
    ompi_kernel_fn *kernel; /* NULL for a user's operation */
    const struct ompi_op *op;
    const struct ompi_datatype *type;
    size_t unit; /* packed data may be cut at multiples of this many bytes */
};

/* Fails with MPI_ERR_OP if op does not apply to type. MPI_REPLACE and MPI_NO_OP apply only in the
 * form for one-sided calls, where a is the origin and b the target, and users' operations do not.
 */
OPAL_MUST_CHECK int ompi_reducer_init(struct ompi_reducer *reducer, const struct ompi_op *op,
                                      const struct ompi_datatype *type);
OPAL_MUST_CHECK int ompi_reducer_init_one_sided(struct ompi_reducer *reducer,
                                                const struct ompi_op *op,
                                                const struct ompi_datatype *type);

/* out = a op b, where a comes from the lower ranks and out may be a or b. Each is a buffer of count
 * elements of the type. Fails only when memory runs out, and only with a user's operation.
 */
int ompi_reducer_apply(const struct ompi_reducer *reducer, const void *a, const void *b, void *out,
                       int64_t count);

int ompi_reducer_call_packed(const struct ompi_reducer *reducer, const void *a, const void *b,
                             void *out, size_t size);

/* The same on packed data, whose size is a multiple of the unit. */
static inline int ompi_reducer_apply_packed(const struct ompi_reducer *reducer, const void *a,
                                            const void *b, void *out, size_t size)
{
    if (!reducer->kernel)
        return ompi_reducer_call_packed(reducer, a, b, out, size);
    reducer->kernel(a, b, out, size);
    return MPI_SUCCESS;
}
