/* SPDX-License-Identifier: BSD-3-Clause */
/* The compiler of datatypes. A shape is a typemap in compiled form, and every constructor is a few
 * steps on shapes: repeat, join and resize.
 */
#pragma once

#include "ompi/datatype/datatype.h"
#include "ompi/mpi/counts.h"

/* All zero is the empty typemap. */
struct ompi_shape {
    int64_t size, elements, external_size;
    int64_t lb, ub; /* where explicit; otherwise ub is the end of the parts with their padding */
    int64_t true_lb, true_ub;
    uint8_t bounds, alignment;
    MPI_Datatype basic;
    struct ompi_loop loop;
    const struct ompi_loop *stored; /* a lasting copy of loop, if there is one */
};

/* The making of one type. Steps note a failure here and go on with an empty or harmless shape, so
 * that it is checked once, by ompi_shape_finish().
 */
struct ompi_build {
    struct ompi_datatype *type; /* owns the memory of the loops */
    bool overflow, no_memory;
};

static inline int64_t ompi_build_product(struct ompi_build *build, int64_t a, int64_t b)
{
    if (OPAL_UNLIKELY(__builtin_mul_overflow(a, b, &a)))
        build->overflow = true;
    return a;
}

/* The type must outlive the one that is being built. */
struct ompi_shape ompi_shape_of(const struct ompi_datatype *type);

/* Copies of a shape, stride bytes apart, of which the first is displaced by that many bytes. */
struct ompi_copies {
    int64_t count, stride, first;
};

void ompi_shape_repeat(struct ompi_build *build, struct ompi_shape *shape,
                       struct ompi_copies copies);
void ompi_shape_resize(struct ompi_build *build, struct ompi_shape *shape, int64_t lb,
                       int64_t extent);

/* Shapes being joined, one after the other. */
struct ompi_shape_list {
    struct ompi_shape whole;
    struct ompi_loop *parts;
    int64_t count;
    int64_t touching; /* runs that begin where the one before ends */
};

struct ompi_shape_list ompi_shape_list_begin(struct ompi_build *build, int64_t capacity);
void ompi_shape_list_add(struct ompi_build *build, struct ompi_shape_list *list,
                         const struct ompi_shape *shape, const struct ompi_copies *copies);
struct ompi_shape ompi_shape_list_end(struct ompi_build *build, struct ompi_shape_list *list);

/* Blocks of one dense type, each of which is therefore a run. */
struct ompi_runs {
    const struct ompi_datatype *type;
    int64_t count;
    struct ompi_counts lengths, displacements;
    bool one_length; /* for all blocks */
    int64_t unit;    /* of the displacements, in bytes */
};

/* What a list of them gives, with much less work for each. */
struct ompi_shape ompi_shape_of_runs(struct ompi_build *build, struct ompi_runs runs);

/* Give the type its shape, or explain what went wrong. */
OPAL_MUST_CHECK int ompi_shape_finish(struct ompi_build *build, const struct ompi_shape *shape);
