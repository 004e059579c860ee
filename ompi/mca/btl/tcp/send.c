/* SPDX-License-Identifier: BSD-3-Clause */
/* Sending.
 *
 * A segment costs the kernel ten times what a small write does. So in a burst of small sends to one
 * peer, all but the first few are corked: the kernel has them, and joins them. They leave at the
 * next turn of progress, and if the program goes off to compute, a timer lets them out.
 */
#include "ompi/mca/btl/tcp/tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SMALL_PAYLOAD = 2 << 10, /* copying it beside its header is cheaper than gathering the two */
    PACKING_ROOM = 64 << 10,
    PROMPT_SENDS = 3,    /* at the start of a burst */
    BURST_GAP_NS = 5000, /* a longer pause between sends ends a burst */
    LONGEST_CORK_NS = 200000,
};

static struct {
    const struct connection *connection;
    unsigned length;
} burst;

static struct {
    _Atomic int fd; /* of the corked socket, or -1 */
    atomic_bool ticking;
    struct handshake timer;
} cork = {.fd = -1, .timer.fd = -1};

static void uncork(void)
{
    int fd = atomic_exchange(&cork.fd, -1);
    if (fd >= 0) /* setting this option, though it is set, sends what is pending */
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void on_cork_timer(evutil_socket_t fd, short what, void *unused)
{
    (void)!read(fd, &(uint64_t){0}, sizeof(uint64_t));
    cork.ticking = false;
    uncork();
}

static void note_corked(int fd)
{
    static const struct itimerspec soon = {.it_value.tv_nsec = LONGEST_CORK_NS};
    cork.fd = fd;
    if (!atomic_exchange(&cork.ticking, true))
        timerfd_settime(cork.timer.fd, 0, &soon, NULL);
}

int tcp_open_cork(void *unused)
{
    cork.ticking = false;
    if ((cork.timer.fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) < 0)
        return opal_fail_errno("cannot make a timer");
    return tcp_await(&cork.timer, EV_READ | EV_PERSIST, -1, on_cork_timer, NULL);
}

int tcp_close_cork(void *unused)
{
    tcp_hang_up(&cork.timer);
    return OPAL_OK;
}

void tcp_end_burst(void)
{
    if (burst.length > PROMPT_SENDS)
        uncork();
    burst.length = 0;
}

static bool joins_burst(const struct connection *connection, const struct ompi_packet *packet)
{
    if (burst.connection != connection || packet->header.length > SMALL_PAYLOAD ||
        (burst.length && opal_now_ns() - tcp.pace.traffic > BURST_GAP_NS))
        tcp_end_burst();
    burst.connection = connection;
    return ++burst.length > PROMPT_SENDS;
}

void tcp_set_full(struct connection *connection, bool full)
{
    if (connection->full == full)
        return;
    connection->full = full;
    tcp.full_count += full ? 1 : -1U;
    struct epoll_event wanted = {full ? EPOLLIN | EPOLLOUT : EPOLLIN, {connection}};
    epoll_ctl(tcp.epoll, EPOLL_CTL_MOD, connection->fd, &wanted);
}

/* One system call for as much of the packet as it can cover, which is *offered. */
static ssize_t write_some(const struct connection *connection, const struct ompi_packet *packet,
                          int flags, size_t *offered)
{
    static char packed[PACKING_ROOM];
    size_t left = ompi_cursor_left(&packet->payload), sent = connection->writer.header_sent;
    if (packet->payload.type || left <= SMALL_PAYLOAD) {
        *offered = ompi_stream_peek(&connection->writer, packet, packed, sizeof packed);
        return send(connection->fd, packed, *offered, flags);
    }
    struct iovec parts[] = {{(char *)&packet->header + sent, sizeof packet->header - sent},
                            {ompi_cursor_run(&packet->payload), OPAL_MIN(left, 1 << 30)}};
    *offered = parts[0].iov_len + parts[1].iov_len;
    return sendmsg(connection->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, flags);
}

/* The socket stays as it is: what the peer sent before it closed is still to be read. */
static bool drop(struct connection *connection, const struct ompi_packet *packet, int error)
{
    if (error != EPIPE || !ompi_packet_is_dispensable(&packet->header))
        tcp_give_up(connection, error == EPIPE ? "it has ended or left MPI" : strerror(error));
    return true;
}

static bool write_packet(struct connection *connection, struct ompi_packet *packet, int flags)
{
    for (;;) {
        size_t offered;
        ssize_t written = write_some(connection, packet, flags, &offered);
        if (written < 0 && errno != EAGAIN)
            return drop(connection, packet, errno);
        if (written > 0 && ompi_stream_advance(&connection->writer, packet, (size_t)written))
            return true;
        if (written < (ssize_t)offered) {
            tcp_set_full(connection, true);
            return false;
        }
    }
}

bool tcp_push(struct ompi_peer *peer, struct ompi_packet *packet)
{
    struct connection *connection = peer->link;
    if (connection->full)
        return false;
    if (connection->fd < 0)
        return drop(connection, packet, EPIPE);
    bool corked = joins_burst(connection, packet);
    bool gone = write_packet(connection, packet, MSG_NOSIGNAL | (corked ? MSG_MORE : 0));
    if (corked)
        note_corked(connection->fd);
    tcp.pace.traffic = opal_now_ns();
    return gone;
}
