/* SPDX-License-Identifier: BSD-3-Clause */
/* The PMI-1 wire format. */
#include "orte/mca/pmi/base/wire.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The message must be complete with its last byte, and no sooner. */
static struct orte_pmi1_message trickle(const char *text)
{
    struct evbuffer *input = evbuffer_new();
    struct orte_pmi1_message message;
    for (; *text; text++) {
        assert_int_equal(orte_pmi1_decode(input, &message), OPAL_ERR_NOT_FOUND);
        evbuffer_add(input, text, 1);
    }
    assert_int_equal(orte_pmi1_decode(input, &message), OPAL_OK);
    assert_int_equal(evbuffer_get_length(input), 0);
    evbuffer_free(input);
    return message;
}

static void values_keep_equal_signs_and_blanks(void **state)
{
    struct orte_pmi1_message line = trickle("cmd=put  key=-a value=n=2 text=it broke rc=-1 \n");
    assert_string_equal(line.command, "put");
    assert_string_equal(orte_pmi1_value(&line, "key"), "-a");
    assert_string_equal(orte_pmi1_value(&line, "value"), "n=2");
    assert_string_equal(orte_pmi1_value(&line, "text"), "it broke");
    assert_null(orte_pmi1_value(&line, "val"));
    assert_int_equal(orte_pmi1_number(&line, "rc", 5), -1);
    assert_int_equal(orte_pmi1_number(&line, "key", 5), 5);
    free(line.text);
}

static void block_has_a_pair_on_each_line(void **state)
{
    struct orte_pmi1_message block = trickle("mcmd=spawn\narg1=a b=c\narg2=endcmd\nendcmd\n");
    assert_string_equal(block.command, "spawn");
    assert_string_equal(orte_pmi1_value(&block, "arg%d", 1), "a b=c");
    assert_string_equal(orte_pmi1_value(&block, "arg%d", 2), "endcmd");
    free(block.text);
}

static void rubbish_and_endless_lines_are_refused(void **state)
{
    static char endless[ORTE_PMI1_MAX_MESSAGE + 1] = "cmd=";
    struct evbuffer *input = evbuffer_new();
    struct orte_pmi1_message message;
    evbuffer_add(input, endless, sizeof endless);
    assert_int_equal(orte_pmi1_decode(input, &message), OPAL_ERR_BAD_MESSAGE);
    evbuffer_prepend(input, "hello\n", 6);
    assert_int_equal(orte_pmi1_decode(input, &message), OPAL_ERR_BAD_MESSAGE);
    evbuffer_free(input);
}

static void every_byte_survives_escaping(void **state)
{
    unsigned char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)i;
    char *value = orte_pmi1_escape(bytes, sizeof bytes);
    assert_null(strpbrk(value, " \n=\\"));
    assert_int_equal(orte_pmi1_unescape(value), sizeof bytes);
    assert_memory_equal(value, bytes, sizeof bytes);
    free(value);
}

static void every_small_layout_survives_its_mapping(void **state)
{
    enum { SIZE = 7 };
    for (uint32_t layout = 0; layout < 3 * 3 * 3 * 3 * 3 * 3 * 3; layout++) {
        uint32_t nodes[SIZE], parsed[SIZE];
        char text[ORTE_PMI1_MAX_MAPPING + 1];
        for (uint32_t rank = 0, rest = layout; rank < SIZE; rank++, rest /= 3)
            nodes[rank] = rest % 3;
        assert_int_equal(orte_pmi1_format_mapping(nodes, SIZE, text), OPAL_OK);
        assert_int_equal(orte_pmi1_parse_mapping(text, parsed, SIZE), OPAL_OK);
        assert_memory_equal(nodes, parsed, sizeof nodes);
    }
}

static void regular_layouts_are_short_and_others_may_not_fit(void **state)
{
    uint32_t nodes[1000];
    char text[ORTE_PMI1_MAX_MAPPING + 1];
    for (uint32_t rank = 0; rank < 1000; rank++)
        nodes[rank] = rank % 3;
    assert_int_equal(orte_pmi1_format_mapping(nodes, 1000, text), OPAL_OK);
    assert_string_equal(text, "(vector,(0,3,1))");
    nodes[999] = 2;
    assert_int_equal(orte_pmi1_format_mapping(nodes, 1000, text), OPAL_ERR_NO_RESOURCE);
}

static void extended_mappings_are_read(void **state)
{
    uint32_t nodes[7];
    assert_int_equal(orte_pmi1_parse_mapping("(vector,[(0,2,1)]x2,5)", nodes, 7), OPAL_OK);
    assert_memory_equal(nodes, ((uint32_t[]){0, 1, 0, 1, 5, 0, 1}), sizeof nodes);
    const char *bad[] = {"", "(vector,)", "(vector,(0,0,1))", "(vector,(0,1", "(vector,[0]x)"};
    for (size_t i = 0; i < OPAL_COUNT_OF(bad); i++)
        assert_int_equal(orte_pmi1_parse_mapping(bad[i], nodes, 7), OPAL_ERR_BAD_MESSAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_keep_equal_signs_and_blanks),
        cmocka_unit_test(block_has_a_pair_on_each_line),
        cmocka_unit_test(rubbish_and_endless_lines_are_refused),
        cmocka_unit_test(every_byte_survives_escaping),
        cmocka_unit_test(every_small_layout_survives_its_mapping),
        cmocka_unit_test(regular_layouts_are_short_and_others_may_not_fit),
        cmocka_unit_test(extended_mappings_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
