/* SPDX-License-Identifier: BSD-3-Clause */
/* Kernels are plain loops that the compiler vectorises. On x86-64 each is built for any
 * processor, for AVX2 and for AVX-512; AArch64 always has its vector unit. An element's result
 * depends on its two operands alone, so neither alignment nor the instruction set changes it.
 */
#ifdef __clang__
#define INDEPENDENT_TURNS _Pragma("clang loop vectorize(assume_safety)")
#else
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic", "fp-contract=off")
#define INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

#include "ompi/op/kernels.h"

#include "ompi/datatype/named.h"

#include <string.h>

#define KERNEL(name, T, formula, attributes, hint)                                    \
    attributes static void name(const void *a, const void *b, void *out, size_t size) \
    {                                                                                 \
        typedef T unaligned __attribute__((aligned(1), may_alias));                   \
        size_t count = size / sizeof(T);                                              \
        hint for (size_t i = 0; i < count; i++)                                       \
        {                                                                             \
            T x = ((const unaligned *)a)[i], y = ((const unaligned *)b)[i];           \
            ((unaligned *)out)[i] = (T)(formula);                                     \
        }                                                                             \
    }

/* A row of the tables below has one kernel for each instruction set. */
#define SCALAR(name, T, formula) KERNEL(name, T, formula, , )
#ifdef __x86_64__
#include <sys/platform/x86.h>

