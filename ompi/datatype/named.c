/* SPDX-License-Identifier: BSD-3-Clause */
/* The named datatypes. They are plain data, so they cost nothing at start-up. */
#include "ompi/datatype/named.h"

#include <limits.h>
#include <wchar.h>

static_assert(sizeof(long) == 8 && sizeof(MPI_Aint) == 8, "the formats below are those of LP64");

#define SLOT(handle) ((uintptr_t)(handle)-OMPI_DATATYPE_FIRST)

/* Handle, C type of each part, parts, bytes in external32, family, format. */
#define SCALAR_TYPES(X)                                                      \
    X(MPI_AINT, MPI_Aint, 1, 8, C_INTEGER, I64)                              \
    X(MPI_COUNT, MPI_Count, 1, 8, C_INTEGER, I64)                            \
    X(MPI_OFFSET, MPI_Offset, 1, 8, C_INTEGER, I64)                          \
    X(MPI_PACKED, char, 1, 1, NONE, U8)                                      \
    X(MPI_BYTE, char, 1, 1, BYTE, U8)                                        \
    X(MPI_CHAR, char, 1, 1, C_INTEGER, CHAR)                                 \
    X(MPI_WCHAR, wchar_t, 1, 2, NONE, U32)                                   \
    X(MPI_SIGNED_CHAR, char, 1, 1, C_INTEGER, I8)                            \
    X(MPI_SHORT, short, 1, 2, C_INTEGER, I16)                                \
    X(MPI_INT, int, 1, 4, C_INTEGER, I32)                                    \
    X(MPI_LONG, long, 1, 4, C_INTEGER, I64)                                  \
    X(MPI_LONG_LONG_INT, long long, 1, 8, C_INTEGER, I64)                    \
    X(MPI_UNSIGNED_CHAR, char, 1, 1, C_INTEGER, U8)                          \
    X(MPI_UNSIGNED_SHORT, short, 1, 2, C_INTEGER, U16)                       \
    X(MPI_UNSIGNED, int, 1, 4, C_INTEGER, U32)                               \
    X(MPI_UNSIGNED_LONG, long, 1, 4, C_INTEGER, U64)                         \
    X(MPI_UNSIGNED_LONG_LONG, long long, 1, 8, C_INTEGER, U64)               \
    X(MPI_INT8_T, int8_t, 1, 1, C_INTEGER, I8)                               \
    X(MPI_INT16_T, int16_t, 1, 2, C_INTEGER, I16)                            \
    X(MPI_INT32_T, int32_t, 1, 4, C_INTEGER, I32)                            \
    X(MPI_INT64_T, int64_t, 1, 8, C_INTEGER, I64)                            \
    X(MPI_UINT8_T, uint8_t, 1, 1, C_INTEGER, U8)                             \
    X(MPI_UINT16_T, uint16_t, 1, 2, C_INTEGER, U16)                          \
    X(MPI_UINT32_T, uint32_t, 1, 4, C_INTEGER, U32)                          \
    X(MPI_UINT64_T, uint64_t, 1, 8, C_INTEGER, U64)                          \
    X(MPI_FLOAT, float, 1, 4, REAL, FLOAT)                                   \
    X(MPI_DOUBLE, double, 1, 8, REAL, DOUBLE)                                \
    X(MPI_LONG_DOUBLE, long double, 1, 16, REAL, LONG_DOUBLE)                \
    X(MPI_C_BOOL, bool, 1, 1, LOGICAL, I8)                                   \
    X(MPI_C_COMPLEX, float, 2, 8, COMPLEX, FLOAT)                            \
    X(MPI_C_DOUBLE_COMPLEX, double, 2, 16, COMPLEX, DOUBLE)                  \
    X(MPI_C_LONG_DOUBLE_COMPLEX, long double, 2, 32, COMPLEX, LONG_DOUBLE)   \
    X(MPI_CXX_BOOL, bool, 1, 1, LOGICAL, I8)                                 \
    X(MPI_CXX_FLOAT_COMPLEX, float, 2, 8, COMPLEX, FLOAT)                    \
    X(MPI_CXX_DOUBLE_COMPLEX, double, 2, 16, COMPLEX, DOUBLE)                \
    X(MPI_CXX_LONG_DOUBLE_COMPLEX, long double, 2, 32, COMPLEX, LONG_DOUBLE) \
    X(MPI_CHARACTER, char, 1, 1, NONE, U8)                                   \
    X(MPI_LOGICAL, int32_t, 1, 4, LOGICAL, I32)                              \
    X(MPI_LOGICAL1, int8_t, 1, 1, LOGICAL, I8)                               \
    X(MPI_LOGICAL2, int16_t, 1, 2, LOGICAL, I16)                             \
    X(MPI_LOGICAL4, int32_t, 1, 4, LOGICAL, I32)                             \
    X(MPI_LOGICAL8, int64_t, 1, 8, LOGICAL, I64)                             \
    X(MPI_LOGICAL16, __int128, 1, 16, LOGICAL, I128)                         \
    X(MPI_INTEGER, int32_t, 1, 4, INTEGER, I32)                              \
    X(MPI_INTEGER1, int8_t, 1, 1, INTEGER, I8)                               \
    X(MPI_INTEGER2, int16_t, 1, 2, INTEGER, I16)                             \
    X(MPI_INTEGER4, int32_t, 1, 4, INTEGER, I32)                             \
    X(MPI_INTEGER8, int64_t, 1, 8, INTEGER, I64)                             \
    X(MPI_INTEGER16, __int128, 1, 16, INTEGER, I128)                         \
    X(MPI_REAL, float, 1, 4, REAL, FLOAT)                                    \
    X(MPI_DOUBLE_PRECISION, double, 1, 8, REAL, DOUBLE)                      \
    X(MPI_REAL2, int16_t, 1, 2, REAL, HALF)                                  \
    X(MPI_REAL4, float, 1, 4, REAL, FLOAT)                                   \
    X(MPI_REAL8, double, 1, 8, REAL, DOUBLE)                                 \
    X(MPI_REAL16, ompi_quad, 1, 16, REAL, QUAD)                              \
    X(MPI_COMPLEX, float, 2, 8, COMPLEX, FLOAT)                              \
    X(MPI_DOUBLE_COMPLEX, double, 2, 16, COMPLEX, DOUBLE)                    \
    X(MPI_COMPLEX4, int16_t, 2, 4, COMPLEX, HALF)                            \
    X(MPI_COMPLEX8, float, 2, 8, COMPLEX, FLOAT)                             \
    X(MPI_COMPLEX16, double, 2, 16, COMPLEX, DOUBLE)                         \
    X(MPI_COMPLEX32, ompi_quad, 2, 32, COMPLEX, QUAD)

