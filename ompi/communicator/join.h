/* SPDX-License-Identifier: BSD-3-Clause */
/* Joining two groups in an intercommunicator, through their leaders. */
#pragma once

#include "ompi/communicator/communicator.h"

/* How one leader reaches the other: by messages, or by a socket. */
struct ompi_link {
    /* Send and receive at once. The other leader gives the same sizes the other way round. */
    int (*swap)(const struct ompi_link *link, const void *out, size_t out_size, void *in,
                size_t in_size);
    struct ompi_comm *bridge;
    int peer, tag;
    int fd;
};

/* One group's part in a joining. */
struct ompi_side {
    struct ompi_comm *local;
    int leader;
    struct ompi_link link; /* at the leader */
    int link_status;       /* at the leader: why there is no link, explained; all hear of it */
};

/* Collective over both sides. All processes get what the other leader has packed, in a buffer to
 * destroy, which is never NULL on success. mine matters at the leader, and is destroyed.
 */
OPAL_MUST_CHECK int ompi_side_trade(const struct ompi_side *side, struct opal_dss *mine,
                                    struct opal_dss **theirs);

/* Collective over both sides. The result inherits from side->local. */
OPAL_MUST_CHECK int ompi_side_join(const struct ompi_side *side, struct ompi_comm **inter);
