/* SPDX-License-Identifier: BSD-3-Clause */
/* Sockets between two leaders. MPI makes progress while these wait, and other threads run. */
#pragma once

#include "ompi/communicator/join.h"

#include <poll.h>

/* Like poll(), until a time of opal_now(). Returns whether any descriptor is ready. */
bool ompi_socket_await(struct pollfd *fds, size_t count, double deadline);

/* A link over a connected socket, which may be blocking and stays the caller's. */
struct ompi_link ompi_socket_link(int fd);
