/* SPDX-License-Identifier: BSD-3-Clause */
/* Calling a peer. Its addresses race, each with a head start on the next.
 *
 * A pair ends up with one connection. Only one route at a time has a proof under way, and if both
 * sides have one, the call of the lower name wins. A route that has to stand back tries again,
 * unless the call is over by then.
 */
#include "ompi/mca/btl/tcp/tcp.h"

#include "ompi/runtime/rte.h"

#include <stdio.h>
#include <sys/random.h>

#define HEAD_START 0.2

enum { MOST_HANG_UPS = 20, SECONDS_BEFORE_WARNING = 60 };

struct route {
    struct handshake handshake;
    struct opal_net_address address;
    enum { WAITING, CALLING, FAILED } state;
    unsigned hang_ups;
    char outcome[80]; /* so far */
};

/* There is one at a time, as its thread holds the library's lock. */
static struct dial {
    struct opal_name name;
    const struct card *card; /* NULL unless the call is on */
    struct route routes[OPAL_NET_MAX_ADDRESSES];
    size_t route_count;
    struct route *proving;
    struct connection *connection;
    _Atomic bool done;
} dial;

static void conclude(struct connection *connection)
{
    for (size_t i = 0; i < dial.route_count; i++)
        tcp_hang_up(&dial.routes[i].handshake);
    dial.card = NULL;
    dial.proving = NULL;
    dial.connection = connection;
    dial.done = true;
}

static void note(struct route *route, const char *outcome)
{
    snprintf(route->outcome, sizeof route->outcome, "%s", outcome);
}

static void leave(struct route *route, unsigned state)
{
    tcp_hang_up(&route->handshake);
    route->state = state;
    if (dial.proving == route)
        dial.proving = NULL;
}

static void fail(struct route *route)
{
    note(route, opal_error_text());
    leave(route, FAILED);
    bool hope = false;
    for (size_t i = 0; i < dial.route_count; i++)
        hope |= dial.routes[i].state != FAILED;
    if (!hope) {
        conclude(NULL);
        return;
    }
    for (size_t i = 0; i < dial.route_count; i++) {
        if (dial.routes[i].state == WAITING) {
            event_active(dial.routes[i].handshake.event, EV_TIMEOUT, 0);
            return;
        }
    }
}

static void start(evutil_socket_t fd, short what, void *arg);
static void on_greeting(evutil_socket_t fd, short what, void *arg);

static int stand_back(struct route *route, double seconds)
{
    leave(route, WAITING);
    return tcp_await(&route->handshake, 0, seconds, start, route);
}

/* This has no time limit: a peer that is stopped, as by a debugger, answers when it runs again. */
static int await_greeting(struct route *route)
{
    return tcp_await(&route->handshake, EV_READ, -1, on_greeting, route);
}

static int prove(struct route *route)
{
    struct handshake *handshake = &route->handshake;
    if (handshake->heard.kind == EXHAUSTED)
        return opal_fail(OPAL_ERR_NO_RESOURCE, "it has too many open files; raise ulimit -n");
    if (dial.proving)
        return stand_back(route, HEAD_START);
    dial.proving = route;
    struct greeting *proof = &handshake->said;
    *proof = (struct greeting){.caller = ompi_rte.name, .challenge = handshake->heard.challenge};
    if (getrandom(&proof->counter_challenge, sizeof proof->counter_challenge, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    int status = tcp_say(handshake, PROOF, &dial.card->key);
    return status ? status : await_greeting(route);
}

static int take_verdict(struct route *route)
{
    struct handshake *handshake = &route->handshake;
    uint32_t verdict = handshake->heard.kind;
    if ((verdict != WELCOME && verdict != CROSSED) || !tcp_is_genuine(handshake, &dial.card->key))
        return opal_fail(OPAL_ERR_DENIED, "some other process is there");
    if (verdict == CROSSED)
        return stand_back(route, HEAD_START);
    struct connection *connection = tcp_establish(dial.name, tcp_take_socket(handshake));
    if (!connection)
        return OPAL_ERR_NO_RESOURCE;
    conclude(connection);
    return OPAL_OK;
}

static void on_greeting(evutil_socket_t fd, short what, void *arg)
{
    struct route *route = arg;
    bool whole;
    int status = tcp_hear(&route->handshake, &whole);
    if (!status && whole)
        status = dial.proving == route ? take_verdict(route) : prove(route);
    else if (!status)
        status = await_greeting(route);
    if (status == OPAL_ERR_UNREACHABLE && ++route->hang_ups < MOST_HANG_UPS)
        status = stand_back(route, HEAD_START);
    if (status)
        fail(route);
}

static void on_connected(evutil_socket_t fd, short what, void *arg)
{
    struct route *route = arg;
    int status = what & EV_WRITE ? opal_net_connect_result(fd)
                                 : opal_fail(OPAL_ERR_TIMEOUT, "no answer; is there a firewall?");
    if (status || await_greeting(route)) {
        fail(route);
        return;
    }
    opal_net_tune(fd, tcp.silence_timeout);
    note(route, "connected, but silent; is it stopped?");
}

static void start(evutil_socket_t fd, short what, void *arg)
{
    struct route *route = arg;
    route->state = CALLING;
    route->handshake.address = route->address;
    if (opal_net_connect(route->address, &route->handshake.fd) ||
        tcp_await(&route->handshake, EV_WRITE, tcp.connect_timeout, on_connected, route))
        fail(route);
}

static int begin(void *card)
{
    dial.card = card;
    dial.route_count = 0;
    dial.done = false;
    struct connection *known = tcp_find(dial.name);
    int status = OPAL_OK;
    for (size_t i = 0; i < dial.card->addresses.count && !known && !status; i++) {
        struct route *route = &dial.routes[dial.route_count++];
        *route = (struct route){{.fd = -1}, dial.card->addresses.items[i]};
        status = stand_back(route, (double)i * HEAD_START);
    }
    if (known || status)
        conclude(known);
    return status;
}

static int explain(void *unused)
{
    opal_error_set("tried");
    for (size_t i = 0; i < dial.route_count; i++)
        opal_error_set("%s%s %s (%s)", opal_error_text(), i ? "," : "",
                       opal_net_print(dial.routes[i].address).text, dial.routes[i].outcome);
    return OPAL_ERR_UNREACHABLE;
}

int tcp_dial(struct opal_name name, struct card *card, struct connection **connection)
{
    opal_net_order(&card->addresses);
    dial.name = name;
    int status = opal_loop_call(begin, card);
    if (!status && opal_loop_wait(&dial.done, SECONDS_BEFORE_WARNING)) {
        opal_loop_call(explain, NULL);
        opal_warn("rank %u on %s still waits to connect to rank %u: %s", ompi_rte.name.vpid,
                  ompi_rte.host, name.vpid, opal_error_text());
        status = opal_loop_wait(&dial.done, -1);
    }
    *connection = dial.connection;
    return status || *connection ? status : explain(NULL);
}

static bool is_dialing(struct opal_name name)
{
    return dial.card && opal_name_equal(name, dial.name);
}

bool tcp_dial_prevails(struct opal_name name)
{
    return is_dialing(name) && dial.proving &&
           opal_name_compare(OPAL_NAME_ALL, ompi_rte.name, name) < 0;
}

void tcp_dial_answered(struct connection *connection)
{
    if (is_dialing(connection->name))
        conclude(connection);
}
