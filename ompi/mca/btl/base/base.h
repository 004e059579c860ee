/* SPDX-License-Identifier: BSD-3-Clause */
/* The btl base, as the matching engine uses it. */
#pragma once

#include "ompi/mca/btl/btl.h"

/* Open further transports, best first, until one has the range. For the network, open all, since
 * nodes may differ in their hardware. Peers learn of them at the next ompi_rte_commit().
 */
OPAL_MUST_CHECK int ompi_btl_open(enum ompi_btl_range range);
OPAL_MUST_CHECK int ompi_btl_open_named(const char *name);
void ompi_btl_close(void);

/* Choose the best open transport that reaches the peer. Fails as the last one did. */
OPAL_MUST_CHECK int ompi_btl_try_connect(struct ompi_peer *peer);

/* The same, but TCP takes over where shared memory fails. If nothing works, the peer has probably
 * failed, and the second form gives the launcher a moment to end the job for that, the real cause.
 */
OPAL_MUST_CHECK int ompi_btl_reach(struct ompi_peer *peer);
OPAL_MUST_CHECK int ompi_btl_connect(struct ompi_peer *peer);

/* That takeover. It is prepared while only shared memory is open, and cancelled by a network. */
void ompi_btl_fallback_prepare(void);
void ompi_btl_fallback_cancel(void);
void ompi_btl_fallback_close(void);
OPAL_MUST_CHECK int ompi_btl_fallback_connect(struct ompi_peer *peer);

/* Have the transports let go of a peer that has ended. Returns whether all have. */
bool ompi_btl_release(struct ompi_peer *peer);

/* The bytes_sent of such peers, for the transport of that name. */
uint64_t ompi_btl_bytes_to_released(const char *transport);

extern const struct ompi_btl_component ompi_btl_self;

/* Send a packet to a connected peer, after all earlier ones. packet->sent is called when the
 * payload may be reused, which may be before this returns.
 */
void ompi_btl_send(struct ompi_peer *peer, struct ompi_packet *packet);

/* The same for a packet without a payload. It connects if need be. */
void ompi_btl_send_control(struct ompi_peer *peer, struct ompi_header header);

/* Whether any packet that its peer needs still waits to leave. */
bool ompi_btl_backlogged(void);

/* Forget what waits to leave for a peer, before freeing it. */
void ompi_btl_drop_backlog(struct ompi_peer *peer);

/* Packets so far. When the sums over a job are equal, none is on its way. */
extern struct ompi_packet_counts {
    uint64_t sent, arrived;
} ompi_packet_counts;