#define FOR(features) __attribute__((target(features)))
#define VECTOR(name, T, formula)                                    \
    KERNEL(name, T, formula, , INDEPENDENT_TURNS)                   \
    KERNEL(name##_avx2, T, formula, FOR("avx2"), INDEPENDENT_TURNS) \
    KERNEL(name##_avx512, T, formula, FOR("avx512bw,avx512dq,avx512vl"), INDEPENDENT_TURNS)
#define SCALAR_ROW(name) \
    {                    \
        name, name, name \
    }
#define VECTOR_ROW(name)                 \
    {                                    \
        name, name##_avx2, name##_avx512 \
    }
enum { INSTRUCTION_SETS = 3 };

/* Processors before VBMI2 slow their clock when they use AVX-512, so they stay with AVX2.
 * glibc has asked the processor already. The compiler's builtins would ask again in every rank,
 * which is slow in a virtual machine.
 */
static int best_instruction_set(void)
{
    /* All that have VBMI2 have VL too, which glibc 2.36 would test with an undefined shift. */
    if (CPU_FEATURE_ACTIVE(AVX512_VBMI2) && CPU_FEATURE_ACTIVE(AVX512BW) &&
        CPU_FEATURE_ACTIVE(AVX512DQ))
        return 2;
    return CPU_FEATURE_ACTIVE(AVX2) ? 1 : 0;
}

static int instruction_set(void)
{
    static _Atomic int known = -1;
    if (known < 0)
        known = best_instruction_set();
    return known;
}
#else
#define VECTOR(name, T, formula) KERNEL(name, T, formula, , INDEPENDENT_TURNS)
#define SCALAR_ROW(name) \
    {                    \
        name             \
    }
#define VECTOR_ROW(name) \
    {                    \
        name             \
    }
enum { INSTRUCTION_SETS = 1 };

static int instruction_set(void)
{
    return 0;
}
#endif

/* Integers add and multiply as unsigned ones of at least int's width, which wrap. */
#define ARITHMETIC(KIND, suffix, T) \
    KIND(sum_##suffix, T, x + y)    \
    KIND(prod_##suffix, T, 1U * x * y)
#define ORDER(KIND, suffix, T)           \
    KIND(min_##suffix, T, x < y ? x : y) \
    KIND(max_##suffix, T, x > y ? x : y)
#define INTEGER(KIND, bits, Signed, Unsigned)         \
    ARITHMETIC(KIND, u##bits, Unsigned)               \
    ORDER(KIND, i##bits, Signed)                      \
    KIND(land_u##bits, Unsigned, (x != 0) & (y != 0)) \
    KIND(lor_u##bits, Unsigned, (x | y) != 0)         \
    KIND(lxor_u##bits, Unsigned, (x != 0) ^ (y != 0))
#define REAL(KIND, suffix, T)                                                               \
    ARITHMETIC(KIND, suffix, T)                                                             \
    ORDER(KIND, suffix, T)                                                                  \
    static void complex_prod_##suffix(const void *a, const void *b, void *out, size_t size) \
    {                                                                                       \
        for (size_t at = 0; at < size; at += 2 * sizeof(T)) {                               \
            T x[2], y[2];                                                                   \
            memcpy(x, (const char *)a + at, sizeof x);                                      \
            memcpy(y, (const char *)b + at, sizeof y);                                      \
            T product[2] = {x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]};          \
            memcpy((char *)out + at, product, sizeof product);                              \
        }                                                                                   \
    }

/* Of two equal values, the one with the lower index wins. Padding is left alone. */
#define LOCATION(name, V, I, beats, index_at, stride)                                     \
    static void name(const void *a, const void *b, void *out, size_t size)                \
    {                                                                                     \
        typedef V value __attribute__((aligned(1), may_alias));                           \
        typedef I index __attribute__((aligned(1), may_alias));                           \
        const char *x = a, *y = b;                                                        \
        for (char *z = out; size; size -= sizeof(V) + sizeof(I)) {                        \
            V u = *(const value *)x, v = *(const value *)y;                               \
            I i = *(const index *)(x + (index_at)), j = *(const index *)(y + (index_at)); \
            bool first = u beats v || (u == v && i < j);                                  \
            *(value *)z = first ? u : v;                                                  \
            *(index *)(z + (index_at)) = first ? i : j;                                   \
            x += (stride), y += (stride), z += (stride);                                  \
        }                                                                                 \
    }
#define WIDER(V, I) OPAL_MAX(sizeof(V), sizeof(I))
#define PAIR(suffix, V, I)                                                  \
    LOCATION(minloc_##suffix, V, I, <, sizeof(V), sizeof(V) + sizeof(I))    \
    LOCATION(maxloc_##suffix, V, I, >, sizeof(V), sizeof(V) + sizeof(I))    \
    LOCATION(padded_minloc_##suffix, V, I, <, WIDER(V, I), 2 * WIDER(V, I)) \
    LOCATION(padded_maxloc_##suffix, V, I, >, WIDER(V, I), 2 * WIDER(V, I))
#define PAIR_ROWS(suffix)                       \
    {minloc_##suffix, padded_minloc_##suffix},  \
    {                                           \
        maxloc_##suffix, padded_maxloc_##suffix \
    }

// clang-format off
INTEGER(VECTOR, 8, int8_t, uint8_t)
INTEGER(VECTOR, 16, int16_t, uint16_t)
INTEGER(VECTOR, 32, int32_t, uint32_t)
INTEGER(VECTOR, 64, int64_t, uint64_t)
INTEGER(SCALAR, 128, __int128, unsigned __int128)
ORDER(VECTOR, u8, uint8_t)
ORDER(VECTOR, u16, uint16_t)
ORDER(VECTOR, u32, uint32_t)
ORDER(VECTOR, u64, uint64_t)
VECTOR(band, uint8_t, x & y)
VECTOR(bor, uint8_t, x | y)
VECTOR(bxor, uint8_t, x ^ y)
#ifdef __FLT16_MAX__
REAL(SCALAR, half, _Float16)
#endif
REAL(VECTOR, float, float)
REAL(VECTOR, double, double)
REAL(SCALAR, long_double, long double)
REAL(SCALAR, quad, ompi_quad)
PAIR(short_int, short, int)
PAIR(int_int, int, int)
PAIR(long_int, long, int)
PAIR(float_int, float, int)
PAIR(double_int, double, int)
PAIR(long_double_int, long double, int)
PAIR(float_float, float, float)
PAIR(double_double, double, double)

enum column { NONE, SUM, PROD, MIN, MAX, LAND, LOR, LXOR, BAND, BOR, BXOR, COMPLEX_PROD, COLUMNS };
// clang-format on

#define INTEGER_ROWS(ROW, bits, sign)                                                        \
    {                                                                                        \
        [SUM] = ROW(sum_u##bits), [PROD] = ROW(prod_u##bits), [MIN] = ROW(min_##sign##bits), \
        [MAX] = ROW(max_##sign##bits), [LAND] = ROW(land_u##bits), [LOR] = ROW(lor_u##bits), \
        [LXOR] = ROW(lxor_u##bits), [BAND] = VECTOR_ROW(band), [BOR] = VECTOR_ROW(bor),      \
        [BXOR] = VECTOR_ROW(bxor),                                                           \
    }
#define REAL_ROWS(ROW, suffix)                                                             \
    {                                                                                      \
        [SUM] = ROW(sum_##suffix), [PROD] = ROW(prod_##suffix), [MIN] = ROW(min_##suffix), \
        [MAX] = ROW(max_##suffix), [COMPLEX_PROD] = SCALAR_ROW(complex_prod_##suffix),     \
    }

static ompi_kernel_fn *const kernels[OMPI_FORMAT_COUNT][COLUMNS][INSTRUCTION_SETS] = {
    [OMPI_FORMAT_I8] = INTEGER_ROWS(VECTOR_ROW, 8, i),
    [OMPI_FORMAT_I16] = INTEGER_ROWS(VECTOR_ROW, 16, i),
    [OMPI_FORMAT_I32] = INTEGER_ROWS(VECTOR_ROW, 32, i),
    [OMPI_FORMAT_I64] = INTEGER_ROWS(VECTOR_ROW, 64, i),
    [OMPI_FORMAT_I128] = INTEGER_ROWS(SCALAR_ROW, 128, i),
    [OMPI_FORMAT_U8] = INTEGER_ROWS(VECTOR_ROW, 8, u),
    [OMPI_FORMAT_U16] = INTEGER_ROWS(VECTOR_ROW, 16, u),
    [OMPI_FORMAT_U32] = INTEGER_ROWS(VECTOR_ROW, 32, u),
    [OMPI_FORMAT_U64] = INTEGER_ROWS(VECTOR_ROW, 64, u),
#ifdef __FLT16_MAX__
    [OMPI_FORMAT_HALF] = REAL_ROWS(SCALAR_ROW, half),
#endif
    [OMPI_FORMAT_FLOAT] = REAL_ROWS(VECTOR_ROW, float),
    [OMPI_FORMAT_DOUBLE] = REAL_ROWS(VECTOR_ROW, double),
    [OMPI_FORMAT_LONG_DOUBLE] = REAL_ROWS(SCALAR_ROW, long_double),
    [OMPI_FORMAT_QUAD] = REAL_ROWS(SCALAR_ROW, quad),
};

static const struct {
    MPI_Datatype type;
    ompi_kernel_fn *minloc[2], *maxloc[2]; /* for packed and for padded pairs */
} pair_kernels[] = {
    {MPI_DOUBLE_INT, PAIR_ROWS(double_int)},
    {MPI_FLOAT_INT, PAIR_ROWS(float_int)},
    {MPI_2INT, PAIR_ROWS(int_int)},
    {MPI_LONG_INT, PAIR_ROWS(long_int)},
    {MPI_SHORT_INT, PAIR_ROWS(short_int)},
    {MPI_LONG_DOUBLE_INT, PAIR_ROWS(long_double_int)},
    {MPI_2INTEGER, PAIR_ROWS(int_int)},
    {MPI_2REAL, PAIR_ROWS(float_float)},
    {MPI_2DOUBLE_PRECISION, PAIR_ROWS(double_double)},
};

#define INTEGERS(column) [OMPI_FAMILY_C_INTEGER] = (column), [OMPI_FAMILY_INTEGER] = (column)

/* Which families each operation applies to. */
static const uint8_t columns[OMPI_OP_SLOTS][OMPI_FAMILY_PAIR] = {
    [OMPI_OP_SLOT(
        MPI_SUM)] = {INTEGERS(SUM), [OMPI_FAMILY_REAL] = SUM, [OMPI_FAMILY_COMPLEX] = SUM},
    [OMPI_OP_SLOT(MPI_PROD)] =
        {INTEGERS(PROD), [OMPI_FAMILY_REAL] = PROD, [OMPI_FAMILY_COMPLEX] = COMPLEX_PROD},
    [OMPI_OP_SLOT(MPI_MIN)] = {INTEGERS(MIN), [OMPI_FAMILY_REAL] = MIN},
    [OMPI_OP_SLOT(MPI_MAX)] = {INTEGERS(MAX), [OMPI_FAMILY_REAL] = MAX},
    [OMPI_OP_SLOT(MPI_LAND)] = {[OMPI_FAMILY_C_INTEGER] = LAND, [OMPI_FAMILY_LOGICAL] = LAND},
    [OMPI_OP_SLOT(MPI_LOR)] = {[OMPI_FAMILY_C_INTEGER] = LOR, [OMPI_FAMILY_LOGICAL] = LOR},
    [OMPI_OP_SLOT(MPI_LXOR)] = {[OMPI_FAMILY_C_INTEGER] = LXOR, [OMPI_FAMILY_LOGICAL] = LXOR},
    [OMPI_OP_SLOT(MPI_BAND)] = {INTEGERS(BAND), [OMPI_FAMILY_BYTE] = BAND},
    [OMPI_OP_SLOT(MPI_BOR)] = {INTEGERS(BOR), [OMPI_FAMILY_BYTE] = BOR},
    [OMPI_OP_SLOT(MPI_BXOR)] = {INTEGERS(BXOR), [OMPI_FAMILY_BYTE] = BXOR},
};

ompi_kernel_fn *ompi_kernel_find_for_pair(MPI_Op op, MPI_Datatype pair, bool padded)
{
    if (op != MPI_MINLOC && op != MPI_MAXLOC)
        return NULL;
    for (size_t i = 0; i < OPAL_COUNT_OF(pair_kernels); i++)
        if (pair_kernels[i].type == pair)
            return (op == MPI_MINLOC ? pair_kernels[i].minloc : pair_kernels[i].maxloc)[padded];
    return NULL;
}

ompi_kernel_fn *ompi_kernel_find(MPI_Op op, const struct ompi_datatype *type)
{
    if (type->family == OMPI_FAMILY_PAIR)
        return ompi_kernel_find_for_pair(op, type->handle, false);
    return kernels[type->format][columns[OMPI_OP_SLOT(op)][type->family]][instruction_set()];
}

void ompi_kernel_first(const void *a, const void *b, void *out, size_t size)
{
    if (out != a)
        memcpy(out, a, size);
}

void ompi_kernel_second(const void *a, const void *b, void *out, size_t size)
{
    ompi_kernel_first(b, a, out, size);
}
