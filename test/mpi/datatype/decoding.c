/* SPDX-License-Identifier: BSD-3-Clause */
/* Each constructor's arguments come back from MPI_Type_get_contents, in both widths. */
// run: ranks=1
#include "test/support/check.h"

enum { ROOM = 16 };

#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})

/* The numbers as text: integers, addresses and large counts, with a bar after each kind. */
static void describe(MPI_Datatype type, int want_combiner, char *text)
{
    MPI_Count lengths[4], counts[ROOM];
    MPI_Aint addresses[ROOM];
    MPI_Datatype types[ROOM];
    int integers[ROOM], combiner;
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner);
    CHECK_EQ(combiner, want_combiner);
    CHECK_CLASS(MPI_Type_get_contents(type, ROOM, ROOM, ROOM, integers, addresses, types),
                lengths[2] ? MPI_ERR_TYPE : MPI_SUCCESS);
    if (lengths[2])
        MPI_Type_get_contents_c(type, lengths[0], lengths[1], lengths[2], lengths[3], integers,
                                addresses, counts, types);
    for (int kind = 0; kind < 3; kind++) {
        for (int i = 0; i < lengths[kind]; i++)
            text += sprintf(text, "%ld ",
                            kind == 0   ? integers[i]
                            : kind == 1 ? addresses[i]
                                        : counts[i]);
        text += sprintf(text, "| ");
    }
    for (int i = 0; i < lengths[3]; i++) {
        int length;
        MPI_Type_get_name(types[i], text, &length);
        text += length;
    }
}

static MPI_Datatype made;

static void expect(int status, int combiner, const char *want)
{
    char text[500];
    CHECK_EQ(status, MPI_SUCCESS);
    describe(made, combiner, text);
    if (strcmp(text, want) != 0)
        check_failed(__FILE__, __LINE__, text);
}

static void expect_derived(int status, int combiner, const char *want)
{
    expect(status, combiner, want);
    CHECK_CLASS(MPI_Type_free(&made), MPI_SUCCESS);
}

static void plain_forms(void)
{
    MPI_Datatype t = MPI_INT;
    expect_derived(MPI_Type_dup(t, &made), MPI_COMBINER_DUP, "| | | MPI_INT");
    expect_derived(MPI_Type_contiguous(3, t, &made), MPI_COMBINER_CONTIGUOUS, "3 | | | MPI_INT");
    expect_derived(MPI_Type_vector(3, 2, -5, t, &made), MPI_COMBINER_VECTOR,
                   "3 2 -5 | | | MPI_INT");
    expect_derived(MPI_Type_create_hvector(3, 2, 40, t, &made), MPI_COMBINER_HVECTOR,
                   "3 2 | 40 | | MPI_INT");
    expect_derived(MPI_Type_indexed(2, INTS(1, 0), INTS(4, 9), t, &made), MPI_COMBINER_INDEXED,
                   "2 1 0 4 9 | | | MPI_INT");
    expect_derived(MPI_Type_create_hindexed(2, INTS(1, 3), AINTS(4, 9), t, &made),
                   MPI_COMBINER_HINDEXED, "2 1 3 | 4 9 | | MPI_INT");
    expect_derived(MPI_Type_create_indexed_block(2, 3, INTS(4, 9), t, &made),
                   MPI_COMBINER_INDEXED_BLOCK, "2 3 4 9 | | | MPI_INT");
    expect_derived(MPI_Type_create_hindexed_block(0, 3, NULL, t, &made),
                   MPI_COMBINER_HINDEXED_BLOCK, "0 3 | | | MPI_INT");
    expect_derived(
        MPI_Type_create_struct(2, INTS(1, 3), AINTS(0, 8), (MPI_Datatype[]){t, MPI_2INT}, &made),
        MPI_COMBINER_STRUCT, "2 1 3 | 0 8 | | MPI_INTMPI_2INT");
    expect_derived(
        MPI_Type_create_subarray(2, INTS(8, 9), INTS(3, 4), INTS(1, 2), MPI_ORDER_C, t, &made),
        MPI_COMBINER_SUBARRAY, "2 8 9 3 4 1 2 12 | | | MPI_INT");
    expect_derived(MPI_Type_create_darray(4, 1, 1, INTS(50), INTS(MPI_DISTRIBUTE_CYCLIC), INTS(3),
                                          INTS(4), MPI_ORDER_C, t, &made),
                   MPI_COMBINER_DARRAY, "4 1 1 50 18 3 4 12 | | | MPI_INT");
    expect_derived(MPI_Type_create_resized(t, -2, 7, &made), MPI_COMBINER_RESIZED,
                   "| -2 7 | | MPI_INT");
}

