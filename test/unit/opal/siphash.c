/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/siphash.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The example in the appendix of the SipHash paper. */
static void gives_the_published_value(void **state)
{
    const struct opal_siphash_key key = {{0x0706050403020100, 0x0f0e0d0c0b0a0908}};
    const uint8_t message[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    assert_int_equal(opal_siphash(key, message, sizeof message), 0xa129ca6149be45e5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_published_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
