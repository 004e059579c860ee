/* SPDX-License-Identifier: BSD-3-Clause */
/* The greetings of a handshake, for both of its sides. */
#include "ompi/mca/btl/tcp/tcp.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* Changes with the greetings or the packets. It also differs between byte orders. */
enum { WIRE_VERSION = 1 };

static const char magic[8] = {'S', 't', 'a', 'r', 'l', 'i', 'n', 'g'};

static uint64_t sign(const struct greeting *greeting, struct opal_net_address address,
                     const struct opal_siphash_key *key)
{
    char text[offsetof(struct greeting, signature) + sizeof address];
    memcpy(mempcpy(text, greeting, offsetof(struct greeting, signature)), &address, sizeof address);
    return opal_siphash(*key, text, sizeof text);
}

int tcp_say(struct handshake *handshake, enum greeting_kind kind,
            const struct opal_siphash_key *key)
{
    struct greeting *said = &handshake->said;
    memcpy(said->magic, magic, sizeof magic);
    said->version = WIRE_VERSION;
    said->kind = kind;
    said->signature = key ? sign(said, handshake->address, key) : 0;
    if (send(handshake->fd, said, sizeof *said, MSG_NOSIGNAL) != sizeof *said)
        return opal_fail(OPAL_ERR_UNREACHABLE, "it hung up");
    return OPAL_OK;
}

int tcp_hear(struct handshake *handshake, bool *whole)
{
    struct greeting *heard = &handshake->heard;
    size_t size = handshake->heard_size;
    ssize_t got = recv(handshake->fd, (char *)heard + size, sizeof *heard - size, 0);
    if (!got || (got < 0 && errno != EAGAIN))
        return opal_fail(OPAL_ERR_UNREACHABLE, "%s", got ? strerror(errno) : "it hung up");
    size += (size_t)OPAL_MAX(got, 0);
    if (memcmp(heard->magic, magic, OPAL_MIN(size, sizeof magic)) != 0)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "some other program is there");
    if (size >= offsetof(struct greeting, kind) && heard->version != WIRE_VERSION)
        return opal_fail(OPAL_ERR_UNSUPPORTED,
                         "it speaks version %u of Starling's protocol, not %d", heard->version,
                         WIRE_VERSION);
    *whole = size == sizeof *heard;
    handshake->heard_size = *whole ? 0 : size;
    return OPAL_OK;
}

bool tcp_is_genuine(const struct handshake *handshake, const struct opal_siphash_key *key)
{
    const struct greeting *heard = &handshake->heard, *said = &handshake->said;
    return heard->challenge == said->challenge &&
           (said->kind == CHALLENGE || heard->counter_challenge == said->counter_challenge) &&
           heard->signature == sign(heard, handshake->address, key);
}

static void stop_waiting(struct handshake *handshake)
{
    if (handshake->event)
        event_free(handshake->event);
    handshake->event = NULL;
}

int tcp_await(struct handshake *handshake, short what, double seconds, event_callback_fn callback,
              void *arg)
{
    stop_waiting(handshake);
    struct timeval limit = opal_timeval(OPAL_MAX(seconds, 0));
    handshake->event = event_new(opal_loop_base(), handshake->fd, what, callback, arg);
    if (!handshake->event || event_add(handshake->event, seconds < 0 ? NULL : &limit))
        return opal_fail_memory();
    return OPAL_OK;
}

int tcp_take_socket(struct handshake *handshake)
{
    stop_waiting(handshake);
    int fd = handshake->fd;
    *handshake = (struct handshake){.fd = -1};
    return fd;
}

void tcp_hang_up(struct handshake *handshake)
{
    int fd = tcp_take_socket(handshake);
    if (fd >= 0)
        close(fd);
}
