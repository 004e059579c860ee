/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/mca/btl/base/network.h"

enum { HEADER_SIZE = sizeof(struct ompi_header) };

size_t ompi_stream_peek(const struct ompi_stream_writer *writer, const struct ompi_packet *packet,
                        char *to, size_t room)
{
    size_t head = HEADER_SIZE - writer->header_sent;
    memcpy(to, (const char *)&packet->header + writer->header_sent, head);
    struct ompi_cursor payload = packet->payload;
    size_t body = OPAL_MIN(ompi_cursor_left(&payload), room - head);
    ompi_cursor_pack(&payload, to + head, body);
    return head + body;
}

bool ompi_stream_advance(struct ompi_stream_writer *writer, struct ompi_packet *packet, size_t size)
{
    size_t head = OPAL_MIN(size, HEADER_SIZE - writer->header_sent);
    writer->header_sent += head;
    packet->payload.offset += size - head;
    if (writer->header_sent < HEADER_SIZE || ompi_cursor_left(&packet->payload))
        return false;
    writer->header_sent = 0;
    return true;
}

void ompi_stream_filled(struct ompi_stream_reader *reader, struct ompi_peer *from, size_t size)
{
    from->incoming.offset += size;
    if (ompi_cursor_left(&from->incoming))
        return;
    reader->in_payload = false;
    ompi_packet_end(from);
}

/* These two return how many of the bytes they have used. */
static size_t take_payload(struct ompi_stream_reader *reader, struct ompi_peer *from,
                           const char *bytes, size_t size)
{
    struct ompi_cursor place = from->incoming;
    size = OPAL_MIN(size, ompi_cursor_left(&place));
    ompi_cursor_unpack(&place, bytes, size);
    ompi_stream_filled(reader, from, size);
    return size;
}

static bool is_well_formed(const struct ompi_header *header)
{
    if (header->kind == OMPI_PACKET_EAGER || header->kind == OMPI_PACKET_SYNC ||
        header->kind == OMPI_PACKET_DATA)
        return header->length <= INT64_MAX;
    return header->kind < OMPI_PACKET_KINDS && !header->length &&
           header->amount <= (header->kind == OMPI_PACKET_CREDIT ? INT32_MAX : INT64_MAX);
}

static size_t take_header(struct ompi_stream_reader *reader, struct ompi_peer *from,
                          const char *bytes, size_t size)
{
    size_t head = OPAL_MIN(size, HEADER_SIZE - reader->header_received);
    memcpy((char *)&reader->header + reader->header_received, bytes, head);
    reader->header_received = (reader->header_received + head) % HEADER_SIZE;
    if (reader->header_received)
        return head;
    if (!is_well_formed(&reader->header))
        ompi_btl_fatal(opal_fail(OPAL_ERR_BAD_MESSAGE, "%s sent a malformed packet",
                                 opal_name_print(from->name).text));
    if (reader->header.length <= size - head) {
        ompi_packet_arrived(from, &reader->header, bytes + head);
        return head + reader->header.length;
    }
    reader->in_payload = true;
    ompi_packet_begin(from, &reader->header);
    return head;
}

void ompi_stream_deliver(struct ompi_stream_reader *reader, struct ompi_peer *from,
                         const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;)
        done += (reader->in_payload ? take_payload : take_header)(reader, from, bytes + done,
                                                                  size - done);
}
