/* SPDX-License-Identifier: BSD-3-Clause */
/* Giving a type's recipe back to the program. */
#include "ompi/datatype/calls.h"

#include <inttypes.h>

/* The three arrays that numbers are returned in. */
enum array { INTEGERS, ADDRESSES, LARGE_COUNTS, ARRAYS };

static enum array array_of(const struct ompi_recipe *recipe, int argument)
{
    enum ompi_argument_sort sort = recipe->arguments[argument].sort;
    if (recipe->large)
        return sort == OMPI_ARGUMENT_INTEGER ? INTEGERS : LARGE_COUNTS;
    return sort == OMPI_ARGUMENT_ADDRESS ? ADDRESSES : INTEGERS;
}

static int measure(const struct ompi_recipe *recipe, bool large, int64_t lengths[ARRAYS])
{
    if (recipe->large && !large)
        return opal_fail(MPI_ERR_TYPE, "the datatype was made with large counts, so it needs the "
                                       "_c form of this call");
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++)
        lengths[array_of(recipe, i)] += recipe->arguments[i].length;
    return MPI_SUCCESS;
}

int ompi_datatype_envelope(const struct ompi_datatype *type, int64_t *integers, int64_t *addresses,
                           int64_t *large_counts, int64_t *datatypes, int *combiner)
{
    static const struct ompi_recipe named = {.combiner = MPI_COMBINER_NAMED};
    const struct ompi_recipe *recipe = type->recipe ? type->recipe : &named;
    int64_t lengths[ARRAYS] = {0};
    int status = measure(recipe, large_counts != NULL, lengths);
    if (status)
        return status;
    *integers = lengths[INTEGERS];
    *addresses = lengths[ADDRESSES];
    if (large_counts)
        *large_counts = lengths[LARGE_COUNTS];
    *datatypes = recipe->type_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

static bool lacks_room(const char *name, int64_t room, int64_t needed)
{
    if (room < needed)
        opal_error_set("%s is %" PRId64 ", but the datatype has %" PRId64, name, room, needed);
    return room < needed;
}

static void write_numbers(const struct ompi_recipe *recipe, struct ompi_contents room)
{
    for (int i = 0; i < OMPI_MAX_ARGUMENTS; i++) {
        enum array array = array_of(recipe, i);
        for (int64_t j = 0; j < recipe->arguments[i].length; j++) {
            int64_t value = ompi_recipe_value(recipe, i, j);
            if (array == INTEGERS)
                *room.integers++ = (int)value;
            else if (array == ADDRESSES)
                *room.addresses++ = value;
            else
                *room.large_counts++ = value;
        }
    }
}

int ompi_datatype_contents(const struct ompi_datatype *type, bool large, struct ompi_contents room)
{
    const struct ompi_recipe *recipe = type->recipe;
    if (!recipe)
        return opal_fail(MPI_ERR_TYPE, "%s is a named datatype, which has no contents",
                         ompi_datatype_label(type));
    int64_t lengths[ARRAYS] = {0};
    int status = measure(recipe, large, lengths);
    if (status)
        return status;
    if (lacks_room("max_integers", room.max_integers, lengths[INTEGERS]) ||
        lacks_room("max_addresses", room.max_addresses, lengths[ADDRESSES]) ||
        lacks_room("max_large_counts", room.max_large_counts, lengths[LARGE_COUNTS]) ||
        lacks_room("max_datatypes", room.max_datatypes, recipe->type_count))
        return MPI_ERR_ARG;

    write_numbers(recipe, room);
    for (int64_t i = 0; i < recipe->type_count; i++) {
        struct ompi_datatype *part = ompi_recipe_type(recipe, i);
        ompi_datatype_retain(part);
        if (!part->predefined)
            part->recipe->handles++;
        room.datatypes[i] = part->handle;
    }
    return MPI_SUCCESS;
}
