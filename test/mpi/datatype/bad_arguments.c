/* SPDX-License-Identifier: BSD-3-Clause */
/* Bad arguments get the right class of error and a message that names them, and change nothing. */
// run: ranks=1
#include "test/support/check.h"

#define INTS(...) ((int[]){__VA_ARGS__})
#define REFUSED(call, error_class, words) refused(call, error_class, words, __LINE__)

static MPI_Datatype type = MPI_DATATYPE_NULL;

static void refused(int code, int error_class, const char *words, int line)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    check_equal(__FILE__, line, "the class", class_of(code), error_class);
    MPI_Error_string(code, text, &length);
    if (!strstr(text, words) || type != MPI_DATATYPE_NULL)
        check_failed(__FILE__, line, text);
}

static void constructors(void)
{
    REFUSED(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "count is -1");
    REFUSED(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE, "oldtype");
    REFUSED(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG, "newtype");
    REFUSED(MPI_Type_vector(1, -2, 1, MPI_INT, &type), MPI_ERR_ARG, "blocklength is -2");
    REFUSED(MPI_Type_indexed(2, INTS(1, -3), INTS(0, 1), MPI_INT, &type), MPI_ERR_ARG,
            "array_of_blocklengths[1] is -3");
    REFUSED(MPI_Type_indexed(1, INTS(1), NULL, MPI_INT, &type), MPI_ERR_ARG, "displacements");
    REFUSED(MPI_Type_create_struct(2, INTS(1, 1), (MPI_Aint[]){0, 4},
                                   (MPI_Datatype[]){MPI_INT, MPI_DATATYPE_NULL}, &type),
            MPI_ERR_TYPE, "array_of_types[1]");
    REFUSED(MPI_Type_create_subarray(1, INTS(5), INTS(3), INTS(3), MPI_ORDER_C, MPI_INT, &type),
            MPI_ERR_ARG, "array_of_starts[0] is 3, but must be at most 2");
    REFUSED(MPI_Type_create_subarray(1, INTS(5), INTS(3), INTS(0), 0, MPI_INT, &type), MPI_ERR_ARG,
            "order is 0");
    REFUSED(MPI_Type_create_darray(2, 0, 1, INTS(9), INTS(MPI_DISTRIBUTE_BLOCK), INTS(4), INTS(2),
                                   MPI_ORDER_C, MPI_INT, &type),
            MPI_ERR_ARG, "array_of_dargs[0] is 4, but must be at least 5");
    REFUSED(MPI_Type_create_darray(3, 0, 1, INTS(9), INTS(MPI_DISTRIBUTE_BLOCK), INTS(5), INTS(2),
                                   MPI_ORDER_C, MPI_INT, &type),
            MPI_ERR_ARG, "product of array_of_psizes");
}

static void limits(void)
{
    MPI_Count huge = INT64_MAX / 2, size;
    REFUSED(MPI_Type_contiguous_c(huge, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE, "64 bits");
    REFUSED(MPI_Type_vector_c(2, 1, huge, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE, "64 bits");
    REFUSED(MPI_Type_create_resized_c(MPI_INT, huge + 2, huge, &type), MPI_ERR_VALUE_TOO_LARGE,
            "64 bits");
    REFUSED(MPI_Type_create_hindexed_block_c(2, 1, (MPI_Count[]){-huge, huge}, MPI_INT, &type),
            MPI_ERR_VALUE_TOO_LARGE, "64 bits");
    REFUSED(MPI_Pack_size_c(huge, MPI_INT, MPI_COMM_SELF, &size), MPI_ERR_COUNT, "2^63");

    /* Each level puts one char, and a gap, before the last level. */
    enum { DEEPEST = 2000 };
    static char spread[2 * DEEPEST + 1], packed[DEEPEST + 1];
    MPI_Datatype parts[] = {MPI_CHAR, MPI_CHAR}, outer;
    for (int depth = 1; depth <= DEEPEST; depth++) {
        CHECK_CLASS(MPI_Type_create_struct(2, INTS(1, 1), (MPI_Aint[]){0, 2}, parts, &outer), 0);
        if (depth > 1)
            MPI_Type_free(&parts[1]);
        parts[1] = outer;
    }
    REFUSED(MPI_Type_contiguous(2, outer, &type), MPI_ERR_TYPE, "2000 levels");
    spread[sizeof spread - 1] = 7;
    MPI_Type_commit(&outer);
    MPI_Pack(spread, 1, outer, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    CHECK_EQ(packed[DEEPEST], 7);
    MPI_Type_free(&outer);
}

static void uses(void)
{
    int data[4] = {0}, packed[4], position = 4;
    MPI_Datatype pair, named = MPI_INT;
    MPI_Op sum = MPI_SUM;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    REFUSED(MPI_Pack(data, 1, pair, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TYPE, "commit");
    MPI_Type_commit(&pair);
    REFUSED(MPI_Pack(data, 2, pair, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE,
            "takes 16 bytes from position 4");
    REFUSED(MPI_Unpack(packed, 16, &position, data, 2, pair, MPI_COMM_SELF), MPI_ERR_TRUNCATE,
            "16");
    CHECK_EQ(position, 4);
    REFUSED(MPI_Pack_external_size("xdr", 1, pair, &(MPI_Aint){0}), MPI_ERR_UNSUPPORTED_DATAREP,
            "'xdr'");
    REFUSED(MPI_Type_get_contents(pair, 0, 0, 1, data, NULL, &type), MPI_ERR_ARG, "max_integers");
    REFUSED(MPI_Type_get_contents(named, 1, 0, 1, data, NULL, &type), MPI_ERR_TYPE, "MPI_INT");
    REFUSED(MPI_Type_free(&named), MPI_ERR_TYPE, "MPI_INT is predefined");
    REFUSED(MPI_Op_free(&sum), MPI_ERR_OP, "MPI_SUM is predefined");
    REFUSED(MPI_Reduce_local(data, packed, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP,
            "MPI_BAND does not apply to MPI_FLOAT");
    REFUSED(MPI_Reduce_local(data, data, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "same buffer");
    MPI_Type_free(&pair);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    constructors();
    limits();
    uses();
    return MPI_Finalize();
}
