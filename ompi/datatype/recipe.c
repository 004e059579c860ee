/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/recipe.h"

#include "ompi/datatype/named.h"
#include "opal/util/copy.h"

#include <inttypes.h>
#include <stdlib.h>

struct ompi_allocation {
    SLIST_ENTRY(ompi_allocation) link;
    int64_t data[];
};

/* A derived type and its recipe are one piece of memory. */
struct derived {
    struct ompi_datatype type;
    struct ompi_recipe recipe;
    int64_t arrays[]; /* the recipe's types, and then its arguments */
};

void *ompi_draft_create(int64_t count, size_t size)
{
    if ((size_t)count > PTRDIFF_MAX / size)
        return NULL;
    struct ompi_allocation *allocation = malloc(sizeof *allocation + count * size);
    return allocation ? allocation->data : NULL;
}

void ompi_draft_destroy(void *draft)
{
    if (draft)
        free(OPAL_CONTAINER_OF(draft, struct ompi_allocation, data));
}

void *ompi_recipe_keep(struct ompi_recipe *recipe, void *draft)
{
    if (draft) {
        struct ompi_allocation *allocation = OPAL_CONTAINER_OF(draft, struct ompi_allocation, data);
        SLIST_INSERT_HEAD(&recipe->allocations, allocation, link);
    }
    return draft;
}

void *ompi_recipe_allocate(struct ompi_recipe *recipe, int64_t count, size_t size)
{
    return ompi_recipe_keep(recipe, ompi_draft_create(count, size));
}

static size_t size_of_values(const struct ompi_argument *argument)
{
    return (size_t)argument->length * (argument->values.wide ? sizeof(int64_t) : sizeof(int));
}

static size_t size_of_arrays(const struct ompi_recipe *recipe)
{
    size_t total = (size_t)recipe->type_count * sizeof(MPI_Datatype);
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++)
        total += OPAL_ROUND_UP(size_of_values(&recipe->arguments[i]), sizeof(int64_t));
    return total;
}

static void copy_arguments(struct ompi_recipe *to, const struct ompi_recipe *from, char *values)
{
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++) {
        const struct ompi_argument *argument = &from->arguments[i];
        size_t size = size_of_values(argument);
        to->arguments[i] = *argument;
        to->arguments[i].values.values = values;
        to->large |= argument->sort == OMPI_ARGUMENT_COUNT && argument->values.wide;
        opal_copy_small(values, argument->values.values, size);
        values += OPAL_ROUND_UP(size, sizeof(int64_t));
    }
}

static int copy_types(struct ompi_recipe *to, const struct ompi_recipe *from, MPI_Datatype *handles)
{
    to->types = handles;
    for (int64_t i = 0; i < from->type_count; i++) {
        struct ompi_datatype *type = ompi_recipe_type(from, i);
        if (!type)
            return opal_fail(MPI_ERR_TYPE, "array_of_types[%" PRId64 "] is not a valid datatype",
                             i);
        ompi_datatype_retain(type);
        handles[to->type_count++] = type->handle;
        if (type->recipe)
            to->depth = OPAL_MAX(to->depth, type->recipe->depth);
    }
    return MPI_SUCCESS;
}

static int add_depth(struct ompi_recipe *recipe)
{
    bool array =
        recipe->combiner == MPI_COMBINER_SUBARRAY || recipe->combiner == MPI_COMBINER_DARRAY;
    recipe->depth += array ? recipe->arguments[3].length : 1;
    if (recipe->depth > OMPI_MAX_NESTING)
        return opal_fail(MPI_ERR_TYPE, "datatypes cannot be nested more than %d levels deep",
                         OMPI_MAX_NESTING);
    return MPI_SUCCESS;
}

/* Clearing the arguments too, which are about to be copied, would be a fifth of a small type's
 * cost. */
static void start_recipe(struct ompi_recipe *recipe, int combiner)
{
    recipe->combiner = combiner;
    recipe->type_count = recipe->depth = 0;
    recipe->large = false;
    recipe->handles = 1;
    SLIST_INIT(&recipe->allocations);
}

int ompi_datatype_create(const struct ompi_recipe *recipe, struct ompi_datatype **type)
{
    struct derived *derived = malloc(sizeof *derived + size_of_arrays(recipe));
    if (!derived)
        return opal_fail_memory();
    MPI_Datatype *types = (MPI_Datatype *)derived->arrays;
    start_recipe(&derived->recipe, recipe->combiner);
    copy_arguments(&derived->recipe, recipe, (char *)(types + recipe->type_count));
    derived->type = (struct ompi_datatype){
        .object = {OMPI_KIND_DATATYPE},
        .handle = (MPI_Datatype)&derived->type,
        .refs = 1,
        .recipe = &derived->recipe,
    };
    int status = copy_types(&derived->recipe, recipe, types);
    if (!status)
        status = add_depth(&derived->recipe);
    if (status)
        ompi_datatype_destroy(&derived->type);
    else
        *type = &derived->type;
    return status;
}

void ompi_datatype_destroy(struct ompi_datatype *type)
{
    struct ompi_recipe *recipe = type->recipe;
    ompi_object_retire(&type->object);
    ompi_attributes_drop(&type->attributes);
    for (int64_t i = 0; i < recipe->type_count; i++)
        ompi_datatype_release(ompi_recipe_type(recipe, i));
    while (!SLIST_EMPTY(&recipe->allocations)) {
        struct ompi_allocation *allocation = SLIST_FIRST(&recipe->allocations);
        SLIST_REMOVE_HEAD(&recipe->allocations, link);
        free(allocation);
    }
    free(type->name);
    free(type);
}

bool ompi_datatype_member(const struct ompi_datatype *type, int64_t index,
                          struct ompi_member *member)
{
    const struct ompi_recipe *recipe = type->recipe;
    if (!recipe) {
        if (type->family != OMPI_FAMILY_PAIR || index > 1)
            return false;
        const struct ompi_pair *pair = ompi_pair_members(type->handle);
        *member = (struct ompi_member){ompi_datatype_from(index ? pair->index : pair->value), 1};
    } else if (type->basic || recipe->combiner != MPI_COMBINER_STRUCT) {
        if (index > 0)
            return false;
        member->type = type->basic ? ompi_datatype_basic(type) : ompi_recipe_type(recipe, 0);
        member->count = type->size / member->type->size;
    } else {
        if (index >= recipe->type_count)
            return false;
        member->type = ompi_recipe_type(recipe, index);
        member->count = ompi_recipe_value(recipe, 1, index);
    }
    return true;
}
