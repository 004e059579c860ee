/* SPDX-License-Identifier: BSD-3-Clause */
/* A tree of 4,096 daemons with 100,000 ranks in one process: the real mapping, routing and
 * collectives, with a stack of messages in place of the links. Prints the figures of docs/scale.md.
 */
#include "opal/util/clock.h"
#include "orte/mca/grpcomm/collective.h"
#include "orte/mca/rml/tags.h"
#include "orte/runtime/job.h"
#include "test/unit/orte/placing.h"

#include <string.h>
#include <utlist.h>

enum { NODES = 4096, RANKS = 100000, RADIX = 32, SHARE_BYTES = 15 };
enum { TAG_LAUNCH = 1000, TAG_REPORT, TAG_FENCE_FULL, TAG_FENCE_OVER };

struct daemon {
    struct orte_tree tree;
    struct orte_collectives *collectives;
    uint32_t messages; /* sent to or received from other daemons */
    uint32_t ranks, releases;
};

struct message {
    uint32_t from, to, tag;
    struct opal_dss *buffer;
    struct message *next;
};

static struct world {
    struct daemon daemons[NODES];
    uint32_t size;
    struct message *messages;
    struct orte_allocation *allocation;
    uint8_t starts[RANKS];
    uint32_t reported;
} world;

static void send_to(void *arg, uint32_t to, uint32_t tag, struct opal_dss *buffer)
{
    struct daemon *from = arg;
    struct message *message = malloc(sizeof *message);

    assert_int_equal(orte_tree_next_hop(&from->tree, to), to);
    *message = (struct message){from->tree.self, to, tag, buffer};
    LL_PREPEND(world.messages, message);
    if (to != from->tree.self) {
        from->messages++;
        world.daemons[to].messages++;
    }
}

static void settle(void)
{
    for (struct message *message; (message = world.messages); free(message)) {
        LL_DELETE(world.messages, message);
        opal_dss_rewind(message->buffer);
        assert_ok(orte_collectives_receive(world.daemons[message->to].collectives, message->from,
                                           message->tag, message->buffer));
        opal_dss_destroy(message->buffer);
    }
}

/* Each daemon finds its ranks in its own copy of the map. One in 64 also binds them. */
static void on_launch(struct daemon *daemon, struct opal_dss *buffer)
{
    uint32_t self = daemon->tree.self, ranks[64];
    struct orte_job job = {0};

    orte_job_codec(buffer, &job);
    assert_ok(opal_dss_status(buffer));
    struct orte_job_spec *spec = job.spec;
    struct orte_map *map = job.map;
    daemon->ranks = orte_map_node_size(map, self);
    assert_in_range(daemon->ranks, 1, OPAL_COUNT_OF(ranks));
    orte_map_node_ranks(map, self, ranks);
    for (uint32_t i = 0; i < daemon->ranks; i++)
        world.starts[ranks[i]]++;
    if (self % 64 == 1) {
        struct orte_bindings *bindings;
        assert_ok(orte_bindings_create(spec, map, self, world.allocation->nodes[self].machine,
                                       &bindings));
        for (uint32_t i = 0; i < bindings->count; i++)
            assert_true(bindings->cpus[i] && orte_map_node_of(map, ranks[i]) == self);
        orte_bindings_destroy(bindings);
    }
    orte_map_destroy(map);
    orte_job_spec_destroy(spec);
}

static void on_report(struct opal_dss *buffer)
{
    struct orte_gathering gathering = {0};

    orte_gathering_codec(buffer, &gathering);
    for (uint32_t i = 0, ranks; i < world.size; i++, world.reported += ranks)
        opal_dss_u32(buffer, &ranks);
    assert_ok(opal_dss_status(buffer));
    free(gathering.members);
}

static void deliver(void *arg, uint32_t tag, struct opal_dss *buffer)
{
    struct daemon *daemon = arg;

    if (tag == TAG_LAUNCH)
        on_launch(daemon, buffer);
    else if (tag == TAG_REPORT)
        on_report(buffer);
    else if (tag == TAG_FENCE_FULL)
        orte_collectives_xcast(daemon->collectives, TAG_FENCE_OVER, opal_dss_create());
    else
        daemon->releases++;
    opal_dss_destroy(buffer);
}

static int locate(void *arg, struct opal_name member, hwloc_bitmap_t daemons)
{
    return hwloc_bitmap_set_range(daemons, 0, (int)world.size - 1);
}

static void gather_from_all(uint32_t tag)
{
    const struct orte_gathering gathering = {tag, 0, 1,
                                             &(struct opal_name){{1, 1}, OPAL_ID_WILDCARD}};

    for (uint32_t i = 0; i < world.size; i++) {
        struct daemon *daemon = &world.daemons[i * 1237 % world.size];
        struct opal_dss *payload = opal_dss_create();
        assert_int_equal(daemon->releases, 0);
        opal_dss_u32(payload, &daemon->ranks);
        orte_collectives_gather(daemon->collectives, &gathering, payload);
        settle();
    }
}

