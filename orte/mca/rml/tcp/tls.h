/* SPDX-License-Identifier: BSD-3-Clause */
/* TLS 1.3 with the run's pre-shared key. The client states whom it wants, and nobody else answers.
 */
#pragma once

#include "orte/mca/rml/component.h"

/* Each takes over a connected socket and starts the handshake, whose end is BEV_EVENT_CONNECTED.
 * *peer must last until then. NULL is a failure, with its explanation.
 */
struct bufferevent *orte_tls_connect(int fd, const struct opal_name *peer);
struct bufferevent *orte_tls_accept(int fd);

/* After an event of the handshake: whether the other side has proved that it has the key. */
bool orte_tls_succeeded(struct bufferevent *stream, short what);

void orte_tls_close(void);
