/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps, nodes that differ or have holes, and jobs that share nodes. */
#include "test/unit/orte/placing.h"

#include <string.h>

#define TWO_PACKAGES "pack:2 numa:1 core:4 pu:2"

/* Nodes a and b, whose slots are their cores. */
static struct orte_allocation *two_nodes(const char *a_cpus, const char *b_shape,
                                         const char *b_cpus)
{
    struct orte_allocation *allocation;

    assert_ok(orte_ras_allocate(job_of("--host a:auto,b:auto x"), &allocation));
    learn(allocation, 1, report_of(TWO_PACKAGES, a_cpus));
    learn(allocation, 2, report_of(b_shape, b_cpus));
    return KEEP(orte_allocation_destroy, allocation);
}

/* "rank:cpus" for each rank of a node. The bindings stay in force. */
static struct orte_bindings *assert_bound(const char *line, struct orte_allocation *allocation,
                                          uint32_t node, const char *expected)
{
    struct orte_job_spec *spec = job_of(line);
    struct orte_bindings *bindings;
    char **words = NULL, cpus[64];

    assert_ok(orte_bindings_create(spec, map_of(spec, allocation), node,
                                   allocation->nodes[node].machine, &bindings));
    for (uint32_t i = 0; i < bindings->count; i++) {
        if (bindings->cpus[i])
            hwloc_bitmap_list_snprintf(cpus, sizeof cpus, bindings->cpus[i]);
        assert_ok(
            opal_strv_addf(&words, "%u:%s", bindings->ranks[i], bindings->cpus[i] ? cpus : "any"));
    }
    assert_string_equal(KEEP(free, opal_strv_join(words, " ")), expected);
    opal_strv_free(words);
    return bindings;
}

static void assert_refused(const char *line, struct orte_allocation *allocation, const char *words)
{
    struct orte_map *map;

    assert_int_not_equal(orte_rmaps_map(job_of(line), allocation, true, &map), OPAL_OK);
    if (!strstr(opal_error_text(), words))
        fail_msg("\"%s\" lacks \"%s\"", opal_error_text(), words);
}

static void bindings_keep_out_of_a_cpusets_holes(void **state)
{
    static const char *const cases[][2] = {
        {"-n 4 x", "0:2-3 1:6 2:8-9 3:15"},
        {"-n 2 x", "0:2-3,6 1:8-9,15"},
        {"-n 1 --bind-to package x", "0:2-3,6"},
        {"-n 4 --map-by package --bind-to core x", "0:2-3 1:8-9 2:6 3:15"},
        {"-n 2 --map-by slot:PE=2 x", "0:2-3,6 1:8-9,15"},
        {"-n 6 --use-hwthread-cpus x", "0:2 1:3 2:6 3:8 4:9 5:15"},
        {"-n 2 --cpu-list 3,1 --bind-to cpu-list:ordered x", "0:15 1:6"},
        {"-H a -n 5 x", "0:any 1:any 2:any 3:any 4:any"},
    };
    struct orte_allocation *allocation = two_nodes("2-3,6,8-9,15", TWO_PACKAGES, "0-15");

    for (size_t i = 0; i < OPAL_COUNT_OF(cases); i++)
        orte_bindings_destroy(assert_bound(cases[i][0], allocation, 1, cases[i][1]));
}

static void a_small_package_is_passed_over_once_full(void **state)
{
    struct orte_allocation *allocation = two_nodes("0,8-13", TWO_PACKAGES, "0-15");

    KEEP(orte_bindings_destroy,
         assert_bound("-n 4 --map-by package x", allocation, 1, "0:0 1:8-13 2:8-13 3:8-13"));
    assert_refused("-H a:4 --map-by ppr:2:package --bind-to core x", allocation,
                   "a: package 0 has too few cores");
}