/* Nodes of three sizes, from a scheduler, the first of them this one. */
static void create_world(uint32_t size)
{
    static const struct orte_collectives_ops ops = {send_to, deliver, locate};
    struct opal_dss *report = report_of("pack:2 numa:2 core:8 pu:2", "0-63");
    struct orte_hosts hosts = {0};
    char name[16];

    world = (struct world){.size = size};
    for (uint32_t i = 0; i < size; i++) {
        struct daemon *daemon = &world.daemons[i];
        snprintf(name, sizeof name, "node%u", i);
        assert_ok(orte_hosts_add(
            &hosts, &(struct orte_host){name, .slots = 23 + i % 3 + i % 2, .local = !i},
            "the test"));
        daemon->tree = (struct orte_tree){i, size, RADIX};
        daemon->collectives =
            KEEP(orte_collectives_destroy, orte_collectives_create(daemon->tree, &ops, daemon));
    }
    assert_ok(orte_allocation_create(&hosts, &world.allocation));
    KEEP(orte_allocation_destroy, world.allocation);
    orte_hosts_clear(&hosts);
    for (uint32_t i = 0; i < size; i++)
        learn(world.allocation, i, report);
}

static struct opal_dss *launch_message(const char *layout, uint32_t ranks)
{
    struct orte_job_spec *spec = job_of(layout);
    struct opal_dss *message = opal_dss_create();

    spec->apps[0].count = ranks;
    opal_strv_free(spec->env);
    free(spec->cwd);
    spec->env = NULL;
    spec->cwd = NULL;
    orte_job_codec(message,
                   &(struct orte_job){.spec = spec, .map = map_of(spec, world.allocation)});
    return message;
}

static size_t size_of(const struct opal_dss *message)
{
    size_t size;

    opal_dss_payload(message, &size);
    return size;
}

static uint32_t hops(uint32_t from, uint32_t to)
{
    uint32_t count = 0;

    for (; from != to; count++) {
        from = orte_tree_next_hop(&world.daemons[from].tree, to);
        assert_in_range(from, 0, world.size - 1);
    }
    return count;
}

/* Launch, report the start, hold a barrier and report the end. */
static void simulate(uint32_t size, uint32_t depth, const char *layout)
{
    uint32_t ranks = (uint32_t)((uint64_t)RANKS * size / NODES), most = 0, longest = 0;

    create_world(size);
    double start = opal_now();
    struct opal_dss *message = launch_message(layout, ranks);
    double mapping = opal_now() - start;
    size_t bytes = size_of(message);
    orte_collectives_xcast(world.daemons[0].collectives, TAG_LAUNCH, message);
    settle();
    gather_from_all(TAG_REPORT);
    gather_from_all(TAG_FENCE_FULL);

    assert_int_equal(world.reported, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        assert_int_equal(world.starts[rank], 1);
    for (uint32_t i = 0; i < size; i++) {
        assert_int_equal(world.daemons[i].releases, 1);
        assert_in_range(hops(0, i), 0, depth);
        most = OPAL_MAX(most, world.daemons[i].messages);
        longest = OPAL_MAX(longest, hops(i, i * 1237 % size));
    }
    assert_in_range(most, 1, 4 * (RADIX + 1));
    assert_in_range(longest, 1, 2 * depth);
    assert_in_range(bytes, 1, SHARE_BYTES * size + 512);
    printf("%4u daemons, %6u ranks, %s: mapped in %.1f ms, launch message %zu bytes, at most %u "
           "messages a daemon and %u hops\n",
           size, ranks, layout, mapping * 1e3, bytes, most, longest);
}

static void messages_per_daemon_do_not_grow_with_the_tree(void **state)
{
    simulate(64, 2, "--map-by node x");
    simulate(512, 2, "--map-by node x");
    simulate(NODES, 3, "--map-by node x");
}

static void the_launch_message_grows_with_nodes_and_not_with_ranks(void **state)
{
    static const char *const layouts[] = {
        "--oversubscribe x",
        "--oversubscribe --map-by node x",
        "--oversubscribe --map-by numa:span --bind-to core:overload-allowed x",
        "--oversubscribe -ppn 8 x",
    };

    create_world(NODES);
    for (size_t i = 0; i < OPAL_COUNT_OF(layouts); i++) {
        size_t bytes = size_of(KEEP(opal_dss_destroy, launch_message(layouts[i], RANKS)));
        assert_in_range(bytes, 1, SHARE_BYTES * NODES + 512);
        assert_in_range(size_of(KEEP(opal_dss_destroy, launch_message(layouts[i], 10 * RANKS))),
                        bytes, SHARE_BYTES * NODES + 512);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_per_daemon_do_not_grow_with_the_tree),
        cmocka_unit_test(the_launch_message_grows_with_nodes_and_not_with_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_kept);
}