static void large_forms(void)
{
    MPI_Datatype t = MPI_INT;
    expect_derived(MPI_Type_contiguous_c(5000000000, t, &made), MPI_COMBINER_CONTIGUOUS,
                   "| | 5000000000 | MPI_INT");
    expect_derived(MPI_Type_vector_c(3, 2, -5, t, &made), MPI_COMBINER_VECTOR,
                   "| | 3 2 -5 | MPI_INT");
    expect_derived(MPI_Type_create_hvector_c(3, 2, 40, t, &made), MPI_COMBINER_HVECTOR,
                   "| | 3 2 40 | MPI_INT");
    expect_derived(MPI_Type_indexed_c(2, COUNTS(1, 0), COUNTS(4, 9), t, &made),
                   MPI_COMBINER_INDEXED, "| | 2 1 0 4 9 | MPI_INT");
    expect_derived(MPI_Type_create_hindexed_c(1, COUNTS(3), COUNTS(9), t, &made),
                   MPI_COMBINER_HINDEXED, "| | 1 3 9 | MPI_INT");
    expect_derived(MPI_Type_create_indexed_block_c(2, 3, COUNTS(4, 9), t, &made),
                   MPI_COMBINER_INDEXED_BLOCK, "| | 2 3 4 9 | MPI_INT");
    expect_derived(MPI_Type_create_hindexed_block_c(1, 3, COUNTS(4), t, &made),
                   MPI_COMBINER_HINDEXED_BLOCK, "| | 1 3 4 | MPI_INT");
    expect_derived(MPI_Type_create_struct_c(1, COUNTS(3), COUNTS(8), &t, &made),
                   MPI_COMBINER_STRUCT, "| | 1 3 8 | MPI_INT");
    expect_derived(
        MPI_Type_create_subarray_c(1, COUNTS(8), COUNTS(3), COUNTS(2), MPI_ORDER_C, t, &made),
        MPI_COMBINER_SUBARRAY, "1 12 | | 8 3 2 | MPI_INT");
    expect_derived(MPI_Type_create_darray_c(4, 1, 1, COUNTS(50), INTS(MPI_DISTRIBUTE_CYCLIC),
                                            INTS(3), INTS(4), MPI_ORDER_C, t, &made),
                   MPI_COMBINER_DARRAY, "4 1 1 18 3 4 12 | | 50 | MPI_INT");
    expect_derived(MPI_Type_create_resized_c(t, -2, 7, &made), MPI_COMBINER_RESIZED,
                   "| | -2 7 | MPI_INT");
}

static void removed_forms(void)
{
    MPI_Datatype t = MPI_INT;
    expect_derived(MPI_Type_hvector(3, 2, 40, t, &made), MPI_COMBINER_HVECTOR,
                   "3 2 | 40 | | MPI_INT");
    expect_derived(MPI_Type_hindexed(1, INTS(3), AINTS(9), t, &made), MPI_COMBINER_HINDEXED,
                   "1 3 | 9 | | MPI_INT");
    expect(MPI_Type_struct(1, INTS(3), AINTS(8), &t, &made), MPI_COMBINER_STRUCT,
           "1 3 | 8 | | MPI_INT");
    MPI_Aint lb, ub, extent, address;
    MPI_Type_lb(made, &lb);
    MPI_Type_ub(made, &ub);
    MPI_Type_extent(made, &extent);
    CHECK(lb == 8 && ub == 20 && extent == 12);
    MPI_Address(&lb, &address);
    CHECK_EQ(address, &lb);
    MPI_Type_free(&made);
}

