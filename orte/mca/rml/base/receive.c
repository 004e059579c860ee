/* SPDX-License-Identifier: BSD-3-Clause */
/* Matching the messages for this process with receives. */
#include "opal/event/loop.h"
#include "orte/mca/rml/base/base.h"

#include <stdlib.h>
#include <utlist.h>

struct receive {
    struct opal_name peer;
    uint32_t tag;
    bool persistent;
    orte_rml_buffer_fn *take_buffer; /* one of these two */
    orte_rml_bytes_fn *take_bytes;
    void *arg;
    struct receive *prev, *next;
};

struct message {
    struct orte_rml_sender from;
    uint32_t tag;
    struct opal_dss *buffer;
    orte_rml_sent_fn *sent;
    void *arg;
    struct message *prev, *next;
};

static struct receive *receives;
static struct message *early;  /* found no receive */
static struct message *looped; /* from this process, for the next turn */
static bool early_may_match;
static struct event *turn;

static struct receive *find_receive(struct opal_name from, uint32_t tag)
{
    struct receive *receive;
    DL_FOREACH(receives, receive)
        if (receive->tag == tag &&
            !opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, receive->peer, from))
            return receive;
    return NULL;
}

static void remove_receive(struct receive *receive)
{
    DL_DELETE(receives, receive);
    free(receive);
}

static void hand_over(struct receive *receive, const struct orte_rml_sender *from,
                      struct opal_dss *buffer)
{
    struct receive taker = *receive;
    if (!receive->persistent)
        remove_receive(receive);
    if (taker.take_buffer) {
        taker.take_buffer(from, buffer, taker.arg);
    } else {
        struct iovec bytes;
        bytes.iov_base = (void *)opal_dss_payload(buffer, &bytes.iov_len);
        taker.take_bytes(from, bytes, taker.arg);
    }
    opal_dss_destroy(buffer);
}

static int enqueue(struct message **queue, struct message contents)
{
    struct message *message = contents.buffer ? malloc(sizeof *message) : NULL;
    if (!message) {
        opal_dss_destroy(contents.buffer);
        return opal_fail_memory();
    }
    *message = contents;
    DL_APPEND(*queue, message);
    return OPAL_OK;
}

static struct message dequeue(struct message **queue, struct message *message)
{
    struct message contents = *message;
    DL_DELETE(*queue, message);
    free(message);
    return contents;
}

/* A handler may change both lists, so each match starts the search anew. */
static void match_early(void)
{
    while (early_may_match) {
        struct message *message;
        struct receive *receive = NULL;
        DL_FOREACH(early, message)
            if ((receive = find_receive(message->from.name, message->tag)))
                break;
        early_may_match = receive;
        if (receive) {
            struct message found = dequeue(&early, message);
            hand_over(receive, &found.from, found.buffer);
        }
    }
}

void orte_rml_deliver(const struct orte_rml_sender *from, uint32_t tag, struct opal_dss *buffer)
{
    match_early();
    struct receive *receive = find_receive(from->name, tag);
    if (receive) {
        hand_over(receive, from, buffer);
    } else if (from->ticket) {
        opal_dss_destroy(buffer);
        opal_error_set("%s takes no requests with tag %u", opal_name_print(orte_rml_self()).text,
                       tag);
        orte_rml_reply(from, OPAL_ERR_UNSUPPORTED, NULL);
    } else if (enqueue(&early, (struct message){*from, tag, buffer})) {
        opal_warn("dropped a runtime message: %s", opal_error_text());
    }
}

static void on_turn(evutil_socket_t fd, short what, void *arg)
{
    match_early();
    while (looped) {
        struct message message = dequeue(&looped, looped);
        if (message.sent)
            message.sent(OPAL_OK, message.arg);
        orte_rml_deliver(&message.from, message.tag, message.buffer);
    }
}

int orte_rml_loop_back(const struct orte_rml_header *header, const void *bytes,
                       orte_rml_sent_fn *sent, void *arg)
{
    event_active(turn, 0, 0);
    return enqueue(&looped, (struct message){{header->origin, header->ticket},
                                             header->tag,
                                             opal_dss_load(bytes, header->size),
                                             sent,
                                             arg});
}

static int post_receive(struct receive contents)
{
    struct receive *receive = malloc(sizeof *receive);
    if (!receive)
        return opal_fail_memory();
    *receive = contents;
    DL_APPEND(receives, receive);
    if (early) {
        early_may_match = true;
        event_active(turn, 0, 0);
    }
    return OPAL_OK;
}

int orte_rml_recv_buffer_nb(struct opal_name peer, uint32_t tag, bool persistent,
                            orte_rml_buffer_fn *received, void *arg)
{
    return post_receive(
        (struct receive){peer, tag, persistent, .take_buffer = received, .arg = arg});
}

int orte_rml_recv_nb(struct opal_name peer, uint32_t tag, bool persistent,
                     orte_rml_bytes_fn *received, void *arg)
{
    return post_receive(
        (struct receive){peer, tag, persistent, .take_bytes = received, .arg = arg});
}

int orte_rml_serve(const struct orte_rml_handler *handlers, void *arg)
{
    int status = OPAL_OK;
    for (const struct orte_rml_handler *row = handlers; row->received && !status; row++)
        status = orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, row->tag, true, row->received, arg);
    return status;
}

void orte_rml_recv_cancel(struct opal_name peer, uint32_t tag)
{
    struct receive *receive, *next;
    DL_FOREACH_SAFE(receives, receive, next)
        if (receive->tag == tag && opal_name_equal(receive->peer, peer))
            remove_receive(receive);
}

static void drop_from(struct message **queue, struct opal_name peer)
{
    struct message *message, *next;
    DL_FOREACH_SAFE(*queue, message, next)
        if (!opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, peer, message->from.name))
            opal_dss_destroy(dequeue(queue, message).buffer);
}

void orte_rml_drop_early(struct opal_name peer)
{
    drop_from(&early, peer);
}

int orte_rml_receives_open(void)
{
    turn = event_new(opal_loop_base(), -1, 0, on_turn, NULL);
    return turn ? OPAL_OK : opal_fail_memory();
}

void orte_rml_receives_close(void)
{
    while (receives)
        remove_receive(receives);
    drop_from(&early, OPAL_NAME_WILDCARD);
    drop_from(&looped, OPAL_NAME_WILDCARD);
    if (turn)
        event_free(turn);
    turn = NULL;
}