/* Handle, the value's handle and C type, the index's handle and C type, bytes in external32. */
#define PAIR_TYPES(X)                                                                        \
    X(MPI_FLOAT_INT, MPI_FLOAT, float, MPI_INT, int, 8)                                      \
    X(MPI_DOUBLE_INT, MPI_DOUBLE, double, MPI_INT, int, 12)                                  \
    X(MPI_LONG_INT, MPI_LONG, long, MPI_INT, int, 8)                                         \
    X(MPI_2INT, MPI_INT, int, MPI_INT, int, 8)                                               \
    X(MPI_SHORT_INT, MPI_SHORT, short, MPI_INT, int, 6)                                      \
    X(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, long double, MPI_INT, int, 20)                   \
    X(MPI_2REAL, MPI_REAL, float, MPI_REAL, float, 8)                                        \
    X(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, double, MPI_DOUBLE_PRECISION, double, 16) \
    X(MPI_2INTEGER, MPI_INTEGER, int32_t, MPI_INTEGER, int32_t, 8)

#define MARKERS(X) X(MPI_LB, LOWER) X(MPI_UB, UPPER)

#define OMPI_FORMAT_CHAR (CHAR_MIN < 0 ? OMPI_FORMAT_I8 : OMPI_FORMAT_U8)

#define DEFINE_SCALAR(name, T, parts, external, family_, format_) \
    [SLOT(name)] = {                                              \
        .handle = (name),                                         \
        .size = (parts) * sizeof(T),                              \
        .extent = (parts) * sizeof(T),                            \
        .true_extent = (parts) * sizeof(T),                       \
        .dense = true,                                            \
        .committed = true,                                        \
        .predefined = true,                                       \
        .basic = (name),                                          \
        .elements = 1,                                            \
        .external_size = (external),                              \
        .loop = {.turns = 1, .size = (parts) * sizeof(T)},        \
        .alignment = _Alignof(T),                                 \
        .family = OMPI_FAMILY_##family_,                          \
        .format = OMPI_FORMAT_##format_,                          \
    },

