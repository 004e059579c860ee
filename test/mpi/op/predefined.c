/* SPDX-License-Identifier: BSD-3-Clause */
/* Every predefined operation on every named type either computes the right thing, at any length
 * and alignment, or is refused.
 */
// run: ranks=1
#include "test/support/check.h"

#include <complex.h>
#include <float.h>
#include <limits.h>
#include <stdbool.h>

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

enum { SIGNED = 1, UNSIGNED = 2, FORTRAN = 4, REAL = 8, COMPLEX = 16, LOGICAL = 32, BYTE = 64 };
enum { C_INTEGER = SIGNED | UNSIGNED, INTEGER = C_INTEGER | FORTRAN, MAX_COUNT = 150 };

static const struct type {
    int family;
    MPI_Datatype handles[13];
} types[] = {
    {CHAR_MIN < 0 ? SIGNED : UNSIGNED, {MPI_CHAR}},
    {SIGNED,
     {MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT8_T, MPI_INT16_T,
      MPI_INT32_T, MPI_INT64_T, MPI_AINT, MPI_COUNT, MPI_OFFSET}},
    {UNSIGNED,
     {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
      MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T}},
    {FORTRAN, {MPI_INTEGER, MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16}},
    {REAL,
     {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE, MPI_REAL, MPI_DOUBLE_PRECISION, MPI_REAL4, MPI_REAL8,
      MPI_REAL16}},
    {COMPLEX,
     {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
      MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX,
      MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}},
#ifdef __FLT16_MAX__
    {REAL, {MPI_REAL2}},
    {COMPLEX, {MPI_COMPLEX4}},
#endif
    {LOGICAL,
     {MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL, MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8,
      MPI_LOGICAL16}},
    {BYTE, {MPI_BYTE}},
    {0, {MPI_WCHAR, MPI_CHARACTER, MPI_PACKED, MPI_2INT, MPI_DOUBLE_INT}},
};

static const struct op {
    MPI_Op handle;
    int families;
} ops[] = {
    {MPI_SUM, INTEGER | REAL | COMPLEX},
    {MPI_PROD, INTEGER | REAL | COMPLEX},
    {MPI_MIN, INTEGER | REAL},
    {MPI_MAX, INTEGER | REAL},
    {MPI_LAND, C_INTEGER | LOGICAL},
    {MPI_LOR, C_INTEGER | LOGICAL},
    {MPI_LXOR, C_INTEGER | LOGICAL},
    {MPI_BAND, INTEGER | BYTE},
    {MPI_BOR, INTEGER | BYTE},
    {MPI_BXOR, INTEGER | BYTE},
    {MPI_REPLACE, 0},
    {MPI_NO_OP, 0},
};

static uint64_t seed = 4;

static __int128 expected(MPI_Op op, __int128 a, __int128 b)
{
    unsigned __int128 x = a, y = b;
    if (op == MPI_SUM || op == MPI_PROD)
        return (__int128)(op == MPI_SUM ? x + y : x * y);
    if (op == MPI_MIN || op == MPI_MAX)
        return (a < b) == (op == MPI_MIN) ? a : b;
    if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR)
        return op == MPI_LAND ? a && b : op == MPI_LOR ? a || b : !a != !b;
    return op == MPI_BAND ? a & b : op == MPI_BOR ? a | b : a ^ b;
}

static __int128 load_integer(const char *at, int size, int family)
{
    __int128 value = family != UNSIGNED && at[size - 1] & 0x80 ? -1 : 0;
    memcpy(&value, at, size);
    return value;
}

static void check_integers(MPI_Op op, MPI_Datatype type, int family, int size, int count, char *a,
                           char *b)
{
    __int128 want[MAX_COUNT];
    for (int i = 0; i < count; i++) {
        char *x = a + (size_t)i * size, *y = b + (size_t)i * size;
        bool zero_x = draw(&seed, 3) == 0, zero_y = draw(&seed, 3) == 0;
        for (int j = 0; j < size; j++) {
            x[j] = (char)(zero_x ? 0 : family == LOGICAL ? j == 0 : draw(&seed, 256));
            y[j] = (char)(zero_y ? 0 : family == LOGICAL ? j == 0 : draw(&seed, 256));
        }
        want[i] = expected(op, load_integer(x, size, family), load_integer(y, size, family));
    }
    CHECK_CLASS(MPI_Reduce_local(a, b, count, type, op), MPI_SUCCESS);
    for (int i = 0; i < count; i++)
        CHECK(memcmp(b + (size_t)i * size, &want[i], size) == 0);
}

/* Store a small whole number as the index-th real of the given size, and return the one it had. */
static int swap_real(char *reals, int index, int size, MPI_Datatype type, int value)
{
#define SWAP(T)                                                \
    {                                                          \
        T old, new = value;                                    \
        memcpy(&old, reals + index * sizeof old, sizeof old);  \
        memcpy(reals + index * sizeof new, &new, sizeof new);  \
        return old > -1000 && old < 1000 ? (int)old : INT_MIN; \
    }
#ifdef __FLT16_MAX__
    if (size == 2)
        SWAP(_Float16)
#endif
    if (size == 4)
        SWAP(float)
    if (size == 8)
        SWAP(double)
    if (type == MPI_REAL16 || type == MPI_COMPLEX32)
        SWAP(quad)
    SWAP(long double)
}

