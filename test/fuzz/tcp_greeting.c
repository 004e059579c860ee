/* SPDX-License-Identifier: BSD-3-Clause */
/* What a caller without the key says to a rank's TCP port. The first byte tells how many at a time.
 */
#include "ompi/mca/btl/tcp/greeting.c" // NOLINT(bugprone-suspicious-include): inside a plugin
#include "test/fuzz/fuzz.h"

static const char *unread;
static size_t left, step;

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    size_t size = OPAL_MIN(OPAL_MIN(n, step), left);
    memcpy(buf, unread, size);
    unread += size;
    left -= size;
    return (ssize_t)size;
}

static void fuzz(char *input, size_t size)
{
    struct handshake handshake = {.fd = -1};
    struct opal_siphash_key key;
    REQUIRE(!getentropy(&key, sizeof key));
    step = (uint8_t)*input + 1U;
    unread = input + 1;
    left = size - (size > 0);
    for (bool whole; !explained(tcp_hear(&handshake, &whole));)
        REQUIRE(!whole || !tcp_is_genuine(&handshake, &key));
}