/* The one pair with a gap between its members. */
static const struct ompi_loop short_int[] = {
    {.turns = 1, .size = sizeof(short)},
    {.turns = 1, .size = sizeof(int), .offset = sizeof(int), .start = sizeof(short)},
};

#define PAIR_SIZE(V, I) (sizeof(V) + sizeof(I))
#define PAIR_EXTENT(V, I) (2 * OPAL_MAX(sizeof(V), sizeof(I)))
#define DEFINE_PAIR(name, value, V, index, I, external)            \
    [SLOT(name)] = {                                               \
        .handle = (name),                                          \
        .size = PAIR_SIZE(V, I),                                   \
        .extent = PAIR_EXTENT(V, I),                               \
        .true_extent = PAIR_EXTENT(V, I) / 2 + sizeof(I),          \
        .dense = PAIR_SIZE(V, I) == PAIR_EXTENT(V, I),             \
        .committed = true,                                         \
        .predefined = true,                                        \
        .basic = (name),                                           \
        .elements = 2,                                             \
        .external_size = (external),                               \
        .loop = {.turns = 1,                                       \
                 .size = PAIR_SIZE(V, I),                          \
                 .body = sizeof(V) < sizeof(I) ? short_int : NULL, \
                 .parts = 2},                                      \
        .alignment = PAIR_EXTENT(V, I) / 2,                        \
        .family = OMPI_FAMILY_PAIR,                                \
    },

#define DEFINE_MARKER(name, bound)                  \
    [SLOT(name)] = {.handle = (name),               \
                    .dense = true,                  \
                    .committed = true,              \
                    .predefined = true,             \
                    .bounds = OMPI_##bound##_BOUND, \
                    .alignment = 1},

struct ompi_datatype ompi_named_types[OMPI_DATATYPE_SLOTS] = {
    SCALAR_TYPES(DEFINE_SCALAR) PAIR_TYPES(DEFINE_PAIR) MARKERS(DEFINE_MARKER)};

struct ompi_datatype *const ompi_byte = &ompi_named_types[SLOT(MPI_BYTE)];

#define DEFINE_NAME(name, ...) {name, #name},
static const struct {
    MPI_Datatype handle;
    char text[32];
} names[] = {DEFINE_NAME(MPI_DATATYPE_NULL) SCALAR_TYPES(DEFINE_NAME) PAIR_TYPES(DEFINE_NAME)
                 MARKERS(DEFINE_NAME)};

#define DEFINE_MEMBERS(name, value, V, index, ...) {name, value, index},
static const struct ompi_pair pairs[] = {PAIR_TYPES(DEFINE_MEMBERS)};

const char *ompi_named_type_name(MPI_Datatype handle)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(names); i++)
        if (names[i].handle == handle)
            return names[i].text;
    return "";
}

const struct ompi_pair *ompi_pair_members(MPI_Datatype pair)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(pairs); i++)
        if (pairs[i].handle == pair)
            return &pairs[i];
    return NULL;
}

MPI_Datatype ompi_pair_of(MPI_Datatype value, MPI_Datatype index)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(pairs); i++)
        if (pairs[i].value == value && pairs[i].index == index)
            return pairs[i].handle;
    return MPI_DATATYPE_NULL;
}

const char *ompi_datatype_label(const struct ompi_datatype *type)
{
    const char *name = type->name ? type->name : ompi_named_type_name(type->handle);
    if (*name)
        return name;
    return type->predefined ? "an unnamed datatype" : "a derived datatype";
}