static void each_node_is_used_as_it_is(void **state)
{
    struct orte_allocation *allocation = two_nodes("0-15", "pack:3 core:1 pu:1", "0-2");

    assert_int_equal(map_of(job_of("x"), allocation)->size, 11);
    orte_bindings_destroy(assert_bound("x", allocation, 2, "8:0 9:1 10:2"));
    orte_bindings_destroy(assert_bound("--npersocket 1 x", allocation, 2, "2:0 3:1 4:2"));
    orte_bindings_destroy(
        assert_bound("-n 7 --map-by package:span x", allocation, 1, "0:0-7 1:8-15 5:0-7 6:8-15"));
    assert_refused("-N 4 --bind-to core x", allocation,
                   "b: 4 ranks with 1 core each do not fit on its 3");
}

static void equal_machines_are_kept_once(void **state)
{
    struct orte_allocation *allocation = two_nodes("0-15", TWO_PACKAGES, "0-15");

    assert_ptr_equal(allocation->nodes[1].machine, allocation->nodes[2].machine);
}

static void jobs_on_one_node_avoid_each_others_cores(void **state)
{
    struct orte_allocation *allocation = two_nodes("0-7", TWO_PACKAGES, "0-15");
    struct orte_bindings *first =
        assert_bound("-n 2 --bind-to core x", allocation, 1, "0:0-1 1:2-3");

    KEEP(orte_bindings_destroy, assert_bound("-n 1 --bind-to core x", allocation, 1, "0:4-5"));
    orte_bindings_destroy(assert_bound("-n 4 x", allocation, 1, "0:any 1:any 2:any 3:any"));
    orte_bindings_destroy(first);
    KEEP(orte_bindings_destroy,
         assert_bound("-n 3 --bind-to core x", allocation, 1, "0:0-1 1:2-3 2:6-7"));
}

static void assert_waits(const char *line, struct orte_allocation *allocation, bool waits)
{
    struct orte_map *map;

    assert_ok(orte_rmaps_map(job_of(line), allocation, true, &map));
    assert_int_equal(!map, waits);
    orte_map_destroy(map);
}

static void a_job_waits_only_for_slots_that_it_can_get(void **state)
{
    struct orte_allocation *allocation;

    assert_ok(orte_ras_allocate(job_of("--host a:2,b:2 x"), &allocation));
    KEEP(orte_allocation_destroy, allocation);
    struct orte_map *running = map_of(job_of("-n 3 x"), allocation);
    orte_rmaps_claim(allocation, running);
    assert_int_equal(orte_map_node_of(map_of(job_of("-n 1 x"), allocation), 0), 2);
    assert_waits("-n 2 x", allocation, true);
    assert_waits("x", allocation, true);
    assert_waits("-H +e x", allocation, true);
    assert_waits("-n 9 --oversubscribe x", allocation, false);
    assert_refused("-n 5 x", allocation, "--host leaves 4 slots");
    assert_refused("-H c x", allocation, "c is not among");
    orte_rmaps_release(allocation, running);
    assert_waits("-n 4 x", allocation, false);
}

static void slots_that_are_no_limit_are_waited_for_unless_the_job_cannot_wait(void **state)
{
    struct orte_allocation *allocation = two_nodes("0-3", TWO_PACKAGES, "0-3");

    assert_waits("-n 9 x", allocation, false);
    orte_rmaps_claim(allocation, map_of(job_of("-n 4 x"), allocation));
    assert_waits("-n 1 x", allocation, true);
    assert_int_equal(map_of(job_of("-n 2 x"), allocation)->nodes_used, 2);
}

enum { NODES = 6, SHARES = 8, MOST = 12, APPS = 3 };

/* Deal random shares one rank at a time, noting each rank's node. Returns the next rank. */
static uint32_t deal_at_random(struct orte_deal *deal, uint32_t rank, uint32_t *node_of)
{
    deal->share_count = 1 + random() % SHARES;
    deal->shares = KEEP(free, calloc(SHARES, sizeof *deal->shares));
    for (struct orte_share *share = deal->shares; share < deal->shares + deal->share_count;
         share++) {
        *share = (struct orte_share){random() % NODES, 1 + random() % MOST};
        share->chunk = 1 + random() % share->count;
    }
    for (uint32_t round = 0; round < MOST; round++)
        for (const struct orte_share *share = deal->shares;
             share < deal->shares + deal->share_count; share++)
            for (uint32_t k = round * share->chunk;
                 k < (round + 1) * share->chunk && k < share->count; k++)
                node_of[rank++] = share->node;
    return rank;
}

