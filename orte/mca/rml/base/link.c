/* SPDX-License-Identifier: BSD-3-Clause */
/* Links: messages over a transport's byte stream.
 *
 * The side that connects first sends a greeting with its version. The other answers only to refuse.
 */
#include "opal/config.h"
#include "opal/event/loop.h"
#include "opal/util/clock.h"
#include "opal/util/hash.h"
#include "orte/mca/rml/base/base.h"

#include <endian.h>
#include <errno.h>
#include <event2/buffer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <utlist.h>

#define GREETING "Starling MPI " PACKAGE_VERSION

enum { MAX_GREETING = 256, GREETING_SECONDS = 30, RETRY_MICROSECONDS = 50000 };

enum link_state {
    CONNECTING,
    GREETING_DUE,
    OPEN,
    REFUSED, /* kept until the peer has read why */
    FAILED,  /* to be reported on the next turn */
    CLOSED,  /* to be freed when its callback returns */
};

struct completion {
    uint64_t end; /* of its message, in the bytes that the link has taken */
    orte_rml_sent_fn *sent;
    void *arg;
    struct completion *prev, *next;
};

struct link {
    struct opal_name peer;
    enum link_state state;
    const struct orte_rml_component *transport;
    struct bufferevent *stream;
    struct event *timer;
    struct completion *completions;
    uint64_t taken;
    bool listed; /* it is the one by which messages go to peer */
    bool busy;   /* in a callback that goes on to use it */
    char *failure;

    /* If this side connects. */
    char *address;
    int attempts;
    struct evbuffer *backlog;

    pid_t pid; /* if the other side does */

    UT_hash_handle hh;
    struct link *prev, *next;
};

static struct link *links, *by_peer;
static _Atomic bool flushed;

/* The header on the wire is in network order. This converts in both directions. */
static struct orte_rml_header swap_header(struct orte_rml_header header)
{
    struct opal_name *names[] = {&header.origin, &header.target};
    for (size_t i = 0; i < OPAL_COUNT_OF(names); i++)
        *names[i] = (struct opal_name){
            {htobe64(names[i]->job.family), htobe32(names[i]->job.local)}, htobe32(names[i]->vpid)};
    header.tag = htobe32(header.tag);
    header.ticket = htobe32(header.ticket);
    header.size = htobe32(header.size);
    return header;
}

static struct link *find_link(struct opal_name peer)
{
    struct link *link;
    HASH_FIND(hh, by_peer, &peer, sizeof peer, link);
    return link;
}

bool orte_rml_has_link(struct opal_name peer)
{
    return find_link(peer);
}

static int list_link(struct link *link, struct opal_name peer)
{
    link->peer = peer;
    if (find_link(peer))
        return OPAL_OK;
    link->listed = OPAL_HASH_ADD(by_peer, peer, sizeof peer, link);
    return link->listed ? OPAL_OK : opal_fail_memory();
}

static size_t unwritten(const struct link *link)
{
    return evbuffer_get_length(link->stream ? bufferevent_get_output(link->stream) : link->backlog);
}

static void complete_first(struct link *link, int status)
{
    struct completion *completion = link->completions;
    DL_DELETE(link->completions, completion);
    completion->sent(status, completion->arg);
    free(completion);
}

static void link_close(struct link *link)
{
    if (link->listed)
        HASH_DEL(by_peer, link);
    link->listed = false;
    link->state = CLOSED;
    if (link->busy)
        return;
    DL_DELETE(links, link);
    while (link->completions)
        complete_first(link, OPAL_ERR_UNREACHABLE);
    if (link->stream)
        bufferevent_free(link->stream);
    if (link->backlog)
        evbuffer_free(link->backlog);
    if (link->timer)
        event_free(link->timer);
    free(link->address);
    free(link->failure);
    free(link);
    flushed = true;
}

/* End a link because of opal_error_text(). */
static void link_lose(struct link *link)
{
    struct opal_name peer = link->peer;
    bool listed = link->listed;
    link_close(link);
    if (listed)
        orte_rml_lost(peer);
}

static void leave_callback(struct link *link)
{
    link->busy = false;
    if (link->state == CLOSED)
        link_close(link);
}

