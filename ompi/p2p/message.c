/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/p2p/message.h"

#include <stdlib.h>

enum { POOLED_PAYLOAD = 40, POOL_LIMIT = 4096 };

static struct {
    struct ompi_message *messages[POOL_LIMIT];
    size_t count;
} pool;

static struct ompi_message *allocate(size_t payload)
{
    if (payload <= POOLED_PAYLOAD && pool.count)
        return pool.messages[--pool.count];
    struct ompi_message *message = malloc(sizeof *message + OPAL_MAX(payload, POOLED_PAYLOAD));
    if (!message)
        ompi_btl_fatal(opal_fail(OPAL_ERR_NO_MEMORY, "out of memory for messages that came before "
                                                     "their receives"));
    return message;
}

struct ompi_message *ompi_message_create(struct ompi_peer *from, const struct ompi_header *header)
{
    struct ompi_message *message = allocate(header->length);
    message->entry.envelope = header->envelope;
    message->from = from;
    message->kind = (enum ompi_packet_kind)header->kind;
    message->size = header->kind == OMPI_PACKET_OFFER ? header->amount : header->length;
    message->token = header->token;
    return message;
}

void ompi_message_destroy(struct ompi_message *message)
{
    if (message && message->size <= POOLED_PAYLOAD && pool.count < POOL_LIMIT)
        pool.messages[pool.count++] = message;
    else
        free(message);
}

void ompi_message_pool_clear(void)
{
    while (pool.count)
        free(pool.messages[--pool.count]);
}
