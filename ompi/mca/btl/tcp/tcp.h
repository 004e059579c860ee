/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of btl/tcp share.
 *
 * Connections are made on the loop's thread, so a rank answers a call even while it computes.
 * Once made, they are read and written only by the threads that call MPI.
 */
#pragma once

#include "ompi/mca/btl/base/network.h"
#include "opal/event/loop.h"
#include "opal/net/net.h"
#include "opal/util/siphash.h"

#pragma GCC visibility push(hidden)

/* The one connection with a peer, for both directions. */
struct connection {
    int fd;                          /* -1 once the peer has closed */
    struct opal_net_address address; /* of the far end */
    struct opal_name name;
    struct ompi_peer *peer; /* NULL until something arrives */
    struct ompi_stream_reader reader;
    struct ompi_stream_writer writer;
    bool full;               /* epoll will tell when it takes bytes again */
    struct connection *next; /* new ones go in front, so the list can be walked meanwhile */
    UT_hash_handle hh;
};

/* What a process publishes. Whoever is given the key may connect, in this job or another. */
struct card {
    struct opal_siphash_key key;
    struct opal_net_addresses addresses; /* only as many as there are */
};

extern struct tcp {
    struct card card;
    int epoll;
    struct connection *_Atomic connections;
    struct ompi_pace pace;
    struct connection *hot; /* the last one on which something arrived */
    unsigned full_count;
    double connect_timeout, silence_timeout;
} tcp;

/* Connections (connection.c). The first two are for the loop's thread. */

struct connection *tcp_find(struct opal_name name);

/* Takes over a socket whose handshake has succeeded. NULL, explained, if it had to be closed. */
struct connection *tcp_establish(struct opal_name name, int fd);

/* The peer has closed (error is 0), or the connection broke. Ends the job if that loses anything.
 */
void tcp_lose(struct connection *connection, int error);

/* End the job, because something can no longer be sent or received. */
_Noreturn void tcp_give_up(const struct connection *connection, const char *why);

bool tcp_release(struct ompi_peer *peer);

/* Look, now and then, for connections whose data has long gone unacknowledged. */
void tcp_check_silence(void);

/* Whether any peer's machine has yet to acknowledge something. */
bool tcp_is_sending(void);

/* Returns when the peers' machines have all that was sent. */
void tcp_close_connections(void);

/* The handshake (greeting.c) is three greetings. The listener sends a CHALLENGE, the caller a
 * PROOF, and the listener its verdict. The last two are signed with the listener's key, which
 * itself never travels.
 */

enum greeting_kind {
    CHALLENGE,
    PROOF,
    WELCOME,
    CROSSED,   /* the listener's own call to the caller takes precedence */
    STRANGER,  /* the proof is wrong */
    EXHAUSTED, /* instead of a challenge: the listener has no descriptor left */
};

struct greeting {
    char magic[8];
    uint32_t version, kind;
    struct opal_name caller;
    uint64_t challenge, counter_challenge;
    uint64_t signature;
};

struct handshake {
    int fd;
    struct event *event;
    struct opal_net_address address; /* the listener's, which is signed too, to foil a relay */
    struct greeting said, heard;
    size_t heard_size;
};

/* Call back once, when the socket is ready or after seconds, unless those are negative. */
OPAL_MUST_CHECK int tcp_await(struct handshake *handshake, short what, double seconds,
                              event_callback_fn callback, void *arg);

/* Send handshake->said as that kind. */
OPAL_MUST_CHECK int tcp_say(struct handshake *handshake, enum greeting_kind kind,
                            const struct opal_siphash_key *key);

/* Read on. OPAL_ERR_BAD_MESSAGE for rubbish, OPAL_ERR_UNSUPPORTED for another version, and
 * OPAL_ERR_UNREACHABLE if the other side has hung up.
 */
OPAL_MUST_CHECK int tcp_hear(struct handshake *handshake, bool *whole);

/* Whether what was heard answers our challenges, and is signed with the key. */
bool tcp_is_genuine(const struct handshake *handshake, const struct opal_siphash_key *key);

/* Stop waiting, and give up the socket: to the caller, or by closing it. */
int tcp_take_socket(struct handshake *handshake);
void tcp_hang_up(struct handshake *handshake);

/* Listening (listen.c), on the loop's thread. */

int tcp_start_listening(void *unused);
int tcp_stop_listening(void *unused);

/* Calling (dial.c) */

/* Find the connection to a peer, or make it. */
OPAL_MUST_CHECK int tcp_dial(struct opal_name name, struct card *card,
                             struct connection **connection);

/* For the listener, when a peer calls: whether our own call to it is about to win. */
bool tcp_dial_prevails(struct opal_name name);

/* For the listener: a call to this connection's peer is no longer needed. */
void tcp_dial_answered(struct connection *connection);

/* Moving bytes (send.c, receive.c) */

int tcp_open_cork(void *unused);
int tcp_close_cork(void *unused);

/* Let out what a burst of small sends has held back. */
void tcp_end_burst(void);

bool tcp_push(struct ompi_peer *peer, struct ompi_packet *packet);
void tcp_set_full(struct connection *connection, bool full);
bool tcp_poll(void);

#pragma GCC visibility pop
