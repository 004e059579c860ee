/* SPDX-License-Identifier: BSD-3-Clause */
/* Reducers keep their operands in order, wherever the result goes and whatever the layout. */
#include "ompi/datatype/cursor.h"
#include "ompi/op/op.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { COUNT = 9000 };

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type)
{
    MPI_Aint first, size, lb, extent;
    MPI_Type_get_true_extent(*type, &first, &size);
    MPI_Type_get_extent(*type, &lb, &extent);
    assert_int_equal((uintptr_t)in % sizeof(int) + (uintptr_t)inout % sizeof(int), 0);
    for (int i = 0; i < *count; i++) {
        int *a = (int *)((char *)in + first + i * extent);
        int *b = (int *)((char *)inout + first + i * extent);
        *b = *a - *b;
    }
}

/* Operands 0 and 1 are the inputs, and the result goes to the given one. */
static void check_apply(const struct ompi_reducer *reducer, int sign, int result, bool packed)
{
    static int values[3][COUNT], memory[3][6 * COUNT + 8];
    void *buffers[3];
    struct ompi_cursor cursors[3];
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < COUNT; j++)
            values[i][j] = (5 - 3 * i) * j;
        buffers[i] = (char *)&memory[i][3 * COUNT] + (packed && result == 1);
        cursors[i] = packed ? ompi_cursor_of_bytes(buffers[i], sizeof values[i])
                            : ompi_cursor_of(buffers[i], COUNT, reducer->type);
        ompi_cursor_unpack(&cursors[i], values[i], sizeof values[i]);
        cursors[i].offset = 0;
    }
    void *a = buffers[0], *b = buffers[1], *out = buffers[result];
    assert_int_equal(packed ? ompi_reducer_apply_packed(reducer, a, b, out, sizeof values[0])
                            : ompi_reducer_apply(reducer, a, b, out, COUNT),
                     MPI_SUCCESS);
    for (int i = 0; i < 3; i++) {
        ompi_cursor_pack(&cursors[i], values[i], sizeof values[i]);
        for (int j = 0; j < COUNT; j++)
            assert_int_equal(values[i][j], (i == result ? 5 + 2 * sign : 5 - 3 * i) * j);
    }
}

static void check_layouts(MPI_Op op, int sign)
{
    static const MPI_Aint layouts[][2] = {{0, 4}, {8, 4}, {4, 12}, {-8, -12}}; /* first, extent */
    for (size_t i = 0; i < OPAL_COUNT_OF(layouts); i++) {
        MPI_Datatype shifted, type;
        MPI_Type_create_hindexed_block(1, 1, &layouts[i][0], MPI_INT, &shifted);
        MPI_Type_create_resized(shifted, 0, layouts[i][1], &type);
        struct ompi_reducer reducer;
        assert_int_equal(ompi_reducer_init(&reducer, ompi_op_from(op), ompi_datatype_from(type)),
                         0);
        for (int result = 0; result < 3; result++) {
            check_apply(&reducer, sign, result, false);
            check_apply(&reducer, sign, result, true);
        }
        MPI_Type_free(&shifted);
        MPI_Type_free(&type);
    }
}

static void a_kernel_writes_to_any_operand(void **state)
{
    check_layouts(MPI_SUM, 1);
}

static void a_users_function_writes_to_any_operand(void **state)
{
    MPI_Op op;
    MPI_Op_create(subtract, false, &op);
    check_layouts(op, -1);
    MPI_Op_free(&op);
}

static void replace_is_only_for_one_sided_calls(void **state)
{
    struct ompi_reducer reducer;
    char origin = 1, target = 2;
    assert_int_equal(ompi_reducer_init(&reducer, ompi_op_from(MPI_REPLACE), ompi_byte), MPI_ERR_OP);
    assert_int_equal(ompi_reducer_init_one_sided(&reducer, ompi_op_from(MPI_NO_OP), ompi_byte), 0);
    ompi_reducer_apply(&reducer, &origin, &target, &target, 1);
    assert_int_equal(target, 2);
    assert_int_equal(ompi_reducer_init_one_sided(&reducer, ompi_op_from(MPI_REPLACE), ompi_byte),
                     0);
    ompi_reducer_apply(&reducer, &origin, &target, &target, 1);
    assert_int_equal(target, 1);
}

/* These two only count, so their buffers need not exist. */
static char in_start[1], inout_start[1];
static MPI_Count seen;

static void count_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    assert_int_equal((uintptr_t)in, (uintptr_t)in_start + seen * sizeof(short));
    assert_int_equal((uintptr_t)inout, (uintptr_t)inout_start + seen * sizeof(short));
    seen += *count;
}

static void count_small(void *in, void *inout, int *count, MPI_Datatype *type)
{
    count_large(in, inout, &(MPI_Count){*count}, type);
}

static void users_functions_get_counts_that_they_can_hold(void **state)
{
    MPI_Op ops[2];
    MPI_Op_create(count_small, true, &ops[0]);
    MPI_Op_create_c(count_large, true, &ops[1]);
    for (int i = 0; i < 2; i++) {
        seen = 0;
        MPI_Reduce_local_c(in_start, inout_start, 2L * INT_MAX + 5, MPI_SHORT, ops[i]);
        assert_int_equal(seen, 2L * INT_MAX + 5);
        MPI_Op_free(&ops[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_writes_to_any_operand),
        cmocka_unit_test(a_users_function_writes_to_any_operand),
        cmocka_unit_test(replace_is_only_for_one_sided_calls),
        cmocka_unit_test(users_functions_get_counts_that_they_can_hold),
    };
    MPI_Init(NULL, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
