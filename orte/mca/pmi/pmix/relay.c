/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/pmi/pmix/relay.h"

#include "opal/event/loop.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

/* A side is not read while this much of what it sent is still to be written. */
enum { BACKLOG = 1 << 20 };

struct relay {
    struct bufferevent *caller, *target;
    struct sockaddr_in address;
    bool ending; /* one side has closed, and the other is getting the rest */
    struct relay **list, *prev, *next;
};

static void destroy(struct relay *relay)
{
    DL_DELETE(*relay->list, relay);
    if (relay->caller)
        bufferevent_free(relay->caller);
    if (relay->target)
        bufferevent_free(relay->target);
    free(relay);
}

static struct bufferevent *other_side(const struct relay *relay, const struct bufferevent *side)
{
    return side == relay->caller ? relay->target : relay->caller;
}

static size_t unwritten(struct bufferevent *side)
{
    return evbuffer_get_length(bufferevent_get_output(side));
}

static void send_at_once(struct bufferevent *side)
{
    setsockopt(bufferevent_getfd(side), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* OpenPMIx stands still from accepting a connection until it has read the greeting, so it does not
 * hear of a caller that says nothing.
 */
static bool reach_target(struct relay *relay)
{
    if (bufferevent_getfd(relay->target) >= 0)
        return true;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bufferevent_setfd(relay->target, fd))
        return false;
    send_at_once(relay->target);
    return !bufferevent_socket_connect(relay->target, (struct sockaddr *)&relay->address,
                                       sizeof relay->address) &&
           !bufferevent_enable(relay->target, EV_READ);
}

static void on_readable(struct bufferevent *side, void *relay)
{
    struct bufferevent *other = other_side(relay, side);
    if (!reach_target(relay) || bufferevent_write_buffer(other, bufferevent_get_input(side)))
        destroy(relay);
    else if (unwritten(other) > BACKLOG)
        bufferevent_disable(side, EV_READ);
}

static void on_written(struct bufferevent *side, void *arg)
{
    struct relay *relay = arg;
    if (relay->ending && !unwritten(side))
        destroy(relay);
    else if (!relay->ending)
        bufferevent_enable(other_side(relay, side), EV_READ);
}

static void on_event(struct bufferevent *side, short what, void *arg)
{
    struct relay *relay = arg;
    if (what & BEV_EVENT_CONNECTED)
        return;
    if (relay->ending || !unwritten(other_side(relay, side))) {
        destroy(relay);
        return;
    }
    relay->ending = true;
    bufferevent_disable(side, EV_READ | EV_WRITE);
    bufferevent_disable(other_side(relay, side), EV_READ);
}

static struct bufferevent *create_side(struct relay *relay, int fd)
{
    struct bufferevent *side = bufferevent_socket_new(opal_loop_base(), fd, BEV_OPT_CLOSE_ON_FREE);
    if (side)
        bufferevent_setcb(side, on_readable, on_written, on_event, relay);
    return side;
}

int relay_open(struct relay **list, int fd, const struct sockaddr_in *target)
{
    struct relay *relay = calloc(1, sizeof *relay);
    if (!relay || !(relay->caller = create_side(relay, fd))) {
        close(fd);
        free(relay);
        return opal_fail_memory();
    }
    relay->address = *target;
    relay->list = list;
    DL_APPEND(*list, relay);
    send_at_once(relay->caller);
    if ((relay->target = create_side(relay, -1)) && !bufferevent_enable(relay->caller, EV_READ))
        return OPAL_OK;
    destroy(relay);
    return opal_fail_memory();
}

void relay_close_all(struct relay **list)
{
    struct relay *relay, *next;
    DL_FOREACH_SAFE(*list, relay, next)
        destroy(relay);
}
