/* SPDX-License-Identifier: BSD-3-Clause */
/* Hash tables when memory runs out. */
#include <stdbool.h>

static bool out_of_memory;
#define uthash_malloc(size) (out_of_memory ? NULL : malloc(size))

#include "opal/util/hash.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct item {
    int key;
    UT_hash_handle hh;
};

static struct item *table;

static bool add(int key)
{
    struct item *item = calloc(1, sizeof *item);
    assert_non_null(item);
    item->key = key;
    return OPAL_HASH_ADD_OR_FREE(table, key, sizeof key, item);
}

static void a_table_that_cannot_grow_refuses_and_keeps_its_items(void **state)
{
    out_of_memory = true;
    assert_false(add(0));
    assert_null(table);
    out_of_memory = false;
    assert_true(add(0));

    out_of_memory = true;
    int count = 1;
    while (add(count))
        count++;
    assert_int_equal(HASH_COUNT(table), count);
    for (int key = 0; key <= count; key++) {
        struct item *item;
        HASH_FIND_INT(table, &key, item);
        assert_int_equal(item != NULL, key < count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_that_cannot_grow_refuses_and_keeps_its_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
