/* SPDX-License-Identifier: BSD-3-Clause */
/* Making progress, and waiting for it: spin, then yield, then sleep until woken. */
#pragma once

#include "ompi/progress/lock.h"
#include "ompi/progress/report.h"
#include "opal/util/error.h"

#include <sys/queue.h>

/* Something that needs regular turns: a transport, or the running collectives. */
struct ompi_poller {
    /* Do what can be done without blocking, and return whether there was anything. */
    bool (*poll)(void);
    /* Optional: the rank is about to sleep, so see to its waking. Returns false if it must not. */
    bool (*before_sleep)(void);
    LIST_ENTRY(ompi_poller) link;
};

/* A poller may remove itself during its turn. */
void ompi_poller_add(struct ompi_poller *poller);
void ompi_poller_remove(struct ompi_poller *poller);

/* Give each poller a turn. Returns whether anything happened. */
bool ompi_progress(void);

/* Counts those calls. It may be read without the lock. */
extern _Atomic unsigned ompi_progress_turns;

/* Prepare the pollers for sleep, and give each a last turn. Returns whether nothing happened. */
bool ompi_progress_may_sleep(void);

/* For a call that only tests, and found nothing: programs repeat those in loops, so on a crowded
 * core this lets the process that they wait for run.
 */
void ompi_progress_missed(void);

/* For such a call: make progress until ready() holds, or until there is none left to make for now.
 */
static inline bool ompi_progress_test(bool (*ready)(void *subject), void *subject)
{
    enum { MOST_TURNS = 1024 }; /* so that a flood of other messages cannot hold the call */
    for (int turn = 0; !ready(subject); turn++) {
        if (turn == MOST_TURNS || !ompi_progress()) {
            ompi_progress_missed();
            return false;
        }
    }
    return true;
}

/* Of the rank that is awaited. NULL unless that is one rank, which shares memory with this one. */
const struct ompi_presence *ompi_await_presence(const struct ompi_await *await);

/* The MPI function that the program is in. The bindings set it in those that may block. */
extern const char *ompi_current_call;

/* What a waiter may know, on a crowded core, of the ranks that it waits for. */
enum ompi_whereabouts {
    OMPI_ANYWHERE,
    OMPI_ON_THIS_CORE,   /* one of them is */
    OMPI_ON_OTHER_CORES, /* all are, and the other ranks on this core wait for them too */
};

/* One wait, on the stack of the waiting thread:
 *
 *     struct ompi_wait wait = {.describe = describe_meeting, .subject = meeting};
 *     while (!all_arrived(meeting))
 *         ompi_wait_step(&wait);
 *     ompi_wait_end(&wait);
 *
 * Another process that makes the condition true must then wake this one (ompi_peer_wake).
 */
struct ompi_wait {
    /* Say what is awaited, for hang reports. NULL for a wait that no peer's absence explains. */
    void (*describe)(const void *subject, struct ompi_wait_report *report);
    const void *subject;
    enum ompi_whereabouts awaited; /* optional, before any step: it saves asking describe */

    /* Kept by ompi_wait_step(). */
    enum { OMPI_WAIT_FRESH, OMPI_WAIT_AWAKE, OMPI_WAIT_SLEEP } stage;
    unsigned steps; /* of spinning, since the last yield */
    unsigned yields;
    unsigned calls; /* ompi_lock_calls, to notice other threads at work */
    uint64_t since; /* when yielding or sleeping began */
};

/* Make progress once, or pause for a time that suits how long nothing has happened. */
void ompi_wait_step(struct ompi_wait *wait);

void ompi_wait_finish(struct ompi_wait *wait);

static inline void ompi_wait_end(struct ompi_wait *wait)
{
    if (wait->stage != OMPI_WAIT_FRESH)
        ompi_wait_finish(wait);
}