static void fortran_kinds(void)
{
    MPI_Datatype again;
    int size;
    expect(MPI_Type_create_f90_integer(10, &made), MPI_COMBINER_F90_INTEGER, "10 | | | ");
    CHECK(MPI_Type_size(made, &size) == MPI_SUCCESS && size == 8);
    expect(MPI_Type_create_f90_complex(6, 37, &made), MPI_COMBINER_F90_COMPLEX, "6 37 | | | ");
    CHECK(MPI_Type_size(made, &size) == MPI_SUCCESS && size == 8);
    expect(MPI_Type_create_f90_real(7, MPI_UNDEFINED, &made), MPI_COMBINER_F90_REAL,
           "7 -32766 | | | ");
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
    CHECK(again == made);
    double a = 1.5, b = 2;
    MPI_Reduce_local(&a, &b, 1, made, MPI_PROD);
    CHECK(b == 3);
    CHECK_CLASS(MPI_Type_free(&made), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_create_f90_real(34, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &made), MPI_ERR_ARG);

    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &made);
    CHECK(made == MPI_COMPLEX16);
    CHECK_CLASS(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &made), MPI_ERR_ARG);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &made);
    CHECK(made == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_BYTE, MPI_FLOAT, &made);
    CHECK(made == MPI_DATATYPE_NULL);
}

static MPI_Datatype pair_of(MPI_Datatype a, MPI_Aint a_at, MPI_Datatype b, MPI_Aint b_at,
                            MPI_Aint lb, MPI_Aint ub)
{
    MPI_Datatype type;
    MPI_Aint got, extent;
    MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){a_at, b_at}, (MPI_Datatype[]){a, b}, &type);
    MPI_Type_get_extent(type, &got, &extent);
    CHECK_EQ(got, lb);
    CHECK_EQ(got + extent, ub);
    return type;
}

/* Each fixes its own bound, in all types that are made of it, and leaves the other to the data. */
static void removed_markers(void)
{
    MPI_Datatype upper = pair_of(MPI_INT, 0, MPI_UB, 12, 0, 12);
    MPI_Datatype lower = pair_of(MPI_LB, -3, MPI_INT, 0, -3, 5);
    MPI_Datatype made_of_them[] = {
        pair_of(upper, 0, MPI_INT, -8, -8, 12), pair_of(upper, 0, MPI_INT, 20, 0, 12),
        pair_of(lower, 0, MPI_INT, -8, -3, 5), pair_of(lower, 0, upper, 8, -3, 20),
        pair_of(MPI_LB, 2, MPI_UB, 7, 2, 7)};
    int got[2], elements;
    MPI_Status status;
    MPI_Type_commit(&upper);
    MPI_Sendrecv((int[]){1, 2, 3, 4}, 2, upper, 0, 0, got, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                 &status);
    MPI_Get_elements(&status, upper, &elements);
    CHECK(got[0] == 1 && got[1] == 4 && elements == 2);
    for (size_t i = 0; i < sizeof made_of_them / sizeof *made_of_them; i++)
        MPI_Type_free(&made_of_them[i]);
    MPI_Type_free(&upper);
    MPI_Type_free(&lower);
}

static void padding_of_a_part_counts(void)
{
    made = pair_of(MPI_CHAR, 0, MPI_DOUBLE_INT, 1, 0, 24);
    MPI_Type_free(&made);
}

static void a_freed_part_can_be_decoded(void)
{
    MPI_Datatype part, whole;
    int count;
    MPI_Type_vector(3, 2, 5, MPI_INT, &part);
    MPI_Type_contiguous(2, part, &whole);
    MPI_Type_free(&part);
    int status = MPI_Type_get_contents(whole, 1, 0, 1, &count, NULL, &made);
    MPI_Type_free(&whole);
    expect_derived(status, MPI_COMBINER_VECTOR, "3 2 5 | | | MPI_INT");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    plain_forms();
    large_forms();
    removed_forms();
    removed_markers();
    padding_of_a_part_counts();
    fortran_kinds();
    a_freed_part_can_be_decoded();
    return MPI_Finalize();
}
