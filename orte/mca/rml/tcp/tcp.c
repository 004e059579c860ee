/* SPDX-License-Identifier: BSD-3-Clause */
/* Links between nodes: TLS over TCP.
 *
 * The heartbeats are TCP's own keep-alive probes and acknowledgements. The other node's kernel
 * answers those, so a daemon that is starved of CPU, or stopped, is not taken for dead.
 */
#include "opal/event/loop.h"
#include "opal/net/net.h"
#include "opal/util/strv.h"
#include "orte/mca/rml/tcp/tls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum {
    MAX_CALLERS = 256,
    HANDSHAKE_SECONDS = 20,
    HEAD_START_MICROSECONDS = 200000,
    ANSWERED_SECONDS = 2
};

static struct {
    double connect_timeout, heartbeat_timeout;
} config;

static const struct opal_param params[] = {
    OPAL_PARAM_TIME("rml_tcp_connect_timeout", &config.connect_timeout, "1500ms",
                    "How long one attempt waits for an address to answer"),
    OPAL_PARAM_TIME("rml_tcp_heartbeat_timeout", &config.heartbeat_timeout, "20s",
                    "How long a node may be silent before it counts as lost"),
    {0},
};

extern const struct orte_rml_component mca_rml_tcp_component;

/* A connection until its handshake is over. */
struct handshake {
    struct bufferevent *stream;
    struct event *wait; /* for the connection, and then for the deadline */
    int fd;             /* until stream has it */
};

static void handshake_clear(struct handshake *handshake)
{
    if (handshake->wait)
        event_free(handshake->wait);
    if (handshake->stream)
        bufferevent_free(handshake->stream);
    if (handshake->fd >= 0)
        close(handshake->fd);
    *handshake = (struct handshake){.fd = -1};
}

static struct bufferevent *take_stream(struct handshake *handshake)
{
    struct bufferevent *stream = handshake->stream;
    handshake->stream = NULL;
    opal_net_tune(bufferevent_getfd(stream), config.heartbeat_timeout);
    return stream;
}

static bool wait_for(struct handshake *handshake, short what, double seconds,
                     event_callback_fn callback, void *arg)
{
    if (handshake->wait)
        event_free(handshake->wait);
    struct timeval limit = opal_timeval(seconds);
    handshake->wait = event_new(opal_loop_base(), handshake->fd, what, callback, arg);
    return handshake->wait && !event_add(handshake->wait, &limit);
}

/* Accepting. Strangers get a bounded number of places, each for a bounded time. */

struct caller {
    struct handshake handshake;
    struct caller *prev, *next;
};

static struct opal_net_addresses own_addresses;
static struct caller *callers;
static unsigned caller_count;

static void drop_caller(struct caller *caller)
{
    DL_DELETE(callers, caller);
    caller_count--;
    handshake_clear(&caller->handshake);
    free(caller);
}

static void on_caller_overdue(evutil_socket_t fd, short what, void *caller)
{
    drop_caller(caller);
}

static void on_caller_event(struct bufferevent *stream, short what, void *arg)
{
    struct caller *caller = arg;
    if (orte_tls_succeeded(stream, what))
        orte_rml_accepted(&mca_rml_tcp_component, take_stream(&caller->handshake), 0);
    else
        opal_verbose(&orte_rml_framework, 1, "dropped a caller without this run's key");
    drop_caller(caller);
}

static void accepted(int fd)
{
    struct caller *caller = opal_net_is_welcome(fd, &own_addresses) ? malloc(sizeof *caller) : NULL;
    if (!caller) {
        close(fd);
        return;
    }
    if (caller_count == MAX_CALLERS)
        drop_caller(callers);
    caller->handshake = (struct handshake){.stream = orte_tls_accept(fd), .fd = -1};
    DL_APPEND(callers, caller);
    caller_count++;
    if (caller->handshake.stream &&
        wait_for(&caller->handshake, 0, HANDSHAKE_SECONDS, on_caller_overdue, caller))
        bufferevent_setcb(caller->handshake.stream, NULL, NULL, on_caller_event, caller);
    else
        drop_caller(caller);
}

static int listen_on_port(char **address)
{
    int fd;
    int status = opal_net_listen(&fd, &own_addresses);
    if (status || (status = orte_rml_accept_from(fd, accepted)))
        return status;
    char **texts = NULL;
    for (uint32_t i = 0; i < own_addresses.count && !status; i++)
        status = opal_strv_add(&texts, opal_net_print(own_addresses.items[i]).text);
    if (!status && !(*address = opal_strv_join(texts, ",")))
        status = opal_fail_memory();
    opal_strv_free(texts);
    return status;
}

/* Connecting. A peer's addresses race, each with a head start on the next. */

struct route {
    struct dial *dial;
    struct handshake handshake;
    char failure[80];
};

struct dial {
    struct opal_name peer;
    struct opal_net_addresses addresses;
    struct route routes[OPAL_NET_MAX_ADDRESSES];
    uint32_t started, failed;
    struct event *starter;
    struct dial *next;
};

