/* SPDX-License-Identifier: BSD-3-Clause */
/* Addresses, and the choice of interfaces and ports, on loopback. */
#include "opal/net/net.h"

#include "opal/mca/base/param.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void set(const char *name, const char *text)
{
    assert_int_equal(opal_param_set(name, text, OPAL_SOURCE_COMMAND_LINE), OPAL_OK);
}

static void addresses_print_as_they_were_written(void **state)
{
    const char *texts[] = {"10.1.2.3:80", "[fd00::1]:65535", "[::1]:1"};
    struct opal_net_address address;
    for (size_t i = 0; i < OPAL_COUNT_OF(texts); i++) {
        assert_int_equal(opal_net_parse(texts[i], &address), OPAL_OK);
        assert_string_equal(opal_net_print(address).text, texts[i]);
    }
    assert_int_equal(opal_net_parse("node1:80", &address), OPAL_ERR_BAD_INPUT);
}

static void interfaces_are_chosen_by_name_pattern_or_subnet(void **state)
{
    const struct {
        const char *include, *exclude;
        int status;
    } rows[] = {
        {"lo", "", OPAL_OK},
        {"absent0, l*", "::1", OPAL_OK},
        {"127.0.0.0/8", "", OPAL_OK},
        {"126.0.0.0/7", "127.0.0.2/32", OPAL_OK},
        {"126.0.0.0/8", "", OPAL_ERR_UNREACHABLE},
        {"lo", "lo", OPAL_ERR_UNREACHABLE},
        {"127.0.0.0/33", "", OPAL_ERR_BAD_INPUT},
        {"lo/8", "", OPAL_ERR_BAD_INPUT},
    };
    for (size_t i = 0; i < OPAL_COUNT_OF(rows); i++) {
        struct opal_net_addresses addresses;
        int fd;
        set("btl_tcp_if_include", rows[i].include);
        set("btl_tcp_if_exclude", rows[i].exclude);
        assert_int_equal(opal_net_listen(&fd, &addresses), rows[i].status);
        if (rows[i].status) {
            assert_non_null(strstr(opal_error_text(), rows[i].include));
        } else {
            assert_memory_equal(opal_net_print(addresses.items[0]).text, "127.0.0.1:", 10);
            close(fd);
        }
    }
}

static void a_port_range_that_is_used_up_is_named(void **state)
{
    struct opal_net_addresses addresses;
    int holder, fd;
    set("btl_tcp_if_include", "lo");
    set("btl_tcp_if_exclude", "");
    assert_int_equal(opal_net_listen(&holder, &addresses), OPAL_OK);
    struct opal_net_text taken = opal_net_print(addresses.items[0]);
    const char *port = strrchr(taken.text, ':') + 1;
    set("btl_tcp_port_min_v4", port);
    set("btl_tcp_port_range_v4", "1");
    assert_int_equal(opal_net_listen(&fd, &addresses), OPAL_ERR_SYSTEM);
    assert_non_null(strstr(opal_error_text(), port));
    set("btl_tcp_port_range_v4", "100");
    assert_int_equal(opal_net_listen(&fd, &addresses), OPAL_OK);
    close(fd);
    close(holder);
}

static void addresses_that_this_machine_has_too_come_last(void **state)
{
    const char *given[] = {"127.0.0.1:1", "192.0.2.77:1", "127.0.0.9:1"};
    struct opal_net_addresses addresses = {3};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(opal_net_parse(given[i], &addresses.items[i]), OPAL_OK);
    opal_net_order(&addresses);
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(opal_net_print(addresses.items[i]).text, given[2 - i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_print_as_they_were_written),
        cmocka_unit_test(interfaces_are_chosen_by_name_pattern_or_subnet),
        cmocka_unit_test(a_port_range_that_is_used_up_is_named),
        cmocka_unit_test(addresses_that_this_machine_has_too_come_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
