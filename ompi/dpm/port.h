/* SPDX-License-Identifier: BSD-3-Clause */
/* Ports. A port is a pair of listening sockets, local and TCP, and its name is all that a caller
 * needs: "starling1/SOCKET/GREETING/TOKEN/ADDRESS,ADDRESS". The first three parts are random.
 *
 * An address may lead to a stranger, as each node's docker0 does. So the port speaks first, with
 * its greeting, and only then does the caller show the token.
 */
#pragma once

#include "opal/net/net.h"

#include <mpi.h>
#include <sys/un.h>

enum { OMPI_PORT_WORD = 32 }; /* hexadecimal digits */

struct ompi_port_name {
    char socket[OMPI_PORT_WORD + 1], greeting[OMPI_PORT_WORD + 1], token[OMPI_PORT_WORD + 1];
    struct opal_net_addresses addresses;
};

OPAL_MUST_CHECK int ompi_port_name_invent(struct ompi_port_name *name);
void ompi_port_name_print(const struct ompi_port_name *name, char text[MPI_MAX_PORT_NAME]);
OPAL_MUST_CHECK int ompi_port_name_parse(const char *text, struct ompi_port_name *name);
struct sockaddr_un ompi_port_local_address(const struct ompi_port_name *name);

int ompi_port_open(char text[MPI_MAX_PORT_NAME]);
int ompi_port_close(const char *text);
void ompi_port_close_all(void);

/* Each gives a connected socket to close, or MPI_ERR_PORT at the deadline, a time of opal_now(). */
OPAL_MUST_CHECK int ompi_port_accept(const char *text, double deadline, int *fd);
OPAL_MUST_CHECK int ompi_port_connect(const char *text, double deadline, int *fd);
