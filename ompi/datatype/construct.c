/* SPDX-License-Identifier: BSD-3-Clause */
/* The constructors: what each one's arguments mean, as steps on shapes. */
#include "ompi/datatype/arrays.h"
#include "ompi/datatype/calls.h"

#include <inttypes.h>

struct constructor {
    struct ompi_shape (*compile)(struct ompi_build *build, const struct ompi_recipe *recipe);
    int (*check)(const struct ompi_recipe *recipe); /* optional: what the bindings cannot check */
};

/* The arguments of the constructors that are made of blocks. */
enum { COUNT, LENGTHS, DISPLACEMENTS };

static struct ompi_shape block_of(struct ompi_build *build, const struct ompi_datatype *type,
                                  int64_t length)
{
    struct ompi_shape shape = ompi_shape_of(type);
    ompi_shape_repeat(build, &shape, (struct ompi_copies){length, type->extent});
    return shape;
}

static int64_t displacement_unit(const struct ompi_recipe *recipe)
{
    bool bytes = recipe->arguments[DISPLACEMENTS].sort == OMPI_ARGUMENT_ADDRESS;
    return bytes ? 1 : ompi_recipe_type(recipe, 0)->extent;
}

/* A stride or displacement in bytes. */
static inline int64_t displacement(struct ompi_build *build, const struct ompi_recipe *recipe,
                                   int64_t index)
{
    return ompi_build_product(build, ompi_recipe_value(recipe, DISPLACEMENTS, index),
                              displacement_unit(recipe));
}

static struct ompi_shape compile_dup(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    return ompi_shape_of(ompi_recipe_type(recipe, 0));
}

static struct ompi_shape compile_resized(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    struct ompi_shape shape = ompi_shape_of(ompi_recipe_type(recipe, 0));
    ompi_shape_resize(build, &shape, ompi_recipe_value(recipe, 0, 0),
                      ompi_recipe_value(recipe, 1, 0));
    return shape;
}

static struct ompi_shape compile_contiguous(struct ompi_build *build,
                                            const struct ompi_recipe *recipe)
{
    return block_of(build, ompi_recipe_type(recipe, 0), ompi_recipe_value(recipe, COUNT, 0));
}

static struct ompi_shape compile_vector(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    int64_t count = ompi_recipe_value(recipe, COUNT, 0);
    int64_t length = count ? ompi_recipe_value(recipe, LENGTHS, 0) : 0;
    struct ompi_shape shape = block_of(build, ompi_recipe_type(recipe, 0), length);
    if (count > 1 && length)
        ompi_shape_repeat(build, &shape,
                          (struct ompi_copies){count, displacement(build, recipe, 0)});
    return shape;
}

/* Serves all the indexed forms and structs: there is one length or type, or one for each block. */
static struct ompi_shape compile_blocks(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    int64_t count = ompi_recipe_value(recipe, COUNT, 0);
    bool one_length = recipe->arguments[LENGTHS].length == 1;
    const struct ompi_datatype *only = recipe->type_count == 1 ? ompi_recipe_type(recipe, 0) : NULL;
    if (only && only->dense && only->size)
        return ompi_shape_of_runs(build,
                                  (struct ompi_runs){only, count, recipe->arguments[LENGTHS].values,
                                                     recipe->arguments[DISPLACEMENTS].values,
                                                     one_length, displacement_unit(recipe)});

    struct ompi_shape_list list = ompi_shape_list_begin(build, count);
    struct ompi_shape element;
    int64_t extent = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i < recipe->type_count) {
            element = ompi_shape_of(ompi_recipe_type(recipe, i));
            extent = ompi_recipe_type(recipe, i)->extent;
        }
        int64_t length = ompi_recipe_value(recipe, LENGTHS, one_length ? 0 : i);
        if (length)
            ompi_shape_list_add(
                build, &list, &element,
                &(struct ompi_copies){length, extent, displacement(build, recipe, i)});
    }
    return ompi_shape_list_end(build, &list);
}

static int check_lengths(const struct ompi_recipe *recipe)
{
    for (int64_t i = 0; i < recipe->arguments[LENGTHS].length; i++)
        if (ompi_recipe_value(recipe, LENGTHS, i) < 0)
            return opal_fail(MPI_ERR_ARG,
                             "array_of_blocklengths[%" PRId64 "] is %" PRId64 ", which is negative",
                             i, ompi_recipe_value(recipe, LENGTHS, i));
    return MPI_SUCCESS;
}

#define ROW(combiner) ((combiner)-MPI_COMBINER_DUP)

static const struct constructor constructors[] = {
    [ROW(MPI_COMBINER_DUP)] = {compile_dup},
    [ROW(MPI_COMBINER_RESIZED)] = {compile_resized},
    [ROW(MPI_COMBINER_CONTIGUOUS)] = {compile_contiguous},
    [ROW(MPI_COMBINER_VECTOR)] = {compile_vector},
    [ROW(MPI_COMBINER_HVECTOR)] = {compile_vector},
    [ROW(MPI_COMBINER_INDEXED)] = {compile_blocks, check_lengths},
    [ROW(MPI_COMBINER_HINDEXED)] = {compile_blocks, check_lengths},
    [ROW(MPI_COMBINER_INDEXED_BLOCK)] = {compile_blocks},
    [ROW(MPI_COMBINER_HINDEXED_BLOCK)] = {compile_blocks},
    [ROW(MPI_COMBINER_STRUCT)] = {compile_blocks, check_lengths},
    [ROW(MPI_COMBINER_SUBARRAY)] = {ompi_subarray_compile, ompi_subarray_check},
    [ROW(MPI_COMBINER_DARRAY)] = {ompi_darray_compile, ompi_darray_check},
};

int ompi_datatype_construct(const struct ompi_recipe *recipe, struct ompi_datatype **type)
{
    const struct constructor *constructor = &constructors[ROW(recipe->combiner)];
    struct ompi_build build = {0};
    int status = constructor->check ? constructor->check(recipe) : MPI_SUCCESS;
    if (status || (status = ompi_datatype_create(recipe, &build.type)))
        return status;
    struct ompi_shape shape = constructor->compile(&build, recipe);
    status = ompi_shape_finish(&build, &shape);
    if (status)
        ompi_datatype_destroy(build.type);
    else
        *type = build.type;
    return status;
}
