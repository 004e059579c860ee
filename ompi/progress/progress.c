/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of pollers. */
#include "ompi/progress/progress.h"

#include <stdatomic.h>

const char *ompi_current_call;
_Atomic unsigned ompi_progress_turns;

static LIST_HEAD(, ompi_poller) pollers;

/* At the end: what comes later builds on the transports, and can use their news in the same turn.
 */
void ompi_poller_add(struct ompi_poller *poller)
{
    struct ompi_poller *last = LIST_FIRST(&pollers);
    while (last && LIST_NEXT(last, link))
        last = LIST_NEXT(last, link);
    if (last)
        LIST_INSERT_AFTER(last, poller, link);
    else
        LIST_INSERT_HEAD(&pollers, poller, link);
}

void ompi_poller_remove(struct ompi_poller *poller)
{
    LIST_REMOVE(poller, link); /* which leaves its own pointer to the next one as it is */
}

bool ompi_progress(void)
{
    unsigned turns = atomic_load_explicit(&ompi_progress_turns, memory_order_relaxed);
    atomic_store_explicit(&ompi_progress_turns, turns + 1, memory_order_relaxed);
    bool busy = false;
    struct ompi_poller *poller;
    LIST_FOREACH(poller, &pollers, link)
        busy |= poller->poll();
    return busy;
}

bool ompi_progress_may_sleep(void)
{
    struct ompi_poller *poller;
    LIST_FOREACH(poller, &pollers, link)
        if (poller->before_sleep && !poller->before_sleep())
            return false;
    return !ompi_progress();
}
