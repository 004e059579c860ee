/* SPDX-License-Identifier: BSD-3-Clause */
/* osc/am: operations as messages on the window's communicator, over any transport.
 *
 * An origin writes records into a batch, which leaves when it is full, at a synchronisation, or at
 * the next turn of progress. A target carries out one batch at a time, in order and under the
 * library's lock, which makes accumulates atomic and ordered. It never waits for anything. If asked
 * to, it answers a batch with all that its records fetched.
 *
 * The request for a lock begins a batch, so a short epoch takes one round trip. Until the target
 * can grant it, it holds that batch and any later ones; the batch's answer is the grant.
 *
 * Among a few ranks, a fence is a record from each to each. A target holds the batches that follow
 * one until its own fence is over, so no operation overtakes those of the epoch before.
 *
 * Long puts and gets with a contiguous target are messages of their own, between the program's
 * buffer and the window. Transports keep packets in order, so a record that is written after such a
 * message is complete at the origin finds it complete at the target.
 */
#pragma once

#include "ompi/mca/osc/osc.h"

enum { BATCH_SIZE = 32 << 10, MOST_FETCHES = 256, RECORD_ALIGNMENT = 8 };

enum tag { TAG_BATCH, TAG_ANSWER, TAG_LONG_PUT, TAG_LONG_GET };

enum record_kind {
    RECORD_OPERATION, /* followed by its origin's bytes */
    RECORD_LONG_PUT,
    RECORD_LONG_GET,
    RECORD_LAYOUT, /* followed by a piece of the datatype for later operations */
    RECORD_LOCK,
    RECORD_UNLOCK,
    RECORD_SIGNAL,
    RECORD_FENCE,
};

enum record_flag {
    HAS_LAYOUT = 1 << 0,
    FETCHES = 1 << 1,
    EXCLUSIVE = 1 << 2,
    MAY_OVERTAKE = 1 << 3, /* the origin holds other locks, so to queue could be a deadlock */
};

struct record {
    uint8_t kind;
    uint8_t flags : 4;
    uint8_t detail : 4; /* an ompi_rma_kind or an ompi_win_signal */
    uint16_t length;    /* of the bytes that follow */
    struct ompi_rma_reduction reduction;
    uint64_t place;        /* in the window; or a whole layout's size */
    uint64_t offset, size; /* of this piece of the packed data, or of the layout */
};

static_assert(BATCH_SIZE <= UINT16_MAX, "a record's length fits");

/* With the bytes that follow it. */
static inline size_t am_record_size(const struct record *record)
{
    return sizeof *record + OPAL_ROUND_UP((size_t)record->length, RECORD_ALIGNMENT);
}

struct batch_message {
    uint64_t answer_size; /* 0 if none is wanted */
    char records[BATCH_SIZE];
};

struct answer_message {
    uint64_t missed; /* an operation since the last answer was outside the attached memory */
    char fetched[BATCH_SIZE];
};

/* Something that an origin has begun: a batch, or a long message. */
struct flight {
    struct link *link;
    uint64_t number; /* they count up from 1 on each link */
    int messages;    /* that are under way */
    enum tag tag;
    TAILQ_ENTRY(flight) order;
};

struct batch {
    struct flight flight;
    size_t used, fetched;
    int fetch_count;
    bool wants_answer;
    LIST_ENTRY(batch) peers; /* among the open or the spare ones */
    struct batch_message message;
    struct answer_message answer;
    struct ompi_cursor fetches[MOST_FETCHES]; /* where the answer's bytes go */
};

/* A datatype as a target knows it. */
struct layout {
    struct ompi_datatype type; /* with just what cursors and spans need */
    size_t size, arrived;      /* of its bytes */
    char bytes[];
};

/* This rank's dealings with one other. */
struct link {
    struct module *module;
    int rank;
    LIST_ENTRY(link) peers;

