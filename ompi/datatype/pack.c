/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Pack and its relatives. Packed data is just the data, with no header. */
#include "ompi/datatype/calls.h"
#include "ompi/datatype/cursor.h"
#include "ompi/datatype/external32.h"

#include <inttypes.h>

int ompi_pack_size(enum ompi_representation representation, int64_t count,
                   const struct ompi_datatype *type, int64_t *size)
{
    int64_t each = representation == OMPI_NATIVE ? type->size : type->external_size;
    if (__builtin_mul_overflow(count, each, size))
        return opal_fail(MPI_ERR_COUNT,
                         "%" PRId64 " elements of %" PRId64 " bytes are over 2^63 bytes", count,
                         each);
    return MPI_SUCCESS;
}

static int check_room(const void *packed, int64_t size, int64_t position, int64_t needed)
{
    if (position < 0)
        return opal_fail(MPI_ERR_ARG, "position is %" PRId64 ", which is negative", position);
    if (needed > size - position)
        return opal_fail(MPI_ERR_TRUNCATE,
                         "the data takes %" PRId64 " bytes from position %" PRId64
                         ", but the packed buffer has only %" PRId64 " in all",
                         needed, position, size);
    if (needed && !packed)
        return opal_fail(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
    return MPI_SUCCESS;
}

int ompi_pack(enum ompi_representation representation, const void *buffer, int64_t count,
              const struct ompi_datatype *type, void *packed, int64_t size, int64_t *position)
{
    int64_t needed;
    int status = ompi_pack_size(representation, count, type, &needed);
    if (status || (status = check_room(packed, size, *position, needed)) || !needed)
        return status;
    char *to = (char *)packed + *position;
    *position += needed;
    if (representation == OMPI_EXTERNAL32)
        return ompi_external32_pack(buffer, count, type, to);
    struct ompi_cursor cursor = ompi_cursor_of(buffer, count, type);
    ompi_cursor_pack(&cursor, to, needed);
    return MPI_SUCCESS;
}

int ompi_unpack(enum ompi_representation representation, const void *packed, int64_t size,
                int64_t *position, void *buffer, int64_t count, const struct ompi_datatype *type)
{
    int64_t needed;
    int status = ompi_pack_size(representation, count, type, &needed);
    if (status || (status = check_room(packed, size, *position, needed)) || !needed)
        return status;
    const char *from = (const char *)packed + *position;
    *position += needed;
    if (representation == OMPI_EXTERNAL32) {
        ompi_external32_unpack(buffer, count, type, from);
    } else {
        struct ompi_cursor cursor = ompi_cursor_of(buffer, count, type);
        ompi_cursor_unpack(&cursor, from, needed);
    }
    return MPI_SUCCESS;
}
