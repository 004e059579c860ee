/* SPDX-License-Identifier: BSD-3-Clause */
/* Cursors over random datatypes stop, seek and resume at any byte. */
#include "ompi/datatype/cursor.h"

#include "test/support/typemap.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 3000 };

struct sample {
    uint64_t seed;
    struct typemap map, all;
    struct buffer from, to;
    struct ompi_cursor reader, writer;
    char *packed;
};

static void with_samples(void (*check)(struct sample *sample))
{
    struct sample sample = {.seed = 3};
    for (int round = 0; round < ROUNDS; round++) {
        sample.map = random_typemap(&sample.seed, 1 + round % 4);
        int count = 1 + draw(&sample.seed, sample.map.count < 20 ? 100 : 4);
        const struct ompi_datatype *type = ompi_datatype_from(sample.map.type);
        sample.all = repeated(&sample.map, count);
        sample.from = buffer_for(&sample.all, 1);
        sample.to = buffer_for(&sample.all, 2);
        sample.reader = ompi_cursor_of(sample.from.origin, count, type);
        sample.writer = ompi_cursor_of(sample.to.origin, count, type);
        sample.packed = model_pack(&sample.all, &sample.from);
        check(&sample);
        free(sample.packed), free(sample.from.memory), free(sample.to.memory);
        typemap_free(&sample.all);
        typemap_free(&sample.map);
    }
}

static size_t random_step(struct sample *sample, size_t left)
{
    size_t step = draw(&sample->seed, 2 << draw(&sample->seed, 14));
    return OPAL_MIN(step, left);
}

static void pack_in_steps(struct sample *sample)
{
    while (ompi_cursor_left(&sample->reader)) {
        size_t offset = sample->reader.offset;
        size_t step = random_step(sample, ompi_cursor_left(&sample->reader));
        char *piece = allocate(step + 1, 1);
        ompi_cursor_pack(&sample->reader, piece, step);
        assert_memory_equal(piece, sample->packed + offset, step);
        assert_int_equal(piece[step], 0);
        free(piece);
    }
}

static void unpack_backwards(struct sample *sample)
{
    if (overlaps(&sample->all))
        return;
    size_t size = draw(&sample->seed, (int)sample->writer.size + 1);
    for (size_t end = size, step; end > 0; end -= step) {
        step = random_step(sample, end);
        sample->writer.offset = end - step;
        ompi_cursor_unpack(&sample->writer, sample->packed + end - step, step);
    }
    check_unpacked(&sample->all, &sample->to, 2, sample->packed, (long)size);
}

static void copy_in_steps(struct sample *sample)
{
    if (overlaps(&sample->all))
        return;
    while (ompi_cursor_left(&sample->reader))
        ompi_cursor_copy(&sample->writer, &sample->reader,
                         random_step(sample, ompi_cursor_left(&sample->reader)));
    check_unpacked(&sample->all, &sample->to, 2, sample->packed, (long)sample->writer.size);
}

static void list_in_steps(struct sample *sample)
{
    struct ompi_cursor *cursor = &sample->reader;
    long *places = byte_places(&sample->all);
    for (size_t byte = 0; byte < cursor->size;) {
        struct ompi_run runs[5];
        size_t step = random_step(sample, ompi_cursor_left(cursor)), end = byte + step;
        size_t count = ompi_cursor_list_runs(cursor, step, runs, OPAL_COUNT_OF(runs));
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || runs[i].offset != runs[i - 1].offset + (int64_t)runs[i - 1].size);
            for (size_t j = 0; j < runs[i].size; j++)
                assert_ptr_equal(cursor->base + runs[i].offset + j,
                                 sample->from.origin + places[byte++]);
        }
        assert_int_equal(cursor->offset, byte);
        assert_true(byte == end || (byte < end && count == OPAL_COUNT_OF(runs)));
    }
    free(places);
}

static void packing_resumes_at_any_byte(void **state)
{
    with_samples(pack_in_steps);
}

static void unpacking_seeks_to_any_byte(void **state)
{
    with_samples(unpack_backwards);
}

static void copying_touches_only_the_data(void **state)
{
    with_samples(copy_in_steps);
}

static void runs_cover_the_typemap_in_order(void **state)
{
    with_samples(list_in_steps);
}

static void seeking_in_a_vast_type_is_immediate(void **state)
{
    MPI_Datatype row, plane;
    MPI_Type_vector(1 << 25, 1, 3, MPI_INT, &row);
    MPI_Type_vector(1 << 25, 1, 2, row, &plane);
    const struct ompi_datatype *type = ompi_datatype_from(plane);
    struct ompi_cursor cursor = ompi_cursor_of(NULL, 1, type);
    struct ompi_run runs[2];
    cursor.offset = cursor.size - 5;
    assert_int_equal(ompi_cursor_list_runs(&cursor, 5, runs, 2), 2);
    assert_int_equal(runs[0].offset, type->extent - 13);
    assert_int_equal(runs[1].offset, type->extent - 4);
    MPI_Type_free(&row);
    MPI_Type_free(&plane);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_resumes_at_any_byte),
        cmocka_unit_test(unpacking_seeks_to_any_byte),
        cmocka_unit_test(copying_touches_only_the_data),
        cmocka_unit_test(runs_cover_the_typemap_in_order),
        cmocka_unit_test(seeking_in_a_vast_type_is_immediate),
    };
    MPI_Init(NULL, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
