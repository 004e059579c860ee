/* SPDX-License-Identifier: BSD-3-Clause */
/* Cutting output at line ends. */
#include "orte/mca/iof/base/lines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct {
    struct orte_iof_lines lines;
    char bytes[4 * ORTE_IOF_LINE_LIMIT];
    size_t size;
    unsigned unfinished; /* chunks that did not end a line */
} seen;

static void record(struct orte_iof_lines *lines, const char *bytes, size_t size)
{
    assert_true(size > 0);
    memcpy(seen.bytes + seen.size, bytes, size);
    seen.size += size;
    seen.bytes[seen.size] = '\0';
    seen.unfinished += bytes[size - 1] != '\n';
}

static int reset(void **state)
{
    orte_iof_lines_end(&seen.lines);
    seen.lines = (struct orte_iof_lines){record};
    seen.size = seen.unfinished = 0;
    seen.bytes[0] = '\0';
    return 0;
}

static void add(const char *text)
{
    orte_iof_lines_add(&seen.lines, text, strlen(text));
}

static void an_unfinished_line_waits_for_its_end_or_a_flush(void **state)
{
    add("one\ntw");
    assert_string_equal(seen.bytes, "one\n");
    add("o\nthree\nname? ");
    assert_string_equal(seen.bytes, "one\ntwo\nthree\n");
    assert_int_equal(seen.unfinished, 0);
    orte_iof_lines_flush(&seen.lines);
    assert_string_equal(seen.bytes, "one\ntwo\nthree\nname? ");
}

static void any_bytes_in_any_pieces_come_out_the_same_and_in_whole_lines(void **state)
{
    static char bytes[1 << 18];

    srand(1);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)rand();
    for (size_t largest = 1; largest < sizeof bytes; largest *= 7) {
        reset(NULL);
        for (size_t at = 0, size; at < sizeof bytes; at += size) {
            size = 1 + (size_t)rand() % largest;
            size = OPAL_MIN(size, sizeof bytes - at);
            orte_iof_lines_add(&seen.lines, bytes + at, size);
        }
        assert_int_equal(seen.unfinished, 0);
        orte_iof_lines_end(&seen.lines);
        assert_int_equal(seen.size, sizeof bytes);
        assert_memory_equal(seen.bytes, bytes, sizeof bytes);
    }
}

static void only_a_line_past_the_limit_is_split(void **state)
{
    for (size_t i = 0; i < ORTE_IOF_LINE_LIMIT; i += 4)
        add("abcd");
    assert_int_equal(seen.size, 0);
    add("e");
    assert_int_equal(seen.size, ORTE_IOF_LINE_LIMIT + 1);
    assert_int_equal(seen.lines.capacity, 0);
}

static void a_flush_can_keep_characters_whole(void **state)
{
    seen.lines.whole_characters = true;
    add("5 \xe2\x82");
    orte_iof_lines_flush(&seen.lines);
    assert_string_equal(seen.bytes, "5 ");
    add("\xac");
    orte_iof_lines_flush(&seen.lines);
    add("\xf0");
    orte_iof_lines_end(&seen.lines);
    assert_string_equal(seen.bytes, "5 \xe2\x82\xac\xf0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_unfinished_line_waits_for_its_end_or_a_flush, reset),
        cmocka_unit_test_setup(any_bytes_in_any_pieces_come_out_the_same_and_in_whole_lines, reset),
        cmocka_unit_test_setup(only_a_line_past_the_limit_is_split, reset),
        cmocka_unit_test_setup(a_flush_can_keep_characters_whole, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
