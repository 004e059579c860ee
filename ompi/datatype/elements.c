/* SPDX-License-Identifier: BSD-3-Clause */
/* Counting what a status says was received. */
#include "ompi/datatype/calls.h"
#include "ompi/request/request.h"

#include <inttypes.h>

enum measure { BYTES, ELEMENTS };

static int64_t measure_of(const struct ompi_datatype *type, enum measure measure)
{
    return measure == BYTES ? type->size : type->elements;
}

/* Give the length of a start of the type's repeated signature in the other measure. MPI_UNDEFINED
 * if it ends inside a basic element.
 */
static int64_t convert(const struct ompi_datatype *type, int64_t amount, enum measure from,
                       enum measure to)
{
    int64_t result = 0;
    for (;;) {
        result += amount / measure_of(type, from) * measure_of(type, to);
        amount %= measure_of(type, from);
        if (!amount)
            return result;
        struct ompi_member member;
        for (int64_t i = 0;; i++) {
            if (!ompi_datatype_member(type, i, &member))
                return MPI_UNDEFINED;
            if (amount < member.count * measure_of(member.type, from))
                break;
            amount -= member.count * measure_of(member.type, from);
            result += member.count * measure_of(member.type, to);
        }
        type = member.type;
    }
}

int ompi_get_count(const MPI_Status *status, const struct ompi_datatype *type, int64_t *count)
{
    int64_t bytes = ompi_status_bytes(status);
    if (!type->size)
        *count = bytes ? MPI_UNDEFINED : 0;
    else
        *count = bytes % type->size ? MPI_UNDEFINED : bytes / type->size;
    return MPI_SUCCESS;
}

int ompi_get_elements(const MPI_Status *status, const struct ompi_datatype *type, int64_t *count)
{
    if (!type->size)
        return ompi_get_count(status, type, count);
    *count = convert(type, ompi_status_bytes(status), BYTES, ELEMENTS);
    return MPI_SUCCESS;
}

int ompi_status_set_elements(MPI_Status *status, const struct ompi_datatype *type, int64_t count)
{
    if (type->size && (__int128)(count / type->elements) * type->size + type->size - 1 > INT64_MAX)
        return opal_fail(MPI_ERR_COUNT, "count is %" PRId64 ", which is over 2^63 bytes", count);
    ompi_status_set_bytes(status, type->size ? convert(type, count, ELEMENTS, BYTES) : 0);
    return MPI_SUCCESS;
}