/* Writes at once where it can, so that a rank need not run the loop to be heard. */
static int put(struct link *link, const struct orte_rml_header *header, const void *bytes)
{
    struct orte_rml_header wire = swap_header(*header);
    struct iovec parts[] = {{&wire, sizeof wire}, {(void *)bytes, header->size}};
    size_t size = sizeof wire + header->size, written = 0;
    if (link->stream && !link->transport->remote && !unwritten(link)) {
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = OPAL_COUNT_OF(parts)};
        ssize_t result = sendmsg(bufferevent_getfd(link->stream), &message, MSG_NOSIGNAL);
        /* If the peer has gone, the reading side reports that, after its last words. */
        written = result >= 0 ? (size_t)result : errno == EPIPE || errno == ECONNRESET ? size : 0;
    }
    struct evbuffer *output = link->stream ? bufferevent_get_output(link->stream) : link->backlog;
    if (written < size && evbuffer_expand(output, size - written))
        return opal_fail_memory();
    for (size_t i = 0; i < OPAL_COUNT_OF(parts); i++) {
        size_t skip = OPAL_MIN(written, parts[i].iov_len);
        written -= skip;
        if (skip < parts[i].iov_len)
            evbuffer_add(output, (char *)parts[i].iov_base + skip, parts[i].iov_len - skip);
    }
    link->taken += size;
    return OPAL_OK;
}

static int put_greeting(struct link *link, struct opal_name peer, const char *text)
{
    struct orte_rml_header header = {orte_rml_self(), peer, ORTE_TAG_HELLO, 0,
                                     (uint32_t)strlen(text)};
    return put(link, &header, text);
}

static void on_written(struct bufferevent *stream, void *arg)
{
    struct link *link = arg;
    link->busy = true;
    while (link->state == OPEN && link->completions &&
           link->completions->end <= link->taken - unwritten(link))
        complete_first(link, OPAL_OK);
    flushed = true;
    leave_callback(link);
}

static void start_checks(struct link *link)
{
    if (link->transport->check)
        evtimer_add(link->timer, &(struct timeval){.tv_sec = 1});
    else
        evtimer_del(link->timer);
}

static int check_greeting(const struct link *link, const struct orte_rml_header *header,
                          const char *text)
{
    if (header->size != strlen(GREETING) || memcmp(text, GREETING, header->size) != 0)
        return opal_fail(OPAL_ERR_DENIED, "the versions differ: %.*s cannot talk to " GREETING,
                         (int)header->size, text);
    if (!opal_name_equal(header->target, orte_rml_self()))
        return opal_fail(OPAL_ERR_DENIED, "that address belongs to %s",
                         opal_name_print(orte_rml_self()).text);
    return orte_rml_admit(link->transport, header->origin, link->pid);
}

static void take_greeting(struct link *link, const struct orte_rml_header *header, const char *text)
{
    if (check_greeting(link, header, text) || list_link(link, header->origin)) {
        opal_verbose(&orte_rml_framework, 1, "refused a link: %s", opal_error_text());
        link->state = REFUSED;
        put_greeting(link, header->origin, opal_error_text());
        return;
    }
    link->state = OPEN;
    start_checks(link);
}

/* Returns whether there was a whole message. */
static bool take_message(struct link *link, struct evbuffer *input)
{
    struct orte_rml_header header;
    if (evbuffer_copyout(input, &header, sizeof header) < (ssize_t)sizeof header)
        return false;
    header = swap_header(header);
    if (link->state == OPEN ? header.size > ORTE_RML_MAX_MESSAGE
                            : header.tag != ORTE_TAG_HELLO || header.size > MAX_GREETING) {
        opal_error_set("it sent a malformed message");
        link_lose(link);
        return false;
    }
    size_t size = sizeof header + header.size;
    if (evbuffer_get_length(input) < size)
        return false;
    const char *message = (const char *)evbuffer_pullup(input, (ssize_t)size);
    if (!message) {
        opal_error_set_no_memory();
        link_lose(link);
    } else if (link->state == GREETING_DUE) {
        take_greeting(link, &header, message + sizeof header);
    } else if (header.tag == ORTE_TAG_HELLO) {
        opal_error_set("%.*s", (int)header.size, message + sizeof header);
        link_lose(link);
    } else if (orte_rml_arrived(&header, message + sizeof header)) {
        link_lose(link);
    }
    evbuffer_drain(input, size);
    return true;
}

static void on_readable(struct bufferevent *stream, void *arg)
{
    struct link *link = arg;
    struct evbuffer *input = bufferevent_get_input(stream);
    link->busy = true;
    while ((link->state == OPEN || link->state == GREETING_DUE) && take_message(link, input))
        continue;
    if (link->state == REFUSED)
        evbuffer_drain(input, evbuffer_get_length(input));
    leave_callback(link);
}

static void on_stream_event(struct bufferevent *stream, short what, void *arg)
{
    if (what & BEV_EVENT_ERROR && errno && errno != EAGAIN)
        opal_error_set_errno("the connection failed");
    else
        opal_error_set("the connection was closed");
    link_lose(arg);
}