static struct dial *dials;

static void dial_destroy(struct dial *dial)
{
    LL_DELETE(dials, dial);
    for (uint32_t i = 0; i < dial->started; i++)
        handshake_clear(&dial->routes[i].handshake);
    if (dial->starter)
        event_free(dial->starter);
    free(dial);
}

static void conclude(struct dial *dial, struct bufferevent *stream)
{
    struct opal_name peer = dial->peer;
    dial_destroy(dial);
    orte_rml_connected(peer, stream);
}

static void route_failed(struct route *route, const char *why)
{
    struct dial *dial = route->dial;
    snprintf(route->failure, sizeof route->failure, "%s", why);
    handshake_clear(&route->handshake);
    if (++dial->failed < dial->addresses.count) {
        event_active(dial->starter, EV_TIMEOUT, 0);
        return;
    }
    opal_error_set("no address worked; tried");
    for (uint32_t i = 0; i < dial->addresses.count; i++)
        opal_error_set("%s%s %s (%s)", opal_error_text(), i ? "," : "",
                       opal_net_print(dial->addresses.items[i]).text, dial->routes[i].failure);
    conclude(dial, NULL);
}

static void on_route_overdue(evutil_socket_t fd, short what, void *route)
{
    route_failed(route, "connected, but silent");
}

static void on_route_event(struct bufferevent *stream, short what, void *arg)
{
    struct route *route = arg;
    if (orte_tls_succeeded(stream, what))
        conclude(route->dial, take_stream(&route->handshake));
    else
        route_failed(route, "some other process is there");
}

static void on_route_connected(evutil_socket_t fd, short what, void *arg)
{
    struct route *route = arg;
    struct handshake *handshake = &route->handshake;
    if (what & EV_TIMEOUT || opal_net_connect_result(fd)) {
        route_failed(route,
                     what & EV_TIMEOUT ? "no answer; is there a firewall?" : opal_error_text());
        return;
    }
    /* An address that has answered gets longer, lest a busy peer be made to shake hands twice. */
    evtimer_add(route->dial->starter, &(struct timeval){.tv_sec = ANSWERED_SECONDS});
    handshake->fd = -1;
    if (!(handshake->stream = orte_tls_connect(fd, &route->dial->peer)))
        route_failed(route, opal_error_text());
    else if (!wait_for(handshake, 0, HANDSHAKE_SECONDS, on_route_overdue, route))
        route_failed(route, "out of memory");
    else
        bufferevent_setcb(handshake->stream, NULL, NULL, on_route_event, route);
}

static void start_route(evutil_socket_t fd, short what, void *arg)
{
    struct dial *dial = arg;
    if (dial->started == dial->addresses.count)
        return;
    struct route *route = &dial->routes[dial->started];
    *route = (struct route){dial, {.fd = -1}};
    evtimer_add(dial->starter, &(struct timeval){.tv_usec = HEAD_START_MICROSECONDS});
    if (opal_net_connect(dial->addresses.items[dial->started++], &route->handshake.fd))
        route_failed(route, opal_error_text());
    else if (!wait_for(&route->handshake, EV_WRITE, config.connect_timeout, on_route_connected,
                       route))
        route_failed(route, "out of memory");
}

static int parse_addresses(const char *text, struct opal_net_addresses *addresses)
{
    char **words = NULL;
    int status = opal_strv_add_split(&words, text, ",");
    for (char **word = words; word && *word && !status; word++)
        if (addresses->count < OPAL_NET_MAX_ADDRESSES)
            status = opal_net_parse(*word, &addresses->items[addresses->count++]);
    opal_strv_free(words);
    return status || addresses->count ? status
                                      : opal_fail(OPAL_ERR_BAD_INPUT, "no address was given");
}

static void connect_to_peer(struct opal_name peer, const char *address)
{
    struct dial *dial = calloc(1, sizeof *dial);
    if (!dial) {
        opal_error_set("out of memory");
        orte_rml_connected(peer, NULL);
        return;
    }
    LL_PREPEND(dials, dial);
    dial->peer = peer;
    dial->starter = evtimer_new(opal_loop_base(), start_route, dial);
    if (dial->starter ? parse_addresses(address, &dial->addresses) : opal_fail_memory()) {
        conclude(dial, NULL);
        return;
    }
    opal_net_order(&dial->addresses);
    start_route(-1, 0, dial);
}

static int check(struct bufferevent *stream)
{
    return opal_net_check_silence(bufferevent_getfd(stream), config.heartbeat_timeout);
}

static void stop(void)
{
    while (callers)
        drop_caller(callers);
    while (dials)
        dial_destroy(dials);
    orte_tls_close();
}

const struct orte_rml_component mca_rml_tcp_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RML_VERSION,
             .name = "tcp",
             .priority = 30,
             .help = "TLS over TCP, between daemons",
             .params = params},
    .remote = true,
    .listen = listen_on_port,
    .connect = connect_to_peer,
    .check = check,
    .stop = stop,
};