static void check_reals(MPI_Op op, MPI_Datatype type, int parts, int size, int count, char *a,
                        char *b)
{
    int x[2 * MAX_COUNT] = {0}, y[2 * MAX_COUNT] = {0};
    for (int i = 0; i < count * parts; i++) {
        swap_real(a, i, size, type, x[i] = draw(&seed, 41) - 20);
        swap_real(b, i, size, type, y[i] = draw(&seed, 41) - 20);
    }
    CHECK_CLASS(MPI_Reduce_local(a, b, count, type, op), MPI_SUCCESS);
    for (int i = 0; i < count * parts; i++) {
        int want = (int)expected(op, x[i], y[i]);
        if (parts == 2 && op == MPI_PROD) {
            double complex product = (x[i & ~1] + x[i | 1] * I) * (y[i & ~1] + y[i | 1] * I);
            want = (int)(i % 2 ? cimag(product) : creal(product));
        }
        CHECK_EQ(swap_real(b, i, size, type, 0), want);
    }
}

static void check_pairing(const struct op *op, MPI_Datatype type, int family)
{
    static char first[32 * MAX_COUNT + 128], second[sizeof first];
    int size, parts = family == COMPLEX ? 2 : 1;
    MPI_Type_size(type, &size);
    CHECK_CLASS(MPI_Reduce_local(first, second, 1, type, op->handle),
                op->families & family ? MPI_SUCCESS : MPI_ERR_OP);
    for (int round = 0; round < 12 && op->families & family; round++) {
        int count = round < 3 ? round : draw(&seed, MAX_COUNT);
        char *a = first + draw(&seed, 64), *b = second + draw(&seed, 64);
        char *past_a = a + (size_t)count * size, *past_b = b + (size_t)count * size;
        *past_a = 5, *past_b = 6;
        if (family & (REAL | COMPLEX))
            check_reals(op->handle, type, parts, size / parts, count, a, b);
        else
            check_integers(op->handle, type, family, size, count, a, b);
        CHECK_EQ(*past_b, 6);
    }
}

/* Both operations, on the named type and on one derived from it. */
#define CHECK_LOCATIONS(type, V, J)                                                            \
    for (int form = 0; form < 4; form++) {                                                     \
        int sign = form % 2 ? 1 : -1;                                                          \
        MPI_Datatype used = type;                                                              \
        if (form >= 2)                                                                         \
            MPI_Type_dup(type, &used);                                                         \
        struct {                                                                               \
            V value;                                                                           \
            J index;                                                                           \
        } a[700], b[700], want[700];                                                           \
        for (int i = 0; i < 700; i++) {                                                        \
            a[i].value = draw(&seed, 5) - 2, a[i].index = draw(&seed, 9);                      \
            b[i].value = draw(&seed, 5) - 2, b[i].index = draw(&seed, 9);                      \
            int lead =                                                                         \
                sign * 10 * (int)(a[i].value - b[i].value) + (int)(b[i].index - a[i].index);   \
            want[i] = lead > 0 ? a[i] : b[i];                                                  \
        }                                                                                      \
        CHECK_CLASS(MPI_Reduce_local(a, b, 700, used, sign < 0 ? MPI_MINLOC : MPI_MAXLOC), 0); \
        for (int i = 0; i < 700; i++)                                                          \
            CHECK(b[i].value == want[i].value && b[i].index == want[i].index);                 \
        if (form >= 2)                                                                         \
            MPI_Type_free(&used);                                                              \
    }

static void check_locations(void)
{
    CHECK_LOCATIONS(MPI_SHORT_INT, short, int)
    CHECK_LOCATIONS(MPI_2INT, int, int)
    CHECK_LOCATIONS(MPI_LONG_INT, long, int)
    CHECK_LOCATIONS(MPI_FLOAT_INT, float, int)
    CHECK_LOCATIONS(MPI_DOUBLE_INT, double, int)
    CHECK_LOCATIONS(MPI_LONG_DOUBLE_INT, long double, int)
    CHECK_LOCATIONS(MPI_2INTEGER, int, int)
    CHECK_LOCATIONS(MPI_2REAL, float, float)
    CHECK_LOCATIONS(MPI_2DOUBLE_PRECISION, double, double)
    int one = 1, two = 2;
    CHECK_CLASS(MPI_Reduce_local(&one, &two, 1, MPI_INT, MPI_MAXLOC), MPI_ERR_OP);
}

static void check_derived(void)
{
    enum { COUNT = 3000 };
    static int a[2 * COUNT], b[2 * COUNT];
    MPI_Datatype odd, mixed;
    for (int i = 0; i < 2 * COUNT; i++)
        a[i] = i, b[i] = 7;
    MPI_Type_create_subarray(1, (int[]){2}, (int[]){1}, (int[]){1}, MPI_ORDER_C, MPI_INT, &odd);
    MPI_Type_commit(&odd);
    CHECK_CLASS(MPI_Reduce_local(a, b, COUNT, odd, MPI_SUM), MPI_SUCCESS);
    for (int i = 0; i < 2 * COUNT; i++)
        CHECK_EQ(b[i], 7 + i % 2 * i);

    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    MPI_Type_commit(&mixed);
    CHECK_CLASS(MPI_Reduce_local(a, b, 1, mixed, MPI_SUM), MPI_ERR_OP);
    MPI_Type_free(&odd);
    MPI_Type_free(&mixed);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (const struct op *op = ops; op < ops + sizeof ops / sizeof *ops; op++)
        for (const struct type *type = types; type < types + sizeof types / sizeof *types; type++)
            for (const MPI_Datatype *handle = type->handles; *handle; handle++)
                check_pairing(op, *handle, type->family);
    check_locations();
    check_derived();
    return MPI_Finalize();
}
