/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/dpm/socket.h"

#include "ompi/progress/outside.h"
#include "opal/util/clock.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>

bool ompi_socket_await(struct pollfd *fds, size_t count, double deadline)
{
    double pause = 0;
    do {
        pause = ompi_serve_peers(pause);
        int depth = ompi_lock_suspend();
        int ready = ppoll(fds, count, &(struct timespec){.tv_nsec = (long)(pause * 1e9)}, NULL);
        ompi_lock_resume(depth);
        if (ready > 0)
            return true;
    } while (opal_now() < deadline);
    return false;
}

static int advance(struct ompi_cursor *cursor, ssize_t moved)
{
    if (moved > 0)
        cursor->offset += (size_t)moved;
    else if (moved == 0)
        return opal_fail(MPI_ERR_PORT, "the other side has hung up");
    else if (errno != EAGAIN && errno != EINTR)
        return opal_fail(MPI_ERR_PORT, "cannot talk to the other side: %s", strerror(errno));
    return OPAL_OK;
}

static int swap(const struct ompi_link *link, const void *out, size_t out_size, void *in,
                size_t in_size)
{
    struct ompi_cursor from = ompi_cursor_of_bytes(out, out_size);
    struct ompi_cursor to = ompi_cursor_of_bytes(in, in_size);
    for (int status = OPAL_OK;;) {
        if (ompi_cursor_left(&from))
            status = advance(&from, send(link->fd, ompi_cursor_run(&from), ompi_cursor_left(&from),
                                         MSG_DONTWAIT | MSG_NOSIGNAL));
        if (!status && ompi_cursor_left(&to))
            status = advance(
                &to, recv(link->fd, ompi_cursor_run(&to), ompi_cursor_left(&to), MSG_DONTWAIT));
        int events = (ompi_cursor_left(&from) ? POLLOUT : 0) | (ompi_cursor_left(&to) ? POLLIN : 0);
        if (status || !events)
            return status;
        ompi_socket_await(&(struct pollfd){link->fd, (short)events}, 1, INFINITY);
    }
}

struct ompi_link ompi_socket_link(int fd)
{
    return (struct ompi_link){.swap = swap, .fd = fd};
}
