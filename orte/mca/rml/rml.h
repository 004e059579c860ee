/* SPDX-License-Identifier: BSD-3-Clause */
/* The runtime messaging layer: tagged messages between named processes.
 *
 * A rank or tool has a link to one daemon, and daemons have links along their tree; messages are
 * passed on until they arrive. Those from one sender arrive in order, and those to oneself arrive
 * on a later turn of the loop. A send consumes its buffer whatever the outcome, a handler borrows
 * its buffer, and a callback never runs inside the call that set it up. Loop thread only, except
 * for orte_rml_call() and orte_rml_ping().
 */
#pragma once

#include "opal/dss/dss.h"
#include "orte/mca/rml/tags.h"

#include <sys/types.h>
#include <sys/uio.h>

enum { ORTE_RML_MAX_MESSAGE = 1 << 30 };

/* Counted. Opens the loop too. The last close drops links, receives and whatever is queued. */
OPAL_MUST_CHECK int orte_rml_open(struct opal_name self);
void orte_rml_close(void);

struct opal_name orte_rml_self(void);

/* Sending. */

/* A transport and a routing. NULL, where one is asked for, is any transport and routed. */
struct orte_rml_conduit;

/* The message is with the first link, or status says why it never will be. */
typedef void orte_rml_sent_fn(int status, void *arg);

/* sent may be NULL, and is not called if these fail at once. The iovecs are copied. */
int orte_rml_send_buffer_nb(struct orte_rml_conduit *conduit, struct opal_name peer, uint32_t tag,
                            struct opal_dss *buffer, orte_rml_sent_fn *sent, void *arg);
int orte_rml_send_nb(struct orte_rml_conduit *conduit, struct opal_name peer, uint32_t tag,
                     const struct iovec *parts, int count, orte_rml_sent_fn *sent, void *arg);

/* The usual case. A link that fails is reported to the watchers, so the status may be ignored. */
static inline int orte_rml_send(struct opal_name peer, uint32_t tag, struct opal_dss *buffer)
{
    return orte_rml_send_buffer_nb(NULL, peer, tag, buffer, NULL, NULL);
}

/* Receiving. */

/* Who sent a message. A copy lets a handler answer a request later. */
struct orte_rml_sender {
    struct opal_name name;
    uint32_t ticket; /* 0 unless the message is a request */
};

typedef void orte_rml_buffer_fn(const struct orte_rml_sender *from, struct opal_dss *buffer,
                                void *arg);
typedef void orte_rml_bytes_fn(const struct orte_rml_sender *from, struct iovec bytes, void *arg);

/* Take the next message with tag from peer, which may hold wildcards, or if persistent all of them.
 * The oldest matching receive wins. A message that finds none waits for one, but a request is
 * refused.
 */
OPAL_MUST_CHECK int orte_rml_recv_buffer_nb(struct opal_name peer, uint32_t tag, bool persistent,
                                            orte_rml_buffer_fn *received, void *arg);
OPAL_MUST_CHECK int orte_rml_recv_nb(struct opal_name peer, uint32_t tag, bool persistent,
                                     orte_rml_bytes_fn *received, void *arg);

/* Cancel the receives that were posted with exactly this peer and tag. */
void orte_rml_recv_cancel(struct opal_name peer, uint32_t tag);

struct orte_rml_handler {
    uint32_t tag;
    orte_rml_buffer_fn *received;
};

/* Post a persistent receive from anyone for each row. The table ends with {0}. */
OPAL_MUST_CHECK int orte_rml_serve(const struct orte_rml_handler *handlers, void *arg);

/* Handle a message now, as if it had just arrived. Consumes buffer, which unpacks. */
void orte_rml_deliver(const struct orte_rml_sender *from, uint32_t tag, struct opal_dss *buffer);

/* Requests: messages that get one answer. Any number may be in flight. */

/* On failure, the peer's or our own, reply is NULL and opal_error_text() has the explanation. */
typedef void orte_rml_reply_fn(int status, struct opal_dss *reply, void *arg);

/* Unless this fails at once, replied runs once: with the answer, with OPAL_ERR_TIMEOUT after
 * seconds (negative: no limit), or with OPAL_ERR_UNREACHABLE if the first link is lost.
 */
