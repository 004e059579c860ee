/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of connections, and the ways in which one ends. */
#include "ompi/mca/btl/tcp/tcp.h"

#include "ompi/runtime/rte.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

static struct connection *by_name;

struct connection *tcp_find(struct opal_name name)
{
    struct connection *connection;
    HASH_FIND(hh, by_name, &name, sizeof name, connection);
    return connection;
}

/* Within one machine no network is congested, so pacing, as by BBR, only adds timers. */
static void tune_if_local(int fd)
{
    struct opal_net_address near = opal_net_local_address(fd), far = opal_net_remote_address(fd);
    if (memcmp(near.ip, far.ip, sizeof near.ip) == 0)
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
}

struct connection *tcp_establish(struct opal_name name, int fd)
{
    opal_net_tune(fd, tcp.silence_timeout);
    tune_if_local(fd);
    struct connection *connection = malloc(sizeof *connection);
    if (connection) {
        *connection = (struct connection){.fd = fd, .name = name, .next = tcp.connections};
        connection->address = opal_net_remote_address(fd);
        HASH_ADD(hh, by_name, name, sizeof name, connection);
    }
    if (connection && connection->hh.tbl) {
        if (!epoll_ctl(tcp.epoll, EPOLL_CTL_ADD, fd,
                       &(struct epoll_event){EPOLLIN, {connection}})) {
            tcp.connections = connection;
            return connection;
        }
        HASH_DEL(by_name, connection);
    }
    opal_error_set_errno("cannot keep a connection");
    free(connection);
    close(fd);
    return NULL;
}

void tcp_give_up(const struct connection *connection, const char *why)
{
    ompi_btl_fatal(opal_fail(OPAL_ERR_UNREACHABLE, "lost the TCP connection to rank %u at %s: %s",
                             connection->name.vpid, opal_net_print(connection->address).text, why));
}

/* On the loop's thread, which may be about to uncork the socket. */
static int close_socket(void *arg)
{
    struct connection *connection = arg;
    epoll_ctl(tcp.epoll, EPOLL_CTL_DEL, connection->fd, NULL); /* a child may share the socket */
    close(connection->fd);
    connection->fd = -1;
    return OPAL_OK;
}

/* A peer that is through with MPI always closes in good order. How a process of another job ends is
 * no concern of ours, until there is something to send to it.
 */
void tcp_lose(struct connection *connection, int error)
{
    if (error && opal_jobid_equal(connection->name.job, ompi_rte.name.job))
        tcp_give_up(connection, strerror(error));
    if (connection->reader.in_payload || connection->reader.header_received)
        tcp_give_up(connection, "it ended in the middle of a message");
    tcp_end_burst();
    tcp_set_full(connection, false);
    opal_loop_call(close_socket, connection);
}

/* On the loop's thread, while the caller waits. */
static int forget(void *name)
{
    struct connection *connection = tcp_find(*(struct opal_name *)name);
    if (!connection || connection->fd >= 0)
        return connection ? OPAL_ERR_EXISTS : OPAL_OK;
    struct connection *rest = tcp.connections;
    LL_DELETE(rest, connection);
    tcp.connections = rest;
    HASH_DEL(by_name, connection);
    if (tcp.hot == connection)
        tcp.hot = NULL;
    free(connection);
    return OPAL_OK;
}

bool tcp_release(struct ompi_peer *peer)
{
    return !opal_loop_call(forget, &peer->name);
}

static bool has_gone_silent(const struct connection *connection)
{
    return connection->fd >= 0 && opal_net_check_silence(connection->fd, tcp.silence_timeout);
}

void tcp_check_silence(void)
{
    static double next;
    double now = (double)tcp.pace.poll * 1e-9;
    if (now < next)
        return;
    next = now + tcp.silence_timeout / 4;
    for (struct connection *each = tcp.connections; each; each = each->next)
        if (has_gone_silent(each))
            tcp_lose(each, ETIMEDOUT);
}

static bool is_sending(const struct connection *connection)
{
    int unacknowledged;
    return connection->fd >= 0 && !ioctl(connection->fd, SIOCOUTQ, &unacknowledged) &&
           unacknowledged;
}

bool tcp_is_sending(void)
{
    for (const struct connection *each = tcp.connections; each; each = each->next)
        if (is_sending(each))
            return true;
    return false;
}

/* Closing a socket that has unread bytes, or gets some later, resets it, and destroys what it has
 * not sent yet. So it stays open until the peer has closed too or has acknowledged everything.
 */
static bool must_linger(const struct connection *connection)
{
    if (connection->fd < 0)
        return false;
    ssize_t discarded;
    char unread[4096]; /* MSG_TRUNC needs none, but valgrind does not know that */
    while ((discarded = recv(connection->fd, unread, sizeof unread, MSG_TRUNC)) > 0)
        continue;
    return discarded < 0 && errno == EAGAIN && is_sending(connection) &&
           !has_gone_silent(connection);
}

void tcp_close_connections(void)
{
    enum { MILLISECONDS_BETWEEN_LOOKS = 10 };
    HASH_CLEAR(hh, by_name);
    for (struct connection *each = tcp.connections; each; each = each->next)
        if (each->fd >= 0)
            shutdown(each->fd, SHUT_WR);
    for (struct connection *each; (each = tcp.connections); free(each)) {
        while (must_linger(each))
            poll(&(struct pollfd){each->fd, POLLIN}, 1, MILLISECONDS_BETWEEN_LOOKS);
        if (each->fd >= 0)
            close(each->fd);
        tcp.connections = each->next;
    }
}
