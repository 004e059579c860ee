/* SPDX-License-Identifier: BSD-3-Clause */
/* A cursor deals with the layout, so conversion only has to follow the type's signature. */
#include "ompi/datatype/external32.h"

#include "ompi/datatype/cursor.h"
#include "ompi/datatype/named.h"
#include "ompi/datatype/recipe.h"

#include <endian.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "external32 is made by reversing bytes");

enum { TILE_SIZE = 2048 };

struct conversion {
    bool packing;
    struct ompi_cursor native;
    char *external;
    char *tile; /* native values of one named type */
};

static OPAL_ALWAYS_INLINE void reverse_each(char *to, const char *from, size_t size, size_t width)
{
    for (size_t at = 0; at < size; at += width) {
        uint64_t bits = 0;
        memcpy(&bits, from + at, width);
        bits = htobe64(bits) >> (64 - 8 * width);
        memcpy(to + at, &bits, width);
    }
}

/* Copy size bytes, reversing each number of the given width. */
static void reverse(char *to, const char *from, size_t size, size_t width)
{
    if (width == 8)
        reverse_each(to, from, size, 8);
    else if (width == 4)
        reverse_each(to, from, size, 4);
    else
        for (size_t i = 0; i < size; i++)
            to[i] = from[i ^ (width - 1)];
}

/* Between long double and binary128, in place. */
static void convert_long_doubles(char *values, size_t size, bool packing)
{
    for (size_t at = 0; at < size; at += sizeof(ompi_quad)) {
        union {
            long double native;
            ompi_quad external;
        } *value = (void *)(values + at);
        if (packing)
            value->external = value->native;
        else
            value->native = (long double)value->external;
    }
}

/* What the bytes above a narrower integer's own must hold. */
static char extension(const struct ompi_datatype *type, char highest)
{
    return (char)(type->format == OMPI_FORMAT_I64 && (highest & 0x80) ? 0xff : 0);
}

static int narrow(char *to, const char *from, size_t size, const struct ompi_datatype *type)
{
    int64_t width = type->external_size;
    for (const char *value = from; value < from + size; value += type->size, to += width) {
        for (int64_t i = width; i < type->size; i++)
            if (value[i] != extension(type, value[width - 1]))
                return opal_fail(MPI_ERR_CONVERSION,
                                 "a value of %s does not fit in its %d bytes of external32",
                                 ompi_datatype_label(type), (int)width);
        reverse(to, value, width, width);
    }
    return MPI_SUCCESS;
}

static void widen(char *to, const char *from, size_t size, const struct ompi_datatype *type)
{
    int64_t width = type->external_size;
    for (char *value = to; value < to + size; value += type->size, from += width) {
        reverse(value, from, width, width);
        memset(value + width, extension(type, from[0]), type->size - width);
    }
}

static size_t number_width(const struct ompi_datatype *type)
{
    return type->family == OMPI_FAMILY_COMPLEX ? type->size / 2 : type->size;
}

static int pack_tile(struct conversion *conversion, const struct ompi_datatype *type, size_t size)
{
    ompi_cursor_pack(&conversion->native, conversion->tile, size);
    if (type->external_size < type->size)
        return narrow(conversion->external, conversion->tile, size, type);
    if (type->format == OMPI_FORMAT_LONG_DOUBLE)
        convert_long_doubles(conversion->tile, size, true);
    reverse(conversion->external, conversion->tile, size, number_width(type));
    return MPI_SUCCESS;
}

static int unpack_tile(struct conversion *conversion, const struct ompi_datatype *type, size_t size)
{
    if (type->external_size < type->size)
        widen(conversion->tile, conversion->external, size, type);
    else
        reverse(conversion->tile, conversion->external, size, number_width(type));
    if (type->format == OMPI_FORMAT_LONG_DOUBLE)
        convert_long_doubles(conversion->tile, size, false);
    ompi_cursor_unpack(&conversion->native, conversion->tile, size);
    return MPI_SUCCESS;
}

static int convert_numbers(struct conversion *conversion, const struct ompi_datatype *type,
                           int64_t count)
{
    int status = MPI_SUCCESS;
    for (int64_t step; count > 0 && !status; count -= step) {
        step = OPAL_MIN(count, TILE_SIZE / type->size);
        status =
            (conversion->packing ? pack_tile : unpack_tile)(conversion, type, step * type->size);
        conversion->external += step * type->external_size;
    }
    return status;
}

static int convert(struct conversion *conversion, const struct ompi_datatype *type, int64_t count)
{
    struct ompi_member member, second;
    if (!type->size)
        return MPI_SUCCESS;
    if (!ompi_datatype_member(type, 0, &member))
        return convert_numbers(conversion, type, count);
    if (!ompi_datatype_member(type, 1, &second))
        return convert(conversion, member.type, count * member.count);
    int status = MPI_SUCCESS;
    for (; count > 0 && !status; count--)
        for (int64_t i = 0; !status && ompi_datatype_member(type, i, &member); i++)
            status = convert(conversion, member.type, member.count);
    return status;
}

static int convert_buffer(bool packing, const void *buffer, int64_t count,
                          const struct ompi_datatype *type, const void *external)
{
    _Alignas(long double) char tile[TILE_SIZE];
    struct conversion conversion = {packing, ompi_cursor_of(buffer, count, type), (char *)external,
                                    tile};
    return convert(&conversion, type, count);
}

int ompi_external32_pack(const void *buffer, int64_t count, const struct ompi_datatype *type,
                         void *external)
{
    return convert_buffer(true, buffer, count, type, external);
}

void ompi_external32_unpack(void *buffer, int64_t count, const struct ompi_datatype *type,
                            const void *external)
{
    convert_buffer(false, buffer, count, type, external);
}
