/* SPDX-License-Identifier: BSD-3-Clause */
/* btl/sm: shared memory between the ranks of a node. This file finds and keeps the peers. */
#include "ompi/mca/btl/sm/sm.h"

#include "ompi/progress/progress.h"
#include "ompi/progress/sleep.h"
#include "ompi/runtime/rte.h"
#include "opal/util/namespaces.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>

#define ADDRESS_KEY "btl.sm"

struct sm sm;

static struct opal_shm own;
static uint64_t namespaces; /* part of the stamp, since senders are told apart by their pids */
static size_t eager_limit;
static struct ompi_poller poller = {.poll = sm_poll, .before_sleep = sm_before_sleep};

static int open_sm(void)
{
    if (getrandom(&sm.address.stamp, sizeof sm.address.stamp, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    int status = opal_shm_create(&own, "starling-sm", sizeof(struct segment));
    if (!status)
        status = opal_shm_reserve(&own, 0, offsetof(struct segment, inbox.bytes));
    sm.address.segment = own.address;
    if (!status)
        status = ompi_rte_publish(ADDRESS_KEY, &sm.address, sizeof sm.address);
    if (status) {
        opal_shm_release(&own);
        return status;
    }
    sm.segment = own.base;
    sm.segment->stamp = sm.address.stamp ^ (namespaces = opal_namespaces());
    sm.readers[0] = (struct reader){.ring = &sm.segment->inbox};
    sm.reader_count = 1;
    ompi_sleep_use_doorbell(&sm.segment->doorbell);
    ompi_poller_add(&poller);
    return OPAL_OK;
}

static void link_destroy(struct link *link)
{
    HASH_DELETE(by_peer, sm.by_peer, link);
    opal_shm_release(&link->shm);
    free(link);
}

static void close_sm(void)
{
    ompi_poller_remove(&poller);
    ompi_sleep_use_doorbell(NULL);
    HASH_CLEAR(by_pid, sm.by_pid);
    while (sm.by_peer)
        link_destroy(sm.by_peer);
    opal_shm_release(&own);
}

struct link *sm_link_to(struct ompi_peer *peer)
{
    struct link *link;
    HASH_FIND(by_peer, sm.by_peer, &peer, sizeof(void *), link);
    if (link || !(link = calloc(1, sizeof *link)))
        return link;
    link->peer = peer;
    HASH_ADD(by_peer, sm.by_peer, peer, sizeof(void *), link);
    if (link->by_peer.tbl)
        return link;
    free(link);
    return NULL;
}

void sm_pair_lanes(struct link *link)
{
    if (!link->lane || !link->out.in_lane)
        return;
    bool higher = sm.address.segment.pid > link->pid;
    link->lanes[higher] = OPAL_CONTAINER_OF(link->lane->ring, struct lane, ring);
    link->lanes[!higher] = OPAL_CONTAINER_OF(link->out.ring, struct lane, ring);
    link->my_slot = &link->lanes[0]->slots[higher];
    link->their_slot = &link->lanes[0]->slots[!higher];
    for (int i = 0; i < LANE_BLOCKS; i++)
        link->blocks[link->block_count++] = (uint8_t)(!higher * LANE_BLOCKS + i);
}

static int look_up_address(struct opal_name name, struct address *address)
{
    uint32_t node;
    if (ompi_rte_node_of(name, &node) == OPAL_OK && !ompi_rte_is_local(name))
        return opal_fail(OPAL_ERR_UNREACHABLE, "it is on another node");
    void *bytes;
    size_t size;
    int status = ompi_rte_lookup(name, ADDRESS_KEY, &bytes, &size);
    if (status == OPAL_ERR_NOT_FOUND)
        return opal_fail(OPAL_ERR_UNREACHABLE, "it has no shared memory");
    if (status)
        return status;
    if (size == sizeof *address)
        memcpy(address, bytes, size);
    else
        status = opal_fail(OPAL_ERR_UNREACHABLE, "it runs another version of Starling");
    free(bytes);
    return status;
}

int sm_attach(struct link *link)
{
    if (link->segment)
        return OPAL_OK;
    int status = opal_shm_attach(&link->shm, link->address.segment, sizeof(struct segment));
    if (status)
        return status;
    struct segment *segment = link->shm.base;
    if (segment->stamp != (link->address.stamp ^ namespaces)) {
        opal_shm_release(&link->shm);
        return opal_fail(OPAL_ERR_UNREACHABLE, "it is on another node or in another container");
    }
    link->segment = segment;
    link->out = (struct writer){&segment->inbox, .released = atomic_load(&segment->inbox.released)};
    return OPAL_OK;
}

static int connect_sm(struct ompi_peer *peer)
{
    struct link *link;
    HASH_FIND(by_peer, sm.by_peer, &peer, sizeof(void *), link);
    if (!link) { /* else the peer has written first, and told its address */
        struct address address;
        int status = look_up_address(peer->name, &address);
        if (status)
            return status;
        if (!(link = sm_link_to(peer)))
            return opal_fail_memory();
        link->address = address;
    }
    int status = sm_attach(link);
    if (!status) {
        peer->link = link;
        peer->doorbell = &link->segment->doorbell;
    }
    return status;
}

/* The next sender expects zeros. */
static void free_lane(struct reader *reader)
{
    struct lane *lane = OPAL_CONTAINER_OF(reader->ring, struct lane, ring);
    *reader = sm.readers[--sm.reader_count];
    reader->link->lane = reader;
    memset(lane, 0, offsetof(struct lane, ring.bytes));
    atomic_fetch_and(&sm.segment->lanes_taken, ~(1U << (lane - sm.segment->lanes)));
}

static bool release_sm(struct ompi_peer *peer)
{
    struct link *link, *heard;
    HASH_FIND(by_peer, sm.by_peer, &peer, sizeof(void *), link);
    if (!link)
        return true;
    if (kill(link->address.segment.pid, 0) == 0)
        return false;
    if (link->lane)
        free_lane(link->lane);
    HASH_FIND(by_pid, sm.by_pid, &link->pid, sizeof link->pid, heard);
    if (heard == link)
        HASH_DELETE(by_pid, sm.by_pid, link);
    link_destroy(link);
    return true;
}

static const struct opal_param params[] = {
    OPAL_PARAM_SIZE("btl_sm_eager_limit", &eager_limit, "256k",
                    "Largest message that is sent before its receive is known"),
    {0},
};

const struct ompi_btl_component mca_btl_sm_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_BTL_VERSION,
             .name = "sm",
             .priority = 90,
             .help = "Shared memory between the ranks of a node",
             .params = params},
    .range = OMPI_BTL_NODE,
    .eager_limit = &eager_limit,
    .open = open_sm,
    .close = close_sm,
    .connect = connect_sm,
    .push = sm_push,
    .release = release_sm,
    .send_now = sm_send_now,
    .receive_now = sm_receive_now,
};
