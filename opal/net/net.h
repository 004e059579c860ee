/* SPDX-License-Identifier: BSD-3-Clause */
/* IP addresses and ports, for the runtime's links and for MPI's alike. btl_tcp_if_include and
 * btl_tcp_if_exclude choose the interfaces, and btl_tcp_port_min_v4 and btl_tcp_port_range_v4 the
 * ports. No name is ever looked up. All sockets are non-blocking and close on exec.
 */
#pragma once

#include "opal/util/error.h"

/* Plain bytes, the same on every machine. */
struct opal_net_address {
    uint8_t ip[16];  /* IPv4 in its mapped form, ::ffff:a.b.c.d */
    uint8_t port[2]; /* in network order */
};

enum { OPAL_NET_MAX_ADDRESSES = 32 };

struct opal_net_addresses {
    uint32_t count;
    struct opal_net_address items[OPAL_NET_MAX_ADDRESSES];
};

/* Listen on a port of the range, for IPv4 and IPv6 at once, and say where others may try to reach
 * it: the chosen interfaces that are up, and loopback only if it is asked for or is all there is.
 */
OPAL_MUST_CHECK int opal_net_listen(int *fd, struct opal_net_addresses *addresses);

/* The two ends of a connection. */
struct opal_net_address opal_net_local_address(int fd);
struct opal_net_address opal_net_remote_address(int fd);

/* Whether a connection that the listener accepted came to one of those addresses. */
bool opal_net_is_welcome(int fd, const struct opal_net_addresses *addresses);

/* Order another process's addresses by their promise: first those on one of our networks, and last
 * those that this machine has too, as every docker0 does. Any may lead to a stranger.
 */
void opal_net_order(struct opal_net_addresses *addresses);

/* Start to connect. The socket turns writable when opal_net_connect_result() has the outcome. */
OPAL_MUST_CHECK int opal_net_connect(struct opal_net_address address, int *fd);
OPAL_MUST_CHECK int opal_net_connect_result(int fd);

/* Turn off Nagle's delay, and have the kernel break the connection if, while idle, the other
 * machine is silent for that long.
 */
void opal_net_tune(int fd, double silence_seconds);

/* Fail if the other machine has been silent for that long while data is in flight, which TCP would
 * retry for a quarter of an hour.
 */
OPAL_MUST_CHECK int opal_net_check_silence(int fd, double silence_seconds);

/* "10.0.0.1:80" or "[fd00::1]:80", and back. */
struct opal_net_text {
    char text[56];
};

struct opal_net_text opal_net_print(struct opal_net_address address);
OPAL_MUST_CHECK int opal_net_parse(const char *text, struct opal_net_address *address);
