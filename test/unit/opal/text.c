/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/text.h"
#include "opal/util/name.h"
#include "opal/util/strv.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_list(char **list, const char *expected)
{
    char *text = opal_strv_join(list, "|");
    assert_string_equal(text, expected);
    free(text);
    opal_strv_free(list);
}

static int collect(char *line, void *list)
{
    return strcmp(line, "bad") ? opal_strv_add(list, line)
                               : opal_fail(OPAL_ERR_BAD_INPUT, "no good");
}

static int read_bytes(const char *bytes, size_t size, char ***lines)
{
    char path[64];
    int fd = memfd_create("lines", 0);
    assert_int_equal(write(fd, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int status = opal_read_lines(path, collect, lines);
    close(fd);
    return status;
}

static void files_read_alike_however_they_were_saved(void **state)
{
    static const char *const forms[] = {
        "a 1\nb '#'\n",
        "a 1\r\nb '#'\r\n",
        "a 1\rb '#'\r",
        "a\302\2401\nb '#'",
        "\357\273\277a 1\nb '#'\n",
        "\n\t a 1\t# it's\n \n#\nb '#'#c\302\240\n",
    };
    for (size_t i = 0; i < OPAL_COUNT_OF(forms); i++) {
        char **lines = NULL;
        assert_int_equal(read_bytes(forms[i], strlen(forms[i]), &lines), OPAL_OK);
        assert_list(lines, "a 1|b '#'");
    }
}

static void a_bad_file_is_explained(void **state)
{
    char **lines = NULL;
    assert_int_equal(read_bytes("\r\n#\r\nbad\r\nb", 11, &lines), OPAL_ERR_BAD_INPUT);
    assert_non_null(strstr(opal_error_text(), ":3: no good"));
    assert_int_equal(read_bytes("\377\376a\0", 4, &lines), OPAL_ERR_BAD_INPUT);
    assert_non_null(strstr(opal_error_text(), "UTF-16"));
    assert_int_equal(opal_read_lines("/dev/zero", collect, &lines), OPAL_ERR_BAD_INPUT);
    assert_int_equal(opal_read_lines("/no/such", collect, &lines), OPAL_ERR_NOT_FOUND);
    assert_int_equal(opal_read_lines("/", collect, &lines), OPAL_ERR_SYSTEM);
    assert_null(lines);
}

static void words_split_as_in_a_shell(void **state)
{
    char **words = NULL;
    assert_int_equal(opal_split_words(" a\\ b '' \"c\\\"\\d\"'\\e' $f\t", &words), OPAL_OK);
    assert_int_equal(opal_split_words("'open", &words), OPAL_ERR_BAD_INPUT);
    assert_list(words, "a b||c\"\\d\\e|$f");
}

static void a_quoted_word_splits_back_to_itself(void **state)
{
    static const char letters[] = "a '\"\\$\n#*";
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        char word[8] = "", quoted[64], **words = NULL;
        for (int i = 0; i < round % 8; i++)
            word[i] = letters[rand_r(&seed) % strlen(letters)];
        FILE *out = fmemopen(quoted, sizeof quoted, "w");
        opal_put_shell_word(out, word);
        fclose(out);
        assert_int_equal(opal_split_words(quoted, &words), OPAL_OK);
        assert_int_equal(opal_strv_count(words), 1);
        assert_list(words, word);
    }
}

static void json_strings_stay_valid(void **state)
{
    static const char text[] = "\"\\\n\0\303\251\300\200\355\240\342\202";
    char json[128];
    FILE *out = fmemopen(json, sizeof json, "w");
    opal_put_json_string(out, text, sizeof text - 1);
    fclose(out);
    assert_string_equal(json, "\"\\\"\\\\\\n\\u0000\u00e9\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\"");
}

static void values_are_read_whole_or_refused(void **state)
{
    long number;
    bool truth;
    size_t size;
    double time;
    assert_true(!opal_parse_int("-010", -10, 0, &number) && number == -10);
    assert_true(!opal_parse_bool("Yes", &truth) && truth);
    assert_true(!opal_parse_bool("f", &truth) && !truth);
    assert_true(!opal_parse_size("4 MiB", &size) && size == 4 << 20);
    assert_true(!opal_parse_time("1.5m", &time) && time == 90);
    assert_true(!opal_parse_time("250ms", &time) && time == 0.25);

    static const char *const bad[] = {"", "-1", "1x", "nan", "inf", "1|k", "1,5", "1e999"};
    for (size_t i = 0; i < OPAL_COUNT_OF(bad); i++) {
        assert_int_equal(opal_parse_int(bad[i], 0, 9, &number), OPAL_ERR_BAD_INPUT);
        assert_int_equal(opal_parse_bool(bad[i], &truth), OPAL_ERR_BAD_INPUT);
        assert_int_equal(opal_parse_size(bad[i], &size), OPAL_ERR_BAD_INPUT);
        assert_int_equal(opal_parse_time(bad[i], &time), OPAL_ERR_BAD_INPUT);
    }
    assert_int_equal(opal_parse_size("99999999999999g", &size), OPAL_ERR_BAD_INPUT);
}

static void edit_distance_counts_edits(void **state)
{
    assert_int_equal(opal_edit_distance("kitten", "sitting"), 3);
    assert_int_equal(opal_edit_distance("", "ab"), 2);
    assert_int_equal(opal_edit_distance("same", "same"), 0);
}

static void a_variable_is_set_once_and_unset_everywhere(void **state)
{
    char **env = NULL;
    assert_int_equal(opal_strv_add_split(&env, ",A=1,,AB=2;A=3,C=", ",;"), OPAL_OK);
    assert_int_equal(opal_env_set(&env, "A", "%s:4", opal_env_get(env, "A")), OPAL_OK);
    opal_env_unset(env, "C");
    assert_null(opal_env_get(env, "C"));
    assert_list(env, "AB=2|A=1:4");
}

static void names_convert_both_ways(void **state)
{
    const struct opal_name names[] = {{{UINT64_MAX, OPAL_ID_INVALID - 1}, OPAL_ID_INVALID - 1},
                                      {{0xabc, OPAL_ID_WILDCARD}, 0},
                                      OPAL_NAME_WILDCARD,
                                      OPAL_NAME_INVALID};
    struct opal_name read;
    for (size_t i = 0; i < OPAL_COUNT_OF(names); i++) {
        assert_int_equal(opal_name_from_string(opal_name_to_string(names[i]).text, &read), OPAL_OK);
        assert_true(opal_name_equal(read, names[i]));
    }
    assert_string_equal(opal_name_to_string(OPAL_NAME_WILDCARD).text, "*.*");
    assert_string_equal(opal_name_print(names[1]).text, "[[abc,*],0]");
    static const char *const bad[] = {"", "1", "1.", "1.2.3", "1.-2", "1.4294967296", "x-1.2"};
    for (size_t i = 0; i < OPAL_COUNT_OF(bad); i++)
        assert_int_equal(opal_name_from_string(bad[i], &read), OPAL_ERR_BAD_INPUT);
}

static void names_compare_by_chosen_fields(void **state)
{
    struct opal_name a = {{1, 2}, 9}, b = {{1, 3}, 4}, family = {{1, OPAL_ID_WILDCARD}, 9};
    assert_true(opal_name_compare(OPAL_NAME_ALL, a, b) < 0);
    assert_true(opal_name_compare(OPAL_NAME_VPID, a, b) > 0);
    assert_true(opal_name_compare(OPAL_NAME_ALL, a, OPAL_NAME_WILDCARD) != 0);
    assert_true(opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, a, OPAL_NAME_WILDCARD) == 0);
    assert_true(opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, a, family) == 0);
    family.job.family = 2;
    assert_true(opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, a, family) != 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_read_alike_however_they_were_saved),
        cmocka_unit_test(a_bad_file_is_explained),
        cmocka_unit_test(words_split_as_in_a_shell),
        cmocka_unit_test(a_quoted_word_splits_back_to_itself),
        cmocka_unit_test(json_strings_stay_valid),
        cmocka_unit_test(values_are_read_whole_or_refused),
        cmocka_unit_test(edit_distance_counts_edits),
        cmocka_unit_test(a_variable_is_set_once_and_unset_everywhere),
        cmocka_unit_test(names_convert_both_ways),
        cmocka_unit_test(names_compare_by_chosen_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
