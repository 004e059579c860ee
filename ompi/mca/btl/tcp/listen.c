/* SPDX-License-Identifier: BSD-3-Clause */
/* Answering calls. Until they have proved the key, callers get a bounded number of places, each for
 * a bounded time. A peer that loses its place calls again.
 */
#include "ompi/mca/btl/tcp/tcp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum { MOST_CALLERS = 128, SECONDS_TO_PROVE = 10 };

struct caller {
    struct handshake handshake;
    double deadline;
    struct caller *prev, *next;
};

static struct handshake listener = {.fd = -1};
static int spare_fd = -1; /* given up for a moment, to tell a caller that there is no other */
static struct caller *callers;
static unsigned caller_count;

static void drop(struct caller *caller)
{
    DL_DELETE(callers, caller);
    caller_count--;
    tcp_hang_up(&caller->handshake);
    free(caller);
}

static int judge(struct handshake *handshake)
{
    if (handshake->heard.kind != PROOF || !tcp_is_genuine(handshake, &tcp.card.key)) {
        int status = tcp_say(handshake, STRANGER, NULL);
        return status ? status : opal_fail(OPAL_ERR_DENIED, "it does not have this rank's key");
    }
    struct opal_name name = handshake->heard.caller;
    bool crossed = tcp_find(name) || tcp_dial_prevails(name);
    handshake->said = handshake->heard;
    int status = tcp_say(handshake, crossed ? CROSSED : WELCOME, &tcp.card.key);
    if (status || crossed)
        return status;
    struct connection *connection = tcp_establish(name, tcp_take_socket(handshake));
    if (!connection) /* the caller has been welcomed, and what it sends would be lost */
        ompi_btl_fatal(OPAL_ERR_NO_RESOURCE);
    tcp_dial_answered(connection);
    return OPAL_OK;
}

static void on_proof(evutil_socket_t fd, short what, void *arg)
{
    struct caller *caller = arg;
    bool whole = false;
    int status = what & EV_READ ? tcp_hear(&caller->handshake, &whole)
                                : opal_fail(OPAL_ERR_TIMEOUT, "it stayed silent");
    if (!status)
        status = whole ? judge(&caller->handshake)
                       : tcp_await(&caller->handshake, EV_READ,
                                   OPAL_MAX(caller->deadline - opal_now(), 0), on_proof, caller);
    if (status)
        opal_verbose(&ompi_btl_framework, 1, "dropped a caller: %s", opal_error_text());
    if (status || whole)
        drop(caller);
}

static void challenge(int fd)
{
    bool welcome = opal_net_is_welcome(fd, &tcp.card.addresses);
    struct caller *caller = welcome ? malloc(sizeof *caller) : NULL;
    if (!caller) {
        close(fd);
        return;
    }
    if (caller_count == MOST_CALLERS)
        drop(callers);
    *caller = (struct caller){{fd, .address = opal_net_local_address(fd)},
                              .deadline = opal_now() + SECONDS_TO_PROVE};
    DL_APPEND(callers, caller);
    caller_count++;
    struct handshake *handshake = &caller->handshake;
    if (getrandom(&handshake->said.challenge, sizeof handshake->said.challenge, 0) < 0 ||
        tcp_say(handshake, CHALLENGE, NULL) ||
        tcp_await(handshake, EV_READ, SECONDS_TO_PROVE, on_proof, caller))
        drop(caller);
}

static int accept_call(void)
{
    return accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static void turn_away(void)
{
    close(spare_fd);
    struct handshake handshake = {.fd = accept_call()};
    if (!tcp_say(&handshake, EXHAUSTED, NULL))
        opal_verbose(&ompi_btl_framework, 1, "dropped a caller: no descriptor is left");
    tcp_hang_up(&handshake);
    spare_fd = fcntl(tcp.epoll, F_DUPFD_CLOEXEC, 0);
}

static void on_call(evutil_socket_t unused, short what, void *arg)
{
    int fd = accept_call();
    if (fd >= 0)
        challenge(fd);
    else if ((errno == EMFILE || errno == ENFILE) && callers)
        drop(callers);
    else if (errno == EMFILE || errno == ENFILE)
        turn_away();
}

int tcp_start_listening(void *unused)
{
    int status = opal_net_listen(&listener.fd, &tcp.card.addresses);
    if (status)
        return status;
    if ((spare_fd = fcntl(tcp.epoll, F_DUPFD_CLOEXEC, 0)) < 0)
        return opal_fail_errno("cannot listen on a TCP port");
    return tcp_await(&listener, EV_READ | EV_PERSIST, -1, on_call, NULL);
}

int tcp_stop_listening(void *unused)
{
    while (callers)
        drop(callers);
    tcp_hang_up(&listener);
    if (spare_fd >= 0)
        close(spare_fd);
    spare_fd = -1;
    return OPAL_OK;
}
