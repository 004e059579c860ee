/* SPDX-License-Identifier: BSD-3-Clause */
/* A message that came before its receive. With a matched probe, it is also an MPI_Message. */
#pragma once

#include "ompi/mpi/handle.h"
#include "ompi/p2p/queue.h"

struct ompi_message {
    struct ompi_object object;
    struct ompi_entry entry;
    struct ompi_peer *from;
    struct ompi_comm *comm; /* held once it is an MPI_Message */
    enum ompi_packet_kind kind;
    size_t size;
    uint64_t token;
    char payload[]; /* unless it is an OFFER */
};

static inline struct ompi_message *ompi_message_of(const struct ompi_entry *entry)
{
    return OPAL_CONTAINER_OF(entry, struct ompi_message, entry);
}

/* With room for the packet's payload. Without memory it ends the job, as no call can fail for it.
 */
struct ompi_message *ompi_message_create(struct ompi_peer *from, const struct ompi_header *header);

/* Accepts NULL. Small ones are kept for reuse, up to a limit, until the pool is cleared. */
void ompi_message_destroy(struct ompi_message *message);
void ompi_message_pool_clear(void);