OPAL_MUST_CHECK int orte_rml_request_nb(struct opal_name peer, uint32_t tag,
                                        struct opal_dss *request, double seconds,
                                        orte_rml_reply_fn *replied, void *arg);

/* Answer with reply, which may be NULL, or with a failure and opal_error_text(). Consumes reply. */
void orte_rml_reply(const struct orte_rml_sender *to, int status, struct opal_dss *reply);

/* A request that blocks. Any thread, but not from a loop callback. The caller destroys *reply;
 * reply may be NULL.
 */
OPAL_MUST_CHECK int orte_rml_call(struct opal_name peer, uint32_t tag, struct opal_dss *request,
                                  double seconds, struct opal_dss **reply);

/* The same in two steps. In between, opal_loop_wait() on done tells whether the end would block. */
struct orte_rml_call {
    _Atomic bool done;
    int status;
    char *explanation;
    struct opal_dss *reply;
};

OPAL_MUST_CHECK int orte_rml_call_start(struct orte_rml_call *call, struct opal_name peer,
                                        uint32_t tag, struct opal_dss *request, double seconds);
OPAL_MUST_CHECK int orte_rml_call_end(struct orte_rml_call *call, struct opal_dss **reply);

/* Whether peer answers within seconds. Blocks like orte_rml_call(). */
OPAL_MUST_CHECK int orte_rml_ping(struct opal_name peer, double seconds);

/* Links. */

/* Decides on a process of our user that connects as peer. pid is 0 if it is on another node. A
 * failure refuses it, and it is told the explanation.
 */
typedef int orte_rml_admit_fn(struct opal_name peer, pid_t pid);

enum { ORTE_RML_KEY_SIZE = 32 };

/* The secret that both ends of a link between nodes must have. NULL until it is set. */
void orte_rml_set_key(const uint8_t secret[ORTE_RML_KEY_SIZE]);
const uint8_t *orte_rml_key(void);

/* Accept links over the transport of that name. */
OPAL_MUST_CHECK int orte_rml_listen(const char *name, orte_rml_admit_fn *admit);

/* "<name>;<transport>://<address>;...": how to reach this process over one transport, or with NULL
 * over all that it listens on. It holds no secret. The caller frees it; NULL without memory.
 */
char *orte_rml_get_contact_info(const char *transport);

/* Learn how to reach a process, and who that is. It is connected to on the first send, with
 * rml_base_max_retries further attempts.
 */
OPAL_MUST_CHECK int orte_rml_set_contact_info(const char *uri, struct opal_name *peer);

/* Close the link to peer, and drop its contact, its early messages and the requests made to it. */
void orte_rml_purge(struct opal_name peer);

/* The neighbour that takes a message nearer to target, or OPAL_NAME_INVALID. */
typedef struct opal_name orte_rml_route_fn(struct opal_name target);

/* Without a router, or a link of its own, a target is reached through the first contact learnt. */
void orte_rml_set_router(orte_rml_route_fn *route);

/* Hears of each neighbour whose link ends or cannot be made. opal_error_text() says why. */
struct orte_rml_watcher {
    void (*lost)(struct opal_name peer, void *arg);
    void *arg;
    struct orte_rml_watcher *next;
};

void orte_rml_watch(struct orte_rml_watcher *watcher);
void orte_rml_unwatch(struct orte_rml_watcher *watcher);

/* Run the loop until all links have written what they hold, for at most seconds. Before exit. */
void orte_rml_flush(double seconds);

/* Conduits. */

struct orte_rml_attributes {
    const char *include; /* transports, with commas between; NULL for all */
    const char *exclude;
    bool remote; /* the transport must reach other nodes */
    bool direct; /* connect to the peer itself, whose contact must be known, instead of routing */
};

/* The names of the transports that fit, best first, as a list for opal_strv_free(). */
OPAL_MUST_CHECK int orte_rml_query_transports(const struct orte_rml_attributes *attributes,
                                              char ***names);

/* On the best transport that fits. */
OPAL_MUST_CHECK int orte_rml_open_conduit(const struct orte_rml_attributes *attributes,
                                          struct orte_rml_conduit **conduit);
void orte_rml_close_conduit(struct orte_rml_conduit *conduit);

/* "tree" or "direct". */
const char *orte_rml_get_routed(const struct orte_rml_conduit *conduit);
