/* SPDX-License-Identifier: BSD-3-Clause */
/* btl/tcp: one TCP connection for each pair of ranks that talk. This file opens and closes it. */
#include "ompi/mca/btl/tcp/tcp.h"

#include "ompi/hang/excuse.h"
#include "ompi/progress/progress.h"
#include "ompi/progress/sleep.h"
#include "ompi/runtime/rte.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#define CARD_KEY "btl.tcp"

struct tcp tcp;

static size_t eager_limit;
static struct ompi_poller poller = {.poll = tcp_poll};
static struct ompi_excuse excuse = {.holds = tcp_is_sending};

static size_t size_of_card(const struct card *card)
{
    return offsetof(struct card, addresses.items) +
           card->addresses.count * sizeof card->addresses.items[0];
}

/* Let a job with many ranks have a socket for each, and leave the program the files that it had.
 * The table of descriptors is grown now, because that takes milliseconds once there are threads.
 */
static void make_room_for_sockets(void)
{
    enum { USUAL_FILES = 32, LARGEST_TABLE = 4096 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return;
    if (ompi_rte.job_size > limit.rlim_cur / 4) {
        limit.rlim_cur = OPAL_MIN(limit.rlim_cur + ompi_rte.job_size, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    int high = fcntl(tcp.epoll, F_DUPFD_CLOEXEC,
                     (int)OPAL_MIN(ompi_rte.job_size + USUAL_FILES, LARGEST_TABLE));
    if (high >= 0)
        close(high);
}

static int start(void)
{
    if ((tcp.epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return opal_fail_errno("cannot make an epoll descriptor");
    if (getrandom(&tcp.card.key, sizeof tcp.card.key, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    make_room_for_sockets();
    int status = opal_loop_call(tcp_start_listening, NULL);
    if (!status)
        status = opal_loop_call(tcp_open_cork, NULL);
    if (!status)
        status = opal_loop_start_thread();
    if (!status)
        status = ompi_sleep_watch(tcp.epoll);
    return status ? status : ompi_rte_publish(CARD_KEY, &tcp.card, size_of_card(&tcp.card));
}

static void close_tcp(void)
{
    ompi_poller_remove(&poller);
    ompi_excuse_remove(&excuse);
    ompi_sleep_unwatch(tcp.epoll);
    tcp_end_burst();
    opal_loop_call(tcp_stop_listening, NULL);
    opal_loop_call(tcp_close_cork, NULL);
    tcp_close_connections();
    if (tcp.epoll >= 0)
        close(tcp.epoll);
    tcp.hot = NULL;
    tcp.full_count = 0;
    opal_loop_close();
}

static int open_tcp(void)
{
    int status = opal_loop_open();
    if (status)
        return status;
    ompi_poller_add(&poller);
    ompi_excuse_add(&excuse);
    if ((status = start()))
        close_tcp();
    return status;
}

static int look_up_card(struct opal_name name, struct card *card)
{
    void *bytes;
    size_t size;
    int status = ompi_rte_lookup(name, CARD_KEY, &bytes, &size);
    if (status == OPAL_ERR_NOT_FOUND)
        return opal_fail(OPAL_ERR_NOT_FOUND, "it does not listen on TCP");
    if (status)
        return status;
    memcpy(card, bytes, OPAL_MIN(size, sizeof *card));
    free(bytes);
    if (size > sizeof *card || size != size_of_card(card) || !card->addresses.count)
        return opal_fail(OPAL_ERR_UNREACHABLE, "it runs another version of Starling");
    return OPAL_OK;
}

static int find_link(void *arg)
{
    struct ompi_peer *peer = arg;
    peer->link = tcp_find(peer->name);
    return OPAL_OK;
}

static int connect_tcp(struct ompi_peer *peer)
{
    tcp_end_burst();
    int status = opal_loop_call(find_link, peer);
    if (status || peer->link)
        return status;
    struct card card = {0};
    struct connection *connection;
    if (!(status = look_up_card(peer->name, &card)) &&
        !(status = tcp_dial(peer->name, &card, &connection)))
        peer->link = connection;
    return status;
}

static const struct opal_param params[] = {
    OPAL_PARAM_SIZE("btl_tcp_eager_limit", &eager_limit, "1m",
                    "Largest message that is sent before its receive is known"),
    OPAL_PARAM_TIME("btl_tcp_connect_timeout", &tcp.connect_timeout, "8s",
                    "How long to wait for a peer's machine to answer at an address"),
    OPAL_PARAM_TIME("btl_tcp_silence_timeout", &tcp.silence_timeout, "60s",
                    "How long a connected peer's machine may acknowledge nothing before the "
                    "connection counts as lost"),
    {0},
};

const struct ompi_btl_component mca_btl_tcp_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_BTL_VERSION,
             .name = "tcp",
             .priority = 20,
             .help = "TCP over IPv4 and IPv6",
             .params = params},
    .range = OMPI_BTL_NETWORK,
    .eager_limit = &eager_limit,
    .open = open_tcp,
    .close = close_tcp,
    .connect = connect_tcp,
    .push = tcp_push,
    .release = tcp_release,
};
