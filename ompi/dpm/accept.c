/* SPDX-License-Identifier: BSD-3-Clause */
/* The listening side of a port. */
#include "ompi/dpm/port.h"

#include "ompi/dpm/socket.h"
#include "opal/util/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum { LOCAL, TCP, LISTENERS, CALLERS = 16, SECONDS_TO_ANSWER = 5 };

struct port {
    struct ompi_port_name name;
    struct pollfd fds[LISTENERS + CALLERS]; /* -1 where there is none */
    struct caller {
        double greeted;
        size_t heard;
        char token[OMPI_PORT_WORD];
    } callers[CALLERS];
    int accepting; /* threads */
    struct port *next;
};

static struct port *ports;

static void hang_up(struct pollfd *entry)
{
    if (entry->fd >= 0)
        close(entry->fd);
    entry->fd = -1;
}

static void port_destroy(struct port *port)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(port->fds); i++)
        hang_up(&port->fds[i]);
    LL_DELETE(ports, port);
    free(port);
}

/* Without a network, the port serves this node alone. */
static int listen_on(struct port *port)
{
    struct sockaddr_un address = ompi_port_local_address(&port->name);
    int fd = port->fds[LOCAL].fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, SOMAXCONN))
        return opal_fail_errno("cannot listen on a local socket");
    if (opal_net_listen(&fd, &port->name.addresses))
        port->name.addresses.count = 0;
    else
        port->fds[TCP].fd = fd;
    return OPAL_OK;
}

int ompi_port_open(char text[MPI_MAX_PORT_NAME])
{
    struct port *port = calloc(1, sizeof *port);
    if (!port)
        return opal_fail_memory();
    for (size_t i = 0; i < OPAL_COUNT_OF(port->fds); i++)
        port->fds[i] = (struct pollfd){-1, POLLIN};
    LL_PREPEND(ports, port);
    int status = ompi_port_name_invent(&port->name);
    if (status || (status = listen_on(port)))
        port_destroy(port);
    else
        ompi_port_name_print(&port->name, text);
    return status;
}

static int find_port(const char *text, struct port **port)
{
    struct ompi_port_name name;
    int status = ompi_port_name_parse(text, &name);
    if (status)
        return status;
    LL_FOREACH(ports, *port)
        if (!strcmp((*port)->name.token, name.token))
            return OPAL_OK;
    return opal_fail(MPI_ERR_PORT, "this process has no such port open");
}

int ompi_port_close(const char *text)
{
    struct port *port;
    int status = find_port(text, &port);
    if (!status && port->accepting)
        return opal_fail(MPI_ERR_PORT, "another thread is accepting on the port");
    if (!status)
        port_destroy(port);
    return status;
}

void ompi_port_close_all(void)
{
    while (ports)
        port_destroy(ports);
}

/* A place that is free, or whose caller has been silent for too long; or -1. */
static int find_room(const struct port *port)
{
    for (int i = 0; i < CALLERS; i++)
        if (port->fds[LISTENERS + i].fd < 0)
            return i;
    for (int i = 0; i < CALLERS; i++)
        if (opal_now() > port->callers[i].greeted + SECONDS_TO_ANSWER)
            return i;
    return -1;
}

static int greet_caller(struct port *port, int listener, int room)
{
    int fd = accept4(port->fds[listener].fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE || errno == ENFILE ? opal_fail_errno("cannot accept") : OPAL_OK;
    struct pollfd *entry = &port->fds[LISTENERS + room];
    hang_up(entry);
    entry->fd = fd;
    port->callers[room] = (struct caller){.greeted = opal_now()};
    if ((listener == TCP && !opal_net_is_welcome(fd, &port->name.addresses)) ||
        send(fd, port->name.greeting, OMPI_PORT_WORD, MSG_NOSIGNAL) != OMPI_PORT_WORD)
        hang_up(entry);
    return OPAL_OK;
}

static bool is_token(const struct port *port, const char *token)
{
    unsigned difference = 0; /* in a time that tells nothing */
    for (int i = 0; i < OMPI_PORT_WORD; i++)
        difference |= (unsigned)(token[i] ^ port->name.token[i]);
    return !difference;
}

/* Returns whether the caller has shown the token and is still there. */
static bool hear_caller(struct port *port, int index)
{
    struct caller *caller = &port->callers[index];
    struct pollfd *entry = &port->fds[LISTENERS + index];
    ssize_t got = recv(entry->fd, caller->token + caller->heard, OMPI_PORT_WORD - caller->heard, 0);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got > 0 && (caller->heard += (size_t)got) < OMPI_PORT_WORD)
        return false;
    struct pollfd gone = {entry->fd, POLLRDHUP};
    if (got > 0 && is_token(port, caller->token) && poll(&gone, 1, 0) == 0)
        return true;
    hang_up(entry);
    return false;
}

/* Sets *fd if a caller is through. */
static int serve(struct port *port, double deadline, int *fd)
{
    struct pollfd fds[LISTENERS + CALLERS];
    memcpy(fds, port->fds, sizeof fds);
    if (find_room(port) < 0)
        fds[LOCAL].fd = fds[TCP].fd = -1;
    ompi_socket_await(fds, OPAL_COUNT_OF(fds), OPAL_MIN(deadline, opal_now() + 1));

    for (int i = 0; i < CALLERS; i++) {
        struct pollfd *entry = &port->fds[LISTENERS + i];
        if (fds[LISTENERS + i].revents && entry->fd >= 0 && hear_caller(port, i)) {
            *fd = entry->fd;
            entry->fd = -1;
            return OPAL_OK;
        }
    }
    int status = OPAL_OK;
    for (int listener = 0; !status && listener < LISTENERS; listener++)
        if (fds[listener].revents && find_room(port) >= 0)
            status = greet_caller(port, listener, find_room(port));
    return status;
}

int ompi_port_accept(const char *text, double deadline, int *fd)
{
    struct port *port;
    int status = find_port(text, &port);
    if (status)
        return status;
    port->accepting++;
    for (*fd = -1; !status && *fd < 0;)
        status = opal_now() < deadline ? serve(port, deadline, fd)
                                       : opal_fail(MPI_ERR_PORT, "nobody has connected in time");
    port->accepting--;
    return status;
}
