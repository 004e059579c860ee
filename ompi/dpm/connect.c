/* SPDX-License-Identifier: BSD-3-Clause */
/* The calling side of a port. */
#include "ompi/dpm/port.h"

#include "ompi/dpm/socket.h"
#include "opal/util/clock.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SECONDS_TO_REACH = 5, SECONDS_OF_SILENCE = 30 };

/* The port's addresses are all tried at once. An attempt waits for POLLOUT until it is connected,
 * and then, for as long as the port's owner takes to accept, for the greeting.
 */
struct call {
    struct ompi_port_name name;
    struct pollfd attempts[OPAL_NET_MAX_ADDRESSES];
    size_t count;
};

static void give_up(struct call *call, size_t index)
{
    close(call->attempts[index].fd);
    call->attempts[index] = call->attempts[--call->count];
}

static int start(struct call *call)
{
    struct sockaddr_un local = ompi_port_local_address(&call->name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return opal_fail_errno("cannot make a socket");
    if (!connect(fd, (struct sockaddr *)&local, sizeof local)) {
        call->attempts[call->count++] = (struct pollfd){fd, POLLIN};
        return OPAL_OK;
    }
    close(fd);
    for (uint32_t i = 0; i < call->name.addresses.count; i++)
        if (!opal_net_connect(call->name.addresses.items[i], &fd))
            call->attempts[call->count++] = (struct pollfd){fd, POLLOUT};
    return OPAL_OK;
}

enum outcome { PENDING, FAILED, ANSWERED };

static enum outcome advance(const struct call *call, struct pollfd *attempt, bool late)
{
    if (!attempt->revents)
        return late && attempt->events == POLLOUT ? FAILED : PENDING;
    if (attempt->events == POLLOUT) {
        attempt->events = POLLIN;
        opal_net_tune(attempt->fd, SECONDS_OF_SILENCE);
        return opal_net_connect_result(attempt->fd) ? FAILED : PENDING;
    }
    char greeting[OMPI_PORT_WORD]; /* which is sent in one piece, as the connection's first bytes */
    bool right =
        recv(attempt->fd, greeting, sizeof greeting, 0) == sizeof greeting &&
        !memcmp(greeting, call->name.greeting, sizeof greeting) &&
        send(attempt->fd, call->name.token, OMPI_PORT_WORD, MSG_NOSIGNAL) == OMPI_PORT_WORD;
    return right ? ANSWERED : FAILED;
}

static int await_answer(struct call *call, double deadline, int *fd)
{
    double reach_by = opal_now() + SECONDS_TO_REACH;
    while (call->count && opal_now() < deadline) {
        ompi_socket_await(call->attempts, call->count, OPAL_MIN(deadline, opal_now() + 1));
        for (size_t i = call->count; i--;) {
            enum outcome outcome = advance(call, &call->attempts[i], opal_now() > reach_by);
            if (outcome == FAILED)
                give_up(call, i);
            if (outcome != ANSWERED)
                continue;
            *fd = call->attempts[i].fd;
            call->attempts[i] = call->attempts[--call->count];
            return OPAL_OK;
        }
    }
    return opal_fail(MPI_ERR_PORT, call->count ? "the port's owner has not accepted in time"
                                               : "the port is closed, or cannot be reached");
}

int ompi_port_connect(const char *text, double deadline, int *fd)
{
    struct call call = {0};
    int status = ompi_port_name_parse(text, &call.name);
    if (!status && !(status = start(&call)))
        status = await_answer(&call, deadline, fd);
    while (call.count)
        give_up(&call, 0);
    return status;
}
