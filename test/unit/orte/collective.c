/* SPDX-License-Identifier: BSD-3-Clause */
/* Broadcasts and gathers, which fences are made of, with messages arriving in random orders. */
#include "orte/mca/grpcomm/collective.h"

#include "orte/runtime/protocol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MAX_DAEMONS = 40, MAX_MESSAGES = 1000, NEWS = 1000, RESULT = 1001, SEEDS = 200 };

struct message {
    uint32_t from, to, tag;
    struct opal_dss *buffer;
};

static struct {
    struct orte_tree tree;
    struct orte_collectives *daemons[MAX_DAEMONS];
    struct message flying[MAX_MESSAGES];
    size_t flying_count;
    unsigned seed;
    uint64_t members; /* the daemons that host job 1 */
    bool job_has_ended;
    unsigned heard[MAX_DAEMONS];
    unsigned results[2];
    uint64_t contributors[2]; /* by serial */
} world;

static uint32_t number_of(void *arg)
{
    return (uint32_t)((struct orte_collectives **)arg - world.daemons);
}

static void send_to(void *arg, uint32_t daemon, uint32_t tag, struct opal_dss *buffer)
{
    assert_true(world.flying_count < MAX_MESSAGES);
    world.flying[world.flying_count++] = (struct message){number_of(arg), daemon, tag, buffer};
}

static void deliver(void *arg, uint32_t tag, struct opal_dss *buffer)
{
    struct orte_gathering id = {0};
    world.heard[number_of(arg)] += tag == NEWS;
    if (tag == RESULT) {
        assert_int_equal(number_of(arg), 0);
        orte_gathering_codec(buffer, &id);
        world.results[id.serial]++;
        for (uint32_t daemon = 0; orte_dss_has_more(buffer);) {
            opal_dss_u32(buffer, &daemon);
            world.contributors[id.serial] += UINT64_C(1) << daemon;
        }
    }
    free(id.members);
    opal_dss_destroy(buffer);
}

static int locate(void *arg, struct opal_name member, hwloc_bitmap_t daemons)
{
    hwloc_bitmap_from_ulong(daemons, world.members);
    return world.job_has_ended ? OPAL_ERR_NOT_FOUND : OPAL_OK;
}

static uint32_t draw(uint32_t bound)
{
    return (uint32_t)rand_r(&world.seed) % bound;
}

static void fly(size_t count)
{
    for (; count && world.flying_count; count--) {
        size_t chosen = draw((uint32_t)world.flying_count);
        struct message message = world.flying[chosen];
        world.flying[chosen] = world.flying[--world.flying_count];
        opal_dss_rewind(message.buffer);
        assert_int_equal(orte_collectives_receive(world.daemons[message.to], message.from,
                                                  message.tag, message.buffer),
                         OPAL_OK);
        opal_dss_destroy(message.buffer);
    }
}

static void make_world(unsigned seed)
{
    static const struct orte_collectives_ops ops = {send_to, deliver, locate};
    for (uint32_t i = 0; i < world.tree.size; i++)
        orte_collectives_destroy(world.daemons[i]);
    memset(&world, 0, sizeof world);
    world.seed = seed;
    world.tree.size = 2 + draw(MAX_DAEMONS - 1);
    world.tree.radix = 1 + draw(5);
    for (uint32_t i = 0; i < world.tree.size; i++) {
        struct orte_tree tree = {i, world.tree.size, world.tree.radix};
        world.daemons[i] = orte_collectives_create(tree, &ops, &world.daemons[i]);
        world.members |= (uint64_t)(draw(3) == 0) << i;
    }
}

static void contribute(uint64_t daemons, uint32_t serial)
{
    struct opal_name job = {{7, 1}, OPAL_ID_WILDCARD};
    for (uint32_t i = 0; i < world.tree.size; i++) {
        if (!(daemons >> i & 1))
            continue;
        struct opal_dss *payload = opal_dss_create();
        opal_dss_u32(payload, &i);
        orte_collectives_gather(world.daemons[i], &(struct orte_gathering){RESULT, serial, 1, &job},
                                payload);
        fly(draw(3));
    }
    fly(SIZE_MAX);
}

static void a_broadcast_reaches_each_daemon_once(void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        make_world(seed);
        orte_collectives_xcast(world.daemons[0], NEWS, opal_dss_create());
        fly(SIZE_MAX);
        for (uint32_t i = 0; i < world.tree.size; i++)
            assert_int_equal(world.heard[i], 1);
    }
}

static void a_gather_holds_until_the_last_arrives_and_mixes_with_no_other(void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        make_world(seed);
        uint64_t last = UINT64_C(1) << draw(world.tree.size);
        world.members |= last;
        contribute(world.members & ~last, 0);
        contribute(world.members, 1);
        assert_true(world.results[0] == 0 && world.results[1] == 1);
        contribute(last, 0);
        assert_true(world.results[0] == 1 && world.results[1] == 1);
        assert_true(world.contributors[0] == world.members &&
                    world.contributors[1] == world.members);
    }
}

static void a_gather_ends_without_a_lost_branch(void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        make_world(seed);
        uint32_t lost = 1 + draw(world.tree.size - 1);
        uint64_t living = world.members |= 1 | UINT64_C(1) << lost;
        for (uint32_t i = 0; i < world.tree.size; i++)
            living &= ~((uint64_t)orte_tree_contains(&world.tree, lost, i) << i);
        contribute(living, 0);
        assert_int_equal(world.results[0], 0);
        for (uint32_t i = 0; i < world.tree.size; i++) {
            orte_collectives_exclude(world.daemons[i], lost);
            fly(draw(3));
        }
        fly(SIZE_MAX);
        contribute(living, 1);
        assert_true(world.results[0] == 1 && world.results[1] == 1);
        assert_true(world.contributors[0] == living && world.contributors[1] == living);
    }
}

static void a_forgotten_job_leaves_no_gather_behind(void **state)
{
    make_world(1);
    world.members = 3;
    contribute(1, 0);
    orte_collectives_forget(world.daemons[0], (struct opal_jobid){7, 1});
    world.job_has_ended = true;
    contribute(2, 0);
    assert_int_equal(world.results[0], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broadcast_reaches_each_daemon_once),
        cmocka_unit_test(a_gather_holds_until_the_last_arrives_and_mixes_with_no_other),
        cmocka_unit_test(a_gather_ends_without_a_lost_branch),
        cmocka_unit_test(a_forgotten_job_leaves_no_gather_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
