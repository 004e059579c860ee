/* SPDX-License-Identifier: BSD-3-Clause */
/* What a transport of the RML does: it makes byte streams between processes that trust each other.
 * The base does the rest.
 */
#pragma once

#include "opal/mca/base/mca.h"
#include "orte/mca/rml/rml.h"

#include <event2/bufferevent.h>

#define ORTE_RML_VERSION 1

struct orte_rml_component {
    struct opal_component base;
    bool remote; /* it reaches other nodes */

    /* Start to accept streams. The caller frees the address, which holds no ";". */
    int (*listen)(char **address);

    /* Make one attempt, and give its outcome to orte_rml_connected(), at once or later. */
    void (*connect)(struct opal_name peer, const char *address);

    /* Optional: whether the far end of an open stream still answers. Asked every second. */
    int (*check)(struct bufferevent *stream);

    /* Optional: drop the streams that are still being made. */
    void (*stop)(void);
};

extern struct opal_framework orte_rml_framework;

/* Each takes over a stream that closes when it is freed. NULL is a failure, with its explanation.
 */
void orte_rml_connected(struct opal_name peer, struct bufferevent *stream);
void orte_rml_accepted(const struct orte_rml_component *transport, struct bufferevent *stream,
                       pid_t pid);

/* Pass each connection to a listening socket to accepted, until the RML is closed. Takes over fd.
 * All these sockets are non-blocking.
 */
OPAL_MUST_CHECK int orte_rml_accept_from(int fd, void (*accepted)(int fd));
