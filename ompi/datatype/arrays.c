/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/arrays.h"

#include <inttypes.h>

/* The arguments of the two constructors. */
enum { SUB_NDIMS, SUB_SIZES, SUB_SUBSIZES, SUB_STARTS, SUB_ORDER };
enum { D_SIZE, D_RANK, D_NDIMS, D_GSIZES, D_DISTRIBS, D_DARGS, D_PSIZES, D_ORDER };

/* What is chosen along one dimension: blocks of indices a period apart, then a shorter one. */
struct choice {
    int64_t start, blocks, length, period, rest;
};

typedef struct choice choose_fn(const struct ompi_recipe *recipe, int64_t dimension);

/* Turn the shape at one index of a dimension into that of all the chosen indices. */
static void apply_choice(struct ompi_build *build, struct ompi_shape *shape, struct choice choice,
                         int64_t stride)
{
    struct ompi_shape block = *shape;
    int64_t period = ompi_build_product(build, choice.period, stride);
    int64_t start = ompi_build_product(build, choice.start, stride);
    int64_t rest_index = choice.rest ? choice.start + choice.blocks * choice.period : 0;
    int64_t rest_start = ompi_build_product(build, rest_index, stride);
    ompi_shape_repeat(build, &block,
                      (struct ompi_copies){choice.blocks ? choice.length : 0, stride});

    struct ompi_shape_list list = ompi_shape_list_begin(build, 2);
    ompi_shape_list_add(build, &list, &block, &(struct ompi_copies){choice.blocks, period, start});
    ompi_shape_list_add(build, &list, shape,
                        &(struct ompi_copies){choice.rest, stride, rest_start});
    *shape = ompi_shape_list_end(build, &list);
}

/* sizes and order say which arguments those are. */
static struct ompi_shape compile_array(struct ompi_build *build, const struct ompi_recipe *recipe,
                                       int sizes, int order, choose_fn *choose)
{
    const struct ompi_datatype *element = ompi_recipe_type(recipe, 0);
    struct ompi_shape shape = ompi_shape_of(element);
    int64_t dimensions = recipe->arguments[sizes].length, stride = element->extent;
    bool fortran = ompi_recipe_value(recipe, order, 0) == MPI_ORDER_FORTRAN;
    for (int64_t i = 0; i < dimensions; i++) {
        int64_t dimension = fortran ? i : dimensions - 1 - i;
        apply_choice(build, &shape, choose(recipe, dimension), stride);
        stride = ompi_build_product(build, stride, ompi_recipe_value(recipe, sizes, dimension));
    }
    ompi_shape_resize(build, &shape, 0, stride);
    return shape;
}

static int check_range(const struct ompi_recipe *recipe, int argument, const char *name,
                       int64_t index, int64_t least, int64_t most)
{
    int64_t value = ompi_recipe_value(recipe, argument, index);
    if (value >= least && value <= most)
        return MPI_SUCCESS;
    return opal_fail(MPI_ERR_ARG, "%s[%" PRId64 "] is %" PRId64 ", but must be at %s %" PRId64,
                     name, index, value, value < least ? "least" : "most",
                     value < least ? least : most);
}

int ompi_subarray_check(const struct ompi_recipe *recipe)
{
    for (int64_t i = 0; i < recipe->arguments[SUB_SIZES].length; i++) {
        int64_t size = ompi_recipe_value(recipe, SUB_SIZES, i);
        int64_t subsize = ompi_recipe_value(recipe, SUB_SUBSIZES, i);
        if (check_range(recipe, SUB_SIZES, "array_of_sizes", i, 0, INT64_MAX) ||
            check_range(recipe, SUB_SUBSIZES, "array_of_subsizes", i, 0, size) ||
            check_range(recipe, SUB_STARTS, "array_of_starts", i, 0, size - subsize))
            return MPI_ERR_ARG;
    }
    return MPI_SUCCESS;
}

static struct choice choose_range(const struct ompi_recipe *recipe, int64_t dimension)
{
    return (struct choice){
        .start = ompi_recipe_value(recipe, SUB_STARTS, dimension),
        .blocks = 1,
        .length = ompi_recipe_value(recipe, SUB_SUBSIZES, dimension),
    };
}

