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
    LIST_ENTRY(ompi_poller) link;
};

/* A poller may remove itself during its turn. */
void ompi_poller_add(struct ompi_poller *poller);
void ompi_poller_remove(struct ompi_poller *poller);

/* Give each poller a turn. Returns whether anything happened. */
bool ompi_progress(void);

/* For a call that only tests, and found nothing: programs repeat those in loops, so on a crowded
 * core this lets the process that they wait for run.
 */
void ompi_progress_missed(void);

/* The MPI function that the program is in. The bindings set it in those that may block. */
extern const char *ompi_current_call;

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

    /* Kept by ompi_wait_step(). */
    unsigned idle_steps;
    unsigned stage;
    uint64_t since;
};

/* Make progress once, or pause for a time that suits how long nothing has happened. */
void ompi_wait_step(struct ompi_wait *wait);

void ompi_wait_finish(struct ompi_wait *wait);

static inline void ompi_wait_end(struct ompi_wait *wait)
{
    if (wait->idle_steps)
        ompi_wait_finish(wait);
}
