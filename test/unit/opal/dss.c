/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/dss/dss.h"
#include "opal/util/strv.h"

#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct message {
    bool flag;
    uint8_t tiny;
    uint16_t small;
    int32_t negative;
    int64_t wide;
    double real;
    unsigned colour;
    struct opal_name name;
    char key[4];
    char *text, *absent;
    char **words;
    void *bytes;
    size_t size;
    uint64_t *items;
    uint32_t count;
};

static const struct message sample = {
    true,
    200,
    60000,
    -5,
    INT64_MIN,
    -0.25,
    2,
    {{UINT64_MAX, 7}, 9},
    "abc",
    "text",
    NULL,
    (char *[]){"", "two", NULL},
    "a\0b",
    3,
    (uint64_t[]){1, UINT64_MAX},
    2,
};

static int codec(struct opal_dss *dss, struct message *m)
{
    opal_dss_bool(dss, &m->flag);
    opal_dss_u8(dss, &m->tiny);
    opal_dss_u16(dss, &m->small);
    opal_dss_i32(dss, &m->negative);
    opal_dss_i64(dss, &m->wide);
    opal_dss_double(dss, &m->real);
    opal_dss_enum(dss, &m->colour, 3);
    opal_dss_name(dss, &m->name);
    opal_dss_fixed(dss, m->key, sizeof m->key);
    opal_dss_string(dss, &m->text);
    opal_dss_string(dss, &m->absent);
    opal_dss_strv(dss, &m->words);
    opal_dss_bytes(dss, &m->bytes, &m->size);
    m->items = opal_dss_array(dss, m->items, &m->count, sizeof *m->items);
    for (uint32_t i = 0; i < m->count; i++)
        opal_dss_u64(dss, &m->items[i]);
    return opal_dss_status(dss);
}

static void clear(struct message *m)
{
    free(m->text);
    free(m->absent);
    opal_strv_free(m->words);
    free(m->bytes);
    free(m->items);
}

static struct opal_dss *pack(struct message m)
{
    struct opal_dss *dss = opal_dss_create();
    assert_int_equal(codec(dss, &m), OPAL_OK);
    return dss;
}

static int unpack(const void *bytes, size_t size)
{
    struct message m;
    memset(&m, 1, sizeof m); /* unpacking must overwrite every pointer, even after an error */
    struct opal_dss *dss = opal_dss_load(bytes, size);
    int status = codec(dss, &m);
    clear(&m);
    opal_dss_destroy(dss);
    return status;
}

static void every_type_comes_back(void **state)
{
    struct opal_dss *dss = pack(sample);
    struct message m = {0};
    opal_dss_rewind(dss);
    assert_int_equal(codec(dss, &m), OPAL_OK);
    assert_true(m.flag && m.tiny == 200 && m.small == 60000 && m.negative == -5);
    assert_true(m.wide == INT64_MIN && m.real == -0.25 && m.colour == 2);
    assert_true(opal_name_equal(m.name, sample.name));
    assert_string_equal(m.key, "abc");
    assert_string_equal(m.text, "text");
    assert_null(m.absent);
    assert_int_equal(opal_strv_count(m.words), 2);
    assert_string_equal(m.words[0], "");
    assert_true(m.size == 3 && memcmp(m.bytes, "a\0b", 3) == 0);
    assert_true(m.count == 2 && m.items[1] == UINT64_MAX);
    clear(&m);
    opal_dss_destroy(dss);
}

static void numbers_are_big_endian(void **state)
{
    struct opal_dss *dss = opal_dss_create();
    opal_dss_u32(dss, &(uint32_t){0x01020304});
    size_t size;
    const char *bytes = opal_dss_payload(dss, &size);
    assert_int_equal(size, 5);
    assert_memory_equal(bytes + 1, "\1\2\3\4", 4);
    opal_dss_destroy(dss);
}

static void a_cut_or_damaged_message_is_an_error(void **state)
{
    struct opal_dss *dss = pack(sample);
    size_t size;
    unsigned char *bytes = (unsigned char *)opal_dss_payload(dss, &size);
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(unpack(bytes, at), OPAL_ERR_BAD_MESSAGE);
        bytes[at] ^= 0xff;
        int status = unpack(bytes, size);
        assert_true(status == OPAL_OK || status == OPAL_ERR_BAD_MESSAGE);
        bytes[at] ^= 0xff;
    }
    opal_dss_destroy(dss);
}

static void the_first_error_stays_and_later_values_are_zero(void **state)
{
    struct opal_dss *dss = opal_dss_create();
    uint32_t number = 5;
    opal_dss_u32(dss, &number);
    opal_dss_u32(dss, &number);
    opal_dss_rewind(dss);
    opal_dss_i32(dss, &(int32_t){0});
    opal_dss_u32(dss, &number);
    opal_dss_reject(dss, OPAL_ERR_DENIED);
    assert_int_equal(number, 0);
    assert_int_equal(opal_dss_status(dss), OPAL_ERR_BAD_MESSAGE);
    assert_non_null(strstr(opal_error_text(), "wrong type"));
    opal_dss_destroy(dss);
}

static void copying_takes_only_what_is_left(void **state)
{
    struct opal_dss *from = opal_dss_create(), *to = opal_dss_create();
    uint8_t number;
    opal_dss_u8(from, &(uint8_t){1});
    opal_dss_u8(from, &(uint8_t){2});
    opal_dss_rewind(from);
    opal_dss_u8(from, &number);
    opal_dss_copy_payload(to, from);
    opal_dss_rewind(to);
    opal_dss_u8(to, &number);
    assert_int_equal(number, 2);
    opal_dss_destroy(from);
    opal_dss_destroy(to);
}

static void a_null_buffer_is_out_of_memory_and_harms_nothing(void **state)
{
    struct message m = sample;
    assert_int_equal(codec(NULL, &m), OPAL_ERR_NO_MEMORY);
    assert_true(m.text == sample.text && m.items == sample.items && m.count == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_comes_back),
        cmocka_unit_test(numbers_are_big_endian),
        cmocka_unit_test(a_cut_or_damaged_message_is_an_error),
        cmocka_unit_test(the_first_error_stays_and_later_values_are_zero),
        cmocka_unit_test(copying_takes_only_what_is_left),
        cmocka_unit_test(a_null_buffer_is_out_of_memory_and_harms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
