/* SPDX-License-Identifier: BSD-3-Clause */
/* Presenting output as text, XML and JSON. */
#include "orte/mca/iof/base/format.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct piece {
    uint32_t rank;
    enum orte_iof_stream stream;
    const char *text;
};

#define OUT ORTE_IOF_STDOUT
#define ERR ORTE_IOF_STDERR
#define DIAG ORTE_IOF_STDDIAG
#define PIECES(...) ((const struct piece[]){__VA_ARGS__, {0}})

static void check(struct orte_iof_style style, const struct piece *pieces, const char *expected)
{
    struct orte_iof_open_line line = {0};
    char result[1024] = "";
    FILE *out = fmemopen(result, sizeof result, "w");

    for (; pieces->text; pieces++) {
        struct orte_iof_chunk chunk = {
            {{7, 1}, pieces->rank}, pieces->stream, pieces->text, strlen(pieces->text)};
        orte_iof_format(out, &line, &style, &chunk, (struct timespec){86400, 25000000});
    }
    fclose(out);
    assert_string_equal(result, expected);
}

static void nothing_is_put_into_plain_output(void **state)
{
    check((struct orte_iof_style){0}, PIECES({0, OUT, "a\nb"}, {1, OUT, "\xff"}), "a\nb\xff");
}

static void each_line_has_one_tag(void **state)
{
    check((struct orte_iof_style){.tag = true},
          PIECES({0, OUT, "a\n\nb"}, {0, OUT, "c\n"}, {12, ERR, "d\n"}),
          "[1,0]<stdout>:a\n[1,0]<stdout>:\n[1,0]<stdout>:bc\n[1,12]<stderr>:d\n");
}

static void an_interrupted_line_is_tagged_again(void **state)
{
    check((struct orte_iof_style){.label = true},
          PIECES({0, OUT, "50%"}, {1, OUT, "hello\n"}, {0, OUT, " done\n"}),
          "[0] 50%\n[1] hello\n[0]  done\n");
}

static void the_runtime_speaks_untagged_on_a_line_of_its_own(void **state)
{
    check((struct orte_iof_style){.label = true},
          PIECES({0, ERR, "oops"}, {0, DIAG, "failed\n"}, {OPAL_ID_WILDCARD, OUT, "map\n"}),
          "[0] oops\nfailed\nmap\n");
}

static void a_timestamp_has_milliseconds_and_the_zone(void **state)
{
    setenv("TZ", "XYZ-5:30", 1);
    tzset();
    check((struct orte_iof_style){.tag = true, .timestamp = true}, PIECES({3, OUT, "a\n"}),
          "1970-01-02T05:30:00.025+05:30 [1,3]<stdout>:a\n");
}

static void xml_holds_only_what_xml_allows(void **state)
{
    check((struct orte_iof_style){ORTE_IOF_XML},
          PIECES({2, ERR, "<&>\t\u00e9\x1b\xff\xef\xbf\xbf\r\nb"}),
          "<stderr job=\"1\" rank=\"2\">&lt;&amp;&gt;\t\u00e9\ufffd\ufffd\ufffd&#013;&#010;"
          "</stderr>\n<stderr job=\"1\" rank=\"2\">b</stderr>\n");
}

static void json_has_a_record_for_each_line_or_piece(void **state)
{
    check((struct orte_iof_style){ORTE_IOF_JSON}, PIECES({0, OUT, "\"a"}, {0, OUT, "\n"}),
          "{\"job\":1,\"rank\":0,\"stream\":\"stdout\",\"text\":\"\\\"a\"}\n"
          "{\"job\":1,\"rank\":0,\"stream\":\"stdout\",\"text\":\"\\n\"}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_put_into_plain_output),
        cmocka_unit_test(each_line_has_one_tag),
        cmocka_unit_test(an_interrupted_line_is_tagged_again),
        cmocka_unit_test(the_runtime_speaks_untagged_on_a_line_of_its_own),
        cmocka_unit_test(a_timestamp_has_milliseconds_and_the_zone),
        cmocka_unit_test(xml_holds_only_what_xml_allows),
        cmocka_unit_test(json_has_a_record_for_each_line_or_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
