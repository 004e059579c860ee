/* SPDX-License-Identifier: BSD-3-Clause */
/* The frames that libfabric hands to btl/ofi, each after a byte that gives its size. Both libfabric
 * and the stream of packets are left out: a frame whose bytes end with a 1 begins a payload.
 */
#include "test/fuzz/refusal.h"

#include "ompi/mca/btl/ofi/receive.c" // NOLINT(bugprone-suspicious-include): inside a plugin

enum { MOST_FRAMES = 8 };

struct ofi ofi;
struct fabric fabric;
static struct link the_link;

struct link *ofi_link_to(struct opal_name name)
{
    return &the_link;
}

void ofi_give_up(const struct link *link, const char *why)
{
    refuse(opal_fail(OPAL_ERR_UNREACHABLE, "%s", why));
}

const char *fi_strerror(int errnum)
{
    return "";
}

int ofi_resolve(struct link *link)
{
    return OPAL_OK;
}

bool ofi_is_taken(const struct link *link, ssize_t result)
{
    return true;
}

bool ofi_signal(struct link *link, enum frame_kind kind)
{
    return true;
}

bool ofi_say_goodbye(struct link *link)
{
    return true;
}

/* A loan is for the payload that is due. */
int fabric_register(const void *bytes, size_t size, uint64_t access, struct fid_mr **region)
{
    REQUIRE(the_link.reader.in_payload);
    return OPAL_ERR_UNSUPPORTED;
}

void fabric_release(struct fid_mr **region)
{
}

void ompi_stream_deliver(struct ompi_stream_reader *reader, struct ompi_peer *from,
                         const char *bytes, size_t size)
{
    REQUIRE(OPAL_CONTAINER_OF(bytes, struct frame, bytes)->secret == ofi.secret);
    reader->in_payload = size && bytes[size - 1] == 1;
}

static void fuzz(char *input, size_t size)
{
    static struct buffer buffers[MOST_FRAMES];
    static struct ompi_peer peer = {.incoming.base = ""};
    the_link = (struct link){.peer = &peer};
    ofi = (struct ofi){.secret = 1};
    if (setjmp(refused))
        return;
    for (size_t done = 0, count = 0; done < size && count < MOST_FRAMES; count++) {
        size_t length = (uint8_t)input[done++];
        length = OPAL_MIN(length, size - done);
        memcpy(&buffers[count].frame, input + done, length);
        done += length;
        on_received(&buffers[count].operation, length);
        REQUIRE(the_link.lending == NOT_LENT); /* nothing was */
    }
}