struct ompi_shape ompi_subarray_compile(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    return compile_array(build, recipe, SUB_SIZES, SUB_ORDER, choose_range);
}

/* The shortest block with which one round of the processes covers the dimension. */
static int64_t covering_block(const struct ompi_recipe *recipe, int64_t dimension)
{
    int64_t size = ompi_recipe_value(recipe, D_GSIZES, dimension);
    return size ? (size - 1) / ompi_recipe_value(recipe, D_PSIZES, dimension) + 1 : 1;
}

static int check_distribution(const struct ompi_recipe *recipe, int64_t dimension)
{
    int64_t distribution = ompi_recipe_value(recipe, D_DISTRIBS, dimension);
    if (distribution == MPI_DISTRIBUTE_NONE)
        return MPI_SUCCESS;
    if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return opal_fail(MPI_ERR_ARG,
                         "array_of_distribs[%" PRId64 "] is %" PRId64
                         ", which is not MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE",
                         dimension, distribution);
    if (ompi_recipe_value(recipe, D_DARGS, dimension) == MPI_DISTRIBUTE_DFLT_DARG)
        return MPI_SUCCESS;
    int64_t least = distribution == MPI_DISTRIBUTE_BLOCK ? covering_block(recipe, dimension) : 1;
    return check_range(recipe, D_DARGS, "array_of_dargs", dimension, least, INT64_MAX);
}

int ompi_darray_check(const struct ompi_recipe *recipe)
{
    int64_t size = ompi_recipe_value(recipe, D_SIZE, 0), grid = 1;
    for (int64_t i = 0; i < recipe->arguments[D_GSIZES].length && grid <= size; i++) {
        if (check_range(recipe, D_GSIZES, "array_of_gsizes", i, 0, INT64_MAX) ||
            check_range(recipe, D_PSIZES, "array_of_psizes", i, 1, INT64_MAX) ||
            check_distribution(recipe, i))
            return MPI_ERR_ARG;
        grid *= ompi_recipe_value(recipe, D_PSIZES, i);
    }
    if (grid != size)
        return opal_fail(MPI_ERR_ARG,
                         "size is %" PRId64 ", which is not the product of array_of_psizes", size);
    return MPI_SUCCESS;
}

/* Every distribution is a cyclic one, with some length of block. */
static int64_t block_length(const struct ompi_recipe *recipe, int64_t dimension)
{
    int64_t distribution = ompi_recipe_value(recipe, D_DISTRIBS, dimension);
    int64_t argument = ompi_recipe_value(recipe, D_DARGS, dimension);
    if (distribution == MPI_DISTRIBUTE_NONE)
        return OPAL_MAX(ompi_recipe_value(recipe, D_GSIZES, dimension), 1);
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_BLOCK ? covering_block(recipe, dimension) : 1;
}

/* The grid of processes is in C order, whatever that of the array. */
static int64_t coordinate(const struct ompi_recipe *recipe, int64_t dimension)
{
    int64_t rank = ompi_recipe_value(recipe, D_RANK, 0);
    for (int64_t i = dimension + 1; i < recipe->arguments[D_PSIZES].length; i++)
        rank /= ompi_recipe_value(recipe, D_PSIZES, i);
    return rank % ompi_recipe_value(recipe, D_PSIZES, dimension);
}

static struct choice choose_share(const struct ompi_recipe *recipe, int64_t dimension)
{
    int64_t size = ompi_recipe_value(recipe, D_GSIZES, dimension);
    int64_t processes = ompi_recipe_value(recipe, D_PSIZES, dimension);
    int64_t length = block_length(recipe, dimension), mine = coordinate(recipe, dimension);
    int64_t whole = size / length; /* blocks; the short one after them is dealt next */
    struct choice choice = {
        .blocks = whole / processes + (mine < whole % processes),
        .length = length,
        .rest = mine == whole % processes ? size % length : 0,
    };
    if (choice.blocks || choice.rest)
        choice.start = mine * length;
    if (choice.blocks + (choice.rest > 0) > 1)
        choice.period = processes * length;
    return choice;
}

struct ompi_shape ompi_darray_compile(struct ompi_build *build, const struct ompi_recipe *recipe)
{
    return compile_array(build, recipe, D_GSIZES, D_ORDER, choose_share);
}