static void assert_agrees(const struct orte_map *map, const uint32_t *node_of, uint32_t size)
{
    uint32_t ranks[APPS * SHARES * MOST];

    assert_int_equal(map->size, size);
    for (uint32_t node = 0; node <= NODES; node++) {
        uint32_t count = 0;
        orte_map_node_ranks(map, node, ranks);
        for (uint32_t rank = 0; rank < size; rank++) {
            assert_int_equal(orte_map_node_of(map, rank), node_of[rank]);
            if (node_of[rank] == node)
                assert_int_equal(ranks[count++], rank);
        }
        assert_int_equal(orte_map_node_size(map, node), count);
    }
}

static void lookups_agree_with_dealing_by_hand(void **state)
{
    srandom(1);
    for (int trial = 0; trial < 300; trial++) {
        struct orte_deal deals[APPS];
        struct orte_map *sent = &(struct orte_map){deals, 1 + random() % APPS}, *map;
        uint32_t node_of[APPS * SHARES * MOST], size = 0;
        for (uint32_t app = 0; app < sent->app_count; app++)
            size = deal_at_random(&deals[app], size, node_of);
        struct opal_dss *dss = opal_dss_create();
        orte_map_codec(dss, &sent);
        opal_dss_rewind(dss);
        orte_map_codec(dss, &map);
        assert_ok(opal_dss_status(dss));
        assert_agrees(map, node_of, size);
        orte_map_destroy(map);
        opal_dss_destroy(dss);
    }
}

static void a_description_survives_packing_and_refuses_truncation(void **state)
{
    struct orte_job_spec *copy,
        *spec = job_of(
            "--map-by ppr:2:numa:PE=3:pe-list=0-9 --rank-by span --bind-to core:if-supported -l "
            "--timeout 3 -H me@a:2 -x A=b -wdir /w -n 2 x '' y : --pset p -n 1 z");
    struct opal_dss *first = opal_dss_create(), *second = opal_dss_create();
    size_t size, second_size;

    orte_job_spec_codec(first, &spec);
    const void *bytes = opal_dss_payload(first, &size);
    for (size_t cut = 0; cut <= size; cut += cut + 400 < size && cut > 400 ? 97 : 1) {
        struct opal_dss *dss = opal_dss_load(bytes, cut);
        orte_job_spec_codec(dss, &copy);
        assert_int_equal(opal_dss_status(dss) == OPAL_OK, cut == size);
        if (cut < size)
            orte_job_spec_destroy(copy);
        opal_dss_destroy(dss);
    }
    assert_string_equal(copy->apps[0].hosts.items[0].user, "me");
    assert_string_equal(copy->apps[0].argv[2], "y");
    assert_int_equal(copy->policy.cpus_per_rank, 3);
    orte_job_spec_codec(second, &copy);
    assert_memory_equal(opal_dss_payload(second, &second_size), bytes, size);
    orte_job_spec_destroy(copy);
    opal_dss_destroy(first);
    opal_dss_destroy(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bindings_keep_out_of_a_cpusets_holes),
        cmocka_unit_test(a_small_package_is_passed_over_once_full),
        cmocka_unit_test(each_node_is_used_as_it_is),
        cmocka_unit_test(equal_machines_are_kept_once),
        cmocka_unit_test(jobs_on_one_node_avoid_each_others_cores),
        cmocka_unit_test(a_job_waits_only_for_slots_that_it_can_get),
        cmocka_unit_test(slots_that_are_no_limit_are_waited_for_unless_the_job_cannot_wait),
        cmocka_unit_test(lookups_agree_with_dealing_by_hand),
        cmocka_unit_test(a_description_survives_packing_and_refuses_truncation),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_kept);
}
