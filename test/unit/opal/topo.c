/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/topo/topo.h"
#include "opal/mca/base/param.h"

#include <link.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int is_hwloc_plugin(struct dl_phdr_info *object, size_t size, void *arg)
{
    return strstr(object->dlpi_name, "/hwloc_") != NULL;
}

static void the_allowed_cpus_are_the_inherited_mask(void **state)
{
    cpu_set_t one;
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    assert_int_equal(opal_topo_allowed(cpus), OPAL_OK);
    assert_true(hwloc_bitmap_weight(cpus) == 1 && hwloc_bitmap_isset(cpus, cpu));
    hwloc_bitmap_free(cpus);
}

static int load_invented(const char *machine, hwloc_topology_t *topology)
{
    assert_int_equal(opal_param_set("topo_synthetic", machine, OPAL_SOURCE_COMMAND_LINE), OPAL_OK);
    return opal_topo_get(topology);
}

static void loading_opens_no_plugin_and_leaves_the_environment(void **state)
{
    hwloc_topology_t topology;
    char **before = environ;
    assert_int_equal(load_invented("nonsense", &topology), OPAL_ERR_BAD_INPUT);
    assert_int_equal(load_invented("pack:2 numa:1 l3:1 core:2 pu:2", &topology), OPAL_OK);
    assert_ptr_equal(environ, before);
    assert_null(getenv("HWLOC_PLUGINS_PATH"));
    assert_false(dl_iterate_phdr(is_hwloc_plugin, NULL));
}

static void locality_tells_what_is_shared(void **state)
{
    hwloc_topology_t topology;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    assert_int_equal(opal_topo_get(&topology), OPAL_OK);
    hwloc_bitmap_set_range(cpus, 5, 6);
    char *text = opal_locality_string(topology, cpus);
    assert_string_equal(text, "SK1:NM1:L31:CR2-3:HT5-6");
    assert_int_equal(opal_locality_compare(text, NULL), OPAL_SHARE_NODE);
    assert_int_equal(opal_locality_compare(text, "SK0:CR0:HT0"), OPAL_SHARE_NODE);
    assert_int_equal(opal_locality_compare(text, "SK1:CR0,3:HT0,7"),
                     OPAL_SHARE_NODE | OPAL_SHARE_PACKAGE | OPAL_SHARE_CORE);
    free(text);
    hwloc_bitmap_free(cpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_allowed_cpus_are_the_inherited_mask),
        cmocka_unit_test(loading_opens_no_plugin_and_leaves_the_environment),
        cmocka_unit_test(locality_tells_what_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