    /* As its origin. The numbers are those of the latest flights of some kind. */
    struct batch *batch; /* that is being filled, or NULL */
    TAILQ_HEAD(, flight) flights;
    STAILQ_HEAD(, ticket) tickets;
    uint64_t latest, latest_long, latest_borrower, latest_grant;
    bool unconfirmed;                /* something was sent that no answer will vouch for */
    bool locked;                     /* or asked to be */
    struct ompi_datatype *sent_type; /* whose layout the target has */

    /* As its target. */
    struct layout *layout;
    bool missed;
    bool wants_exclusive;
    STAILQ_HEAD(, held_batch) held;
    bool queued, fenced; /* why they are held: for the lock, or for this rank's fence */
    TAILQ_ENTRY(link) queue;
};

struct module {
    struct ompi_win *win;
    struct link **links; /* by rank, made on first use */
    LIST_HEAD(, link) used_links;
    int flight_count;
    int missed_rank; /* 1 + a rank that has reported a miss, or 0 */

    int lock; /* how many share this rank's lock, or -1 if one has it alone */
    TAILQ_HEAD(, link) lock_queue;

    struct ompi_request *receive;
    bool ready; /* it is complete, and the module is in the poller's list */
    LIST_ENTRY(module) peers;
    struct batch_message inbox;
};

/* am.c */
OPAL_MUST_CHECK int am_link(struct module *module, int rank, struct link **link);

/* A message that cannot be started leaves the two ranks out of step, so that ends the job. The
 * request is NULL if the send is over.
 */
struct ompi_request *am_send(const struct link *link, enum tag tag, struct ompi_cursor data);
struct ompi_request *am_receive(const struct module *module, int rank, enum tag tag,
                                struct ompi_cursor data);
void *am_allocate(size_t size);

/* flight.c. Only the two functions that say so wait, and so let other threads in. */

/* The open batch, with room for a record, the bytes that follow it, and those that it fetches. */
struct batch *am_batch(struct link *link, size_t length, size_t fetched);

/* Add a record to the open batch, and return where its bytes go. */
static inline char *am_write(struct link *link, struct record record)
{
    struct batch *batch = am_batch(link, record.length, 0);
    struct record *place = (struct record *)(batch->message.records + batch->used);
    *place = record;
    batch->used += am_record_size(&record);
    return (char *)(place + 1);
}

/* Send the open batch, if there is one; or those of all windows. */
void am_launch(struct link *link);
bool am_launch_all(void);

/* Send a record, and send or receive the message of its own that goes with it. */
void am_fly(struct link *link, struct record record, enum tag tag, struct ompi_cursor data);

/* Wait until the flights up to this number have landed; or make a request for that. */
void am_await(struct link *link, uint64_t number);
OPAL_MUST_CHECK int am_ticket(struct link *link, uint64_t number, struct ompi_request **request);

/* Wait while too many flights are under way, or the target may be holding several. */
void am_throttle(struct link *link);

void am_free_spare_batches(void);

/* check.c */
bool am_is_well_formed(const struct ompi_win *win, const struct batch_message *batch, size_t size);

/* layout.c */
char *am_layout_pack(const struct ompi_datatype *type, size_t *size);

/* Make the type of a layout whose bytes have all come. False if they are malformed. */
bool am_layout_unpack(struct layout *layout);

/* issue.c */
int am_issue(struct ompi_win *win, struct ompi_rma *rma, struct ompi_request **request);

/* sync.c */
int am_flush(struct ompi_win *win, int rank, bool remotely);
int am_lock(struct ompi_win *win, int rank, int type);
int am_unlock(struct ompi_win *win, int rank, int type);
int am_signal(struct ompi_win *win, int rank, enum ompi_win_signal signal);
void am_await_lock(struct ompi_win *win, int rank);
bool am_try_fence(struct ompi_win *win);

/* Ask for the lock that MPI_Win_lock_all has put off, if it has. */
void am_lock_on_first_use(struct link *link);

/* serve.c */
void am_listen(struct module *module);
void am_stop_listening(struct module *module);
bool am_serve_all(void);

/* Carry out the batches that have come after the fence's records. */
void am_end_fence(struct module *module);
void am_drop_held(struct link *link);
