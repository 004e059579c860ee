/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/datatype/recipe.h"

#include "ompi/datatype/named.h"

#include <stdlib.h>
#include <string.h>

struct ompi_allocation {
    SLIST_ENTRY(ompi_allocation) link;
    int64_t data[];
};

/* A derived type and its recipe are one piece of memory. */
struct derived {
    struct ompi_datatype type;
    struct ompi_recipe recipe;
};

void *ompi_recipe_allocate(struct ompi_recipe *recipe, int64_t count, size_t size)
{
    if ((size_t)count > PTRDIFF_MAX / size)
        return NULL;
    struct ompi_allocation *allocation = malloc(sizeof *allocation + count * size);
    if (!allocation)
        return NULL;
    SLIST_INSERT_HEAD(&recipe->allocations, allocation, link);
    return allocation->data;
}

static int copy_arguments(struct ompi_recipe *to, const struct ompi_recipe *from)
{
    int64_t length = 0;
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++)
        length += from->arguments[i].length;
    int64_t *values = ompi_recipe_allocate(to, length, sizeof *values);
    if (!values)
        return opal_fail_memory();
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++) {
        const struct ompi_argument *argument = &from->arguments[i];
        to->arguments[i] =
            (struct ompi_argument){argument->sort, argument->length, OMPI_COUNTS(values)};
        for (int64_t j = 0; j < argument->length; j++)
            *values++ = ompi_counts_at(argument->values, j);
    }
    return MPI_SUCCESS;
}

static int copy_types(struct ompi_recipe *to, const struct ompi_recipe *from)
{
    to->types = ompi_recipe_allocate(to, from->type_count, sizeof(struct ompi_datatype *));
    if (!to->types)
        return opal_fail_memory();
    int64_t deepest = 0;
    for (int64_t i = 0; i < from->type_count; i++) {
        struct ompi_datatype *type = from->types[i];
        ompi_datatype_retain(type);
        to->types[to->type_count++] = type;
        if (type->recipe)
            deepest = OPAL_MAX(deepest, type->recipe->depth);
    }
    to->depth = deepest + OPAL_MAX(from->depth, 1);
    if (to->depth > OMPI_MAX_NESTING)
        return opal_fail(MPI_ERR_TYPE, "datatypes cannot be nested more than %d levels deep",
                         OMPI_MAX_NESTING);
    return MPI_SUCCESS;
}

int ompi_datatype_create(const struct ompi_recipe *recipe, struct ompi_datatype **type)
{
    struct derived *derived = malloc(sizeof *derived);
    if (!derived)
        return opal_fail_memory();
    derived->recipe =
        (struct ompi_recipe){.combiner = recipe->combiner, .large = recipe->large, .handles = 1};
    derived->type = (struct ompi_datatype){
        .object = {OMPI_KIND_DATATYPE},
        .handle = (MPI_Datatype)&derived->type,
        .refs = 1,
        .recipe = &derived->recipe,
    };
    int status = copy_types(&derived->recipe, recipe);
    if (!status)
        status = copy_arguments(&derived->recipe, recipe);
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
    for (int64_t i = 0; i < recipe->type_count; i++)
        ompi_datatype_release(recipe->types[i]);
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
        member->type = type->basic ? ompi_datatype_basic(type) : recipe->types[0];
        member->count = type->size / member->type->size;
    } else {
        if (index >= recipe->type_count)
            return false;
        member->type = recipe->types[index];
        member->count = ompi_counts_at(recipe->arguments[1].values, index);
    }
    return true;
}
