/* SPDX-License-Identifier: BSD-3-Clause */
/* How a derived type was made: its constructor's arguments, for decoding and for its signature. */
#pragma once

#include "ompi/datatype/datatype.h"
#include "ompi/mpi/counts.h"

#include <sys/queue.h>

enum {
    OMPI_MAX_NESTING = 2000, /* walks over a type recurse, so this bounds their use of the stack */
    OMPI_MAX_ARGUMENTS = 8,
};

/* An argument's type in the plain form of a constructor. In the _c form, all but the integers are
 * large counts.
 */
enum ompi_argument_sort { OMPI_ARGUMENT_INTEGER, OMPI_ARGUMENT_COUNT, OMPI_ARGUMENT_ADDRESS };

struct ompi_argument {
    enum ompi_argument_sort sort;
    int64_t length;
    struct ompi_counts values;
};

#define OMPI_ARGUMENT(sort, array, length)                 \
    {                                                      \
        OMPI_ARGUMENT_##sort, (length), OMPI_COUNTS(array) \
    }

/* As a constructor gets it, a recipe points at the caller's arguments. A type keeps a copy. */
struct ompi_recipe {
    int combiner;
    int64_t type_count;
    const MPI_Datatype *types;
    struct ompi_argument arguments[OMPI_MAX_ARGUMENTS]; /* in the order of the call */

    bool large;    /* made by a _c call */
    int64_t depth; /* of nesting, where each dimension of an array is a level */
    int handles;   /* held by the program: MPI_Type_get_contents gives out more */
    SLIST_HEAD(, ompi_allocation) allocations;
};

#define OMPI_RECIPE(combiner, types, type_count, ...) \
    (&(struct ompi_recipe){MPI_COMBINER_##combiner, (type_count), (types), {__VA_ARGS__}})

static inline int64_t ompi_recipe_value(const struct ompi_recipe *recipe, int argument,
                                        int64_t index)
{
    return ompi_counts_at(recipe->arguments[argument].values, index);
}

static inline struct ompi_datatype *ompi_recipe_type(const struct ompi_recipe *recipe,
                                                     int64_t index)
{
    return ompi_datatype_from(recipe->types[index]);
}

/* A type with a copy of the recipe and, so far, no shape. */
OPAL_MUST_CHECK int ompi_datatype_create(const struct ompi_recipe *recipe,
                                         struct ompi_datatype **type);

/* Memory that lasts as long as the recipe's type, or NULL. */
void *ompi_recipe_allocate(struct ompi_recipe *recipe, int64_t count, size_t size);

/* The same in two steps, for memory that may turn out not to be needed. */
void *ompi_draft_create(int64_t count, size_t size);
void ompi_draft_destroy(void *draft);
void *ompi_recipe_keep(struct ompi_recipe *recipe, void *draft);

/* A type's signature is that of its members, in order. */
struct ompi_member {
    const struct ompi_datatype *type;
    int64_t count;
};

/* False past the last member. Named types other than pairs have none. The type has data. */
bool ompi_datatype_member(const struct ompi_datatype *type, int64_t index,
                          struct ompi_member *member);
