/* SPDX-License-Identifier: BSD-3-Clause */
/* Polling and receiving. */
#include "ompi/mca/btl/tcp/tcp.h"
#include "ompi/progress/core.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    BATCH = 64 << 10,      /* read before it is known where it belongs, and then copied */
    LATER_BATCH = 2 << 10, /* after a long payload, as another may well follow */
    MOST_EVENTS = 32,
    HOT_TURNS = 8, /* in all but one of these, the next message is expected from the last sender */
};

/* The rest of a contiguous payload goes straight to its place, and what follows it to the batch. */
static ssize_t read_some(struct connection *connection, char *batch, size_t *in_place)
{
    const struct ompi_cursor *incoming = &connection->peer->incoming;
    *in_place = 0;
    if (!connection->reader.in_payload || incoming->type)
        return recv(connection->fd, batch, BATCH, 0);
    struct iovec parts[] = {{ompi_cursor_run(incoming), ompi_cursor_left(incoming)},
                            {batch, LATER_BATCH}};
    ssize_t got = recvmsg(connection->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
    *in_place = OPAL_MIN((size_t)OPAL_MAX(got, 0), parts[0].iov_len);
    return got;
}

static bool receive(struct connection *connection)
{
    static char batch[BATCH];
    if (connection->fd < 0)
        return false;
    if (!connection->peer && !(connection->peer = ompi_peer_find(connection->name)))
        ompi_btl_fatal(opal_fail_memory());
    size_t in_place;
    ssize_t got = read_some(connection, batch, &in_place);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got <= 0) {
        tcp_lose(connection, got && errno != EPIPE ? errno : 0);
        return true;
    }
    tcp.hot = connection;
    if (in_place)
        ompi_stream_filled(&connection->reader, connection->peer, in_place);
    ompi_stream_deliver(&connection->reader, connection->peer, batch, (size_t)got - in_place);
    return true;
}

static bool serve_ready(void)
{
    struct epoll_event events[MOST_EVENTS];
    int count = epoll_wait(tcp.epoll, events, MOST_EVENTS, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].events & EPOLLOUT)
            tcp_set_full(events[i].data.ptr, false);
        if (events[i].events != EPOLLOUT)
            receive(events[i].data.ptr);
    }
    return count > 0;
}

/* Reading from a socket on the off chance saves asking epoll first. That is for tight loops: after
 * a pause, all sockets are looked at, as they are on a crowded core, where each miss costs a yield.
 * And it locks the socket, which holds up a long payload.
 */
static bool try_hot_only(uint64_t previous_poll)
{
    enum { TIGHT_NS = 50000 };
    static unsigned turn;
    return tcp.hot && !ompi_core.crowded && !tcp.hot->reader.in_payload && !tcp.full_count &&
           tcp.pace.poll < OPAL_MIN(tcp.pace.traffic, previous_poll) + TIGHT_NS &&
           ++turn % HOT_TURNS;
}

bool tcp_poll(void)
{
    if (!tcp.connections)
        return false;
    tcp_end_burst();
    uint64_t previous_poll = tcp.pace.poll;
    if (!ompi_pace_is_due(&tcp.pace))
        return false;
    bool busy = try_hot_only(previous_poll) ? receive(tcp.hot) : serve_ready();
    if (!busy) {
        tcp_check_silence();
        return false;
    }
    tcp_end_burst(); /* of what the arrivals have set off */
    tcp.pace.traffic = OPAL_MAX(tcp.pace.traffic, tcp.pace.poll);
    return true;
}
