/* SPDX-License-Identifier: BSD-3-Clause */
/* The types whose form in external32 is more than their bytes reversed. */
// run: ranks=1
#include "test/support/check.h"

#include <complex.h>
#include <wchar.h>

static void convert(const void *value, MPI_Datatype type, const char *want, MPI_Aint size,
                    void *back)
{
    char external[64];
    MPI_Aint position = 0;
    CHECK_CLASS(MPI_Pack_external("external32", value, 1, type, external, size, &position), 0);
    CHECK_EQ(position, size);
    CHECK(memcmp(external, want, size) == 0);
    position = 0;
    CHECK_CLASS(MPI_Unpack_external("external32", want, size, &position, back, 1, type), 0);
}

#define CHECK_FORM(T, type, number, bytes)                      \
    do {                                                        \
        T value = (number), back = 0;                           \
        convert(&value, type, bytes, sizeof(bytes) - 1, &back); \
        CHECK(back == value);                                   \
    } while (0)

static int status_of_packing(const void *value, MPI_Datatype type)
{
    char external[8];
    return MPI_Pack_external("external32", value, 1, type, external, 8, &(MPI_Aint){0});
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_FORM(long, MPI_LONG, -2, "\xff\xff\xff\xfe");
    CHECK_FORM(long, MPI_LONG, 0x7f020304, "\x7f\2\3\4");
    CHECK_FORM(unsigned long, MPI_UNSIGNED_LONG, 0xfffffffe, "\xff\xff\xff\xfe");
    CHECK_FORM(wchar_t, MPI_WCHAR, 0xac01, "\xac\1");
    CHECK_FORM(float complex, MPI_C_FLOAT_COMPLEX, 1 - 2 * I, "\x3f\x80\0\0\xc0\0\0\0");
    CHECK_FORM(long double, MPI_LONG_DOUBLE, -1.5L - 0x1p-63L,
               "\xbf\xff\x80\0\0\0\0\0\0\2\0\0\0\0\0\0");

    struct {
        long value;
        int index;
    } pair = {-3, 9}, back = {0};
    convert(&pair, MPI_LONG_INT, "\xff\xff\xff\xfd\0\0\0\x09", 8, &back);
    CHECK(back.value == -3 && back.index == 9);

    CHECK_CLASS(status_of_packing(&(long){1L << 31}, MPI_LONG), MPI_ERR_CONVERSION);
    CHECK_CLASS(status_of_packing(&(long){1L << 32}, MPI_UNSIGNED_LONG), MPI_ERR_CONVERSION);
    CHECK_CLASS(status_of_packing(&(wchar_t){0x1f426}, MPI_WCHAR), MPI_ERR_CONVERSION);
    return MPI_Finalize();
}