static int attach_stream(struct link *link, struct bufferevent *stream)
{
    link->stream = stream;
    bufferevent_setcb(stream, on_readable, on_written, on_stream_event, link);
    bufferevent_setwatermark(stream, EV_WRITE, EV_SSIZE_MAX, 0);
    bufferevent_set_max_single_read(stream, 1 << 18);
    bufferevent_set_max_single_write(stream, 1 << 20);
    if (evbuffer_get_length(bufferevent_get_input(stream)))
        bufferevent_trigger(stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    return bufferevent_enable(stream, EV_READ) ? opal_fail_memory() : OPAL_OK;
}

static void attempt(struct link *link)
{
    link->attempts++;
    link->transport->connect(link->peer, link->address);
}

static void on_timer(evutil_socket_t fd, short what, void *arg)
{
    struct link *link = arg;
    if (link->state == CONNECTING) {
        attempt(link);
    } else if (link->state == OPEN && !link->transport->check(link->stream)) {
        start_checks(link);
    } else {
        if (link->failure)
            opal_error_set("%s", link->failure);
        link_lose(link);
    }
}

static struct link *link_create(enum link_state state)
{
    struct link *link = calloc(1, sizeof *link);
    if (!link) {
        opal_error_set_no_memory();
        return NULL;
    }
    DL_APPEND(links, link);
    link->state = state;
    link->backlog = evbuffer_new();
    link->timer = evtimer_new(opal_loop_base(), on_timer, link);
    if (link->backlog && link->timer)
        return link;
    link_close(link);
    return NULL;
}

void orte_rml_accepted(const struct orte_rml_component *transport, struct bufferevent *stream,
                       pid_t pid)
{
    struct link *link = stream ? link_create(GREETING_DUE) : NULL;
    if (!link) {
        if (stream)
            bufferevent_free(stream);
        return;
    }
    link->transport = transport;
    link->pid = pid;
    evtimer_add(link->timer, &(struct timeval){.tv_sec = GREETING_SECONDS});
    if (attach_stream(link, stream))
        link_close(link);
}

static void fail_soon(struct link *link)
{
    link->state = FAILED;
    link->failure = strdup(opal_error_text());
    event_active(link->timer, EV_TIMEOUT, 0);
}

static void attempt_failed(struct link *link)
{
    opal_verbose(&orte_rml_framework, 1, "attempt %d: %s", link->attempts, opal_error_text());
    if (link->attempts <= orte_rml_settings.max_retries)
        evtimer_add(link->timer, &(struct timeval){.tv_usec = RETRY_MICROSECONDS});
    else
        fail_soon(link);
}

void orte_rml_connected(struct opal_name peer, struct bufferevent *stream)
{
    struct link *link = find_link(peer);
    if (!link || link->state != CONNECTING) {
        if (stream)
            bufferevent_free(stream);
        return;
    }
    if (!stream) {
        attempt_failed(link);
        return;
    }
    link->state = OPEN;
    start_checks(link);
    if (attach_stream(link, stream) || put_greeting(link, peer, GREETING) ||
        bufferevent_write_buffer(stream, link->backlog))
        fail_soon(link);
}

static int link_connect(struct opal_name peer, const struct orte_rml_conduit *conduit,
                        struct link **link)
{
    if (!(*link = link_create(CONNECTING)))
        return opal_fail_memory();
    int status = orte_rml_find_contact(peer, conduit, &(*link)->transport, &(*link)->address);
    if (status || (status = list_link(*link, peer))) {
        link_close(*link);
        return status;
    }
    attempt(*link);
    return OPAL_OK;
}

int orte_rml_link_send(struct opal_name peer, const struct orte_rml_conduit *conduit,
                       const struct orte_rml_header *header, const void *bytes,
                       orte_rml_sent_fn *sent, void *arg)
{
    struct link *link = find_link(peer);
    int status = link ? OPAL_OK : link_connect(peer, conduit, &link);
    if (status || (status = put(link, header, bytes)) || !sent)
        return status;
    struct completion *completion = malloc(sizeof *completion);
    if (!completion)
        return opal_fail_memory();
    *completion = (struct completion){link->taken, sent, arg};
    DL_APPEND(link->completions, completion);
    if (link->stream && !unwritten(link))
        bufferevent_trigger(link->stream, EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
    return OPAL_OK;
}

void orte_rml_link_close(struct opal_name peer)
{
    struct link *link = find_link(peer);
    if (link)
        link_close(link);
}

void orte_rml_links_close(void)
{
    while (links)
        link_close(links);
}

static bool any_unwritten(void)
{
    struct link *link;
    DL_FOREACH(links, link)
        if (link->listed && unwritten(link))
            return true;
    return false;
}

void orte_rml_flush(double seconds)
{
    double deadline = opal_now() + seconds;
    while (any_unwritten()) {
        flushed = false;
        if (opal_loop_wait(&flushed, OPAL_MAX(deadline - opal_now(), 0)))
            break;
    }
}
