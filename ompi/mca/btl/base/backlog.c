/* SPDX-License-Identifier: BSD-3-Clause */
/* Sending, with a queue for each peer whose transport is full. */
#include "ompi/mca/btl/base/base.h"

#include "ompi/progress/progress.h"

#include <stdlib.h>

struct ompi_packet_counts ompi_packet_counts;

static LIST_HEAD(, ompi_peer) backlogged;

static bool push_backlogs(void);
static struct ompi_poller poller = {.poll = push_backlogs};

static void dequeue(struct ompi_peer *peer)
{
    STAILQ_REMOVE_HEAD(&peer->backlog, link);
    if (!STAILQ_EMPTY(&peer->backlog))
        return;
    LIST_REMOVE(peer, backlogged);
    if (LIST_EMPTY(&backlogged))
        ompi_poller_remove(&poller);
}

static void enqueue(struct ompi_peer *peer, struct ompi_packet *packet)
{
    if (LIST_EMPTY(&backlogged))
        ompi_poller_add(&poller);
    if (STAILQ_EMPTY(&peer->backlog))
        LIST_INSERT_HEAD(&backlogged, peer, backlogged);
    STAILQ_INSERT_TAIL(&peer->backlog, packet, link);
}

static bool push_backlog(struct ompi_peer *peer)
{
    bool moved = false;
    struct ompi_packet *packet;
    while ((packet = STAILQ_FIRST(&peer->backlog))) {
        size_t before = packet->payload.offset;
        if (!peer->btl->push(peer, packet))
            return moved || packet->payload.offset != before;
        moved = true;
        dequeue(peer);
        packet->sent(packet);
    }
    return moved;
}

static bool push_backlogs(void)
{
    bool moved = false;
    for (struct ompi_peer *peer = LIST_FIRST(&backlogged), *next; peer; peer = next) {
        next = LIST_NEXT(peer, backlogged);
        moved |= push_backlog(peer);
    }
    return moved;
}

static bool push_now(struct ompi_peer *peer, struct ompi_packet *packet)
{
    ompi_packet_counts.sent++;
    packet->begun = false;
    return STAILQ_EMPTY(&peer->backlog) && peer->btl->push(peer, packet);
}

void ompi_btl_send(struct ompi_peer *peer, struct ompi_packet *packet)
{
    if (push_now(peer, packet))
        packet->sent(packet);
    else
        enqueue(peer, packet);
}

static void free_packet(struct ompi_packet *packet)
{
    free(packet);
}

void ompi_btl_send_control(struct ompi_peer *peer, struct ompi_header header)
{
    if (!peer->btl && header.kind == OMPI_PACKET_CREDIT && ompi_btl_try_connect(peer)) {
        peer->owed += (int64_t)header.amount;
        return; /* a sender may be gone before its last messages are read */
    }
    int status = peer->btl ? OPAL_OK : ompi_btl_reach(peer);
    if (status)
        ompi_btl_fatal(status);

    struct ompi_packet packet = {.header = header, .sent = free_packet};
    if (push_now(peer, &packet))
        return;
    struct ompi_packet *kept = malloc(sizeof *kept);
    if (!kept)
        ompi_btl_fatal(opal_fail_memory());
    *kept = packet;
    enqueue(peer, kept);
}

bool ompi_btl_backlogged(void)
{
    struct ompi_peer *peer;
    struct ompi_packet *packet;
    LIST_FOREACH(peer, &backlogged, backlogged)
        STAILQ_FOREACH(packet, &peer->backlog, link)
            if (packet->header.kind != OMPI_PACKET_CREDIT)
                return true;
    return false;
}

void ompi_btl_drop_backlog(struct ompi_peer *peer)
{
    struct ompi_packet *packet;
    while ((packet = STAILQ_FIRST(&peer->backlog))) {
        dequeue(peer);
        if (packet->sent == free_packet)
            free(packet);
    }
}
