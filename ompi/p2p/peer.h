/* SPDX-License-Identifier: BSD-3-Clause */
/* The processes that this one talks to. A peer is made on first use. */
#pragma once

#include "opal/util/name.h"

struct ompi_peer;

/* Find or make the peer, and connect to it. It lasts while a communicator has it. */
OPAL_MUST_CHECK int ompi_peer_get(struct opal_name name, struct ompi_peer **peer);

/* Free the peers that have ended, except those of the jobs for which is_in_use holds. */
void ompi_peer_release_unless(bool (*is_in_use)(struct opal_jobid job));

/* The bytes of all messages so far that went through the transport of that name. */
uint64_t ompi_peer_bytes_sent(const char *transport);

/* Whether the peer is this process, or is reached through shared memory. */
bool ompi_peer_shares_memory(const struct ompi_peer *peer);

/* After a store to shared memory that the peer may be waiting for. It needs no fence before it,
 * and costs a load unless the peer sleeps.
 */
void ompi_peer_wake(struct ompi_peer *peer);
