/* SPDX-License-Identifier: BSD-3-Clause */
/* Synchronisation, at the origin. A call that concerns many targets asks all before it waits. */
#include "ompi/mca/osc/am/am.h"

#include "ompi/mca/btl/btl.h"

typedef void step_fn(struct link *link);

/* A link is never removed, so others may come while a step waits. */
static void for_links(struct module *module, int rank, step_fn *step)
{
    struct link *link;
    if (rank == OMPI_WIN_ALL) {
        LIST_FOREACH(link, &module->used_links, peers)
            step(link);
    } else if (module->links[rank]) {
        step(module->links[rank]);
    }
}

static int take_fault(struct module *module)
{
    int rank = module->missed_rank - 1;
    module->missed_rank = 0;
    return rank < 0 ? MPI_SUCCESS : ompi_regions_refuse(rank);
}

static void ask_for_answer(struct link *link)
{
    am_await(link, link->latest_long);
    if (link->batch || link->unconfirmed) {
        am_batch(link, 0, 0)->wants_answer = true;
        am_launch(link);
    }
}

static void await_all(struct link *link)
{
    am_await(link, link->latest);
}

static void await_buffers(struct link *link)
{
    am_await(link, link->latest_borrower);
}

int am_flush(struct ompi_win *win, int rank, bool remotely)
{
    if (remotely)
        for_links(win->module, rank, ask_for_answer);
    for_links(win->module, rank, remotely ? await_all : await_buffers);
    return take_fault(win->module);
}

static bool awaits_fence_of(const struct ompi_win *win, int rank)
{
    const struct module *module = win->module;
    return rank != win->rank && !module->links[rank]->fenced;
}

static void describe_fence(const void *subject, struct ompi_wait_report *report)
{
    const struct ompi_win *win = subject;
    for (int rank = 0; rank < win->size; rank++)
        if (awaits_fence_of(win, rank))
            ompi_win_report(win, rank, report);
}

static void send_fence(struct module *module, int rank)
{
    struct link *link;
    int status = am_link(module, rank, &link);
    if (status)
        ompi_btl_fatal(status);
    am_await(link, link->latest_long);
    am_write(link, (struct record){RECORD_FENCE});
    am_launch(link);
}

/* An origin learns nothing of its puts this way. It must where only the target knows their ranges,
 * and where it can load from the target's memory.
 */
bool am_try_fence(struct ompi_win *win)
{
    enum { MOST_RANKS = 6 }; /* beyond that, answers and a barrier take fewer messages */
    if (win->size > MOST_RANKS || win->flavor == MPI_WIN_FLAVOR_DYNAMIC || win->segment.base)
        return false;
    for (int step = 1; step < win->size; step++)
        send_fence(win->module, (win->rank + step) % win->size);
    struct ompi_wait wait = {.describe = describe_fence, .subject = win};
    for (int rank = 0; rank < win->size; rank++)
        while (awaits_fence_of(win, rank))
            ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    for_links(win->module, OMPI_WIN_ALL, await_all);
    am_end_fence(win->module);
    return true;
}

static void ask_for_lock(struct link *link, uint8_t flags)
{
    am_launch(link);
    am_write(link, (struct record){RECORD_LOCK, flags});
    link->batch->wants_answer = true;
    link->latest_grant = link->latest;
    link->locked = true;
}

void am_lock_on_first_use(struct link *link)
{
    if (!link->locked)
        ask_for_lock(link, MAY_OVERTAKE);
}

void am_await_lock(struct ompi_win *win, int rank)
{
    const struct module *module = win->module;
    am_await(module->links[rank], module->links[rank]->latest_grant);
}

/* Memory that the program can load from is locked at once, and any other when it is first used. */
static int lock_all(struct ompi_win *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        struct link *link;
        if (rank != win->rank && !win->parts[rank].mapped)
            continue;
        int status = am_link(win->module, rank, &link);
        if (status)
            return status;
        am_lock_on_first_use(link);
        am_await_lock(win, rank);
    }
    return MPI_SUCCESS;
}

int am_lock(struct ompi_win *win, int rank, int type)
{
    if (rank == OMPI_WIN_ALL)
        return lock_all(win);
    struct link *link;
    int status = am_link(win->module, rank, &link);
    if (status)
        return status;
    ask_for_lock(link, (type == MPI_LOCK_EXCLUSIVE ? EXCLUSIVE : 0) |
                           (win->lock_count > 1 ? MAY_OVERTAKE : 0));
    return MPI_SUCCESS;
}

static void give_lock_back(struct link *link)
{
    am_await(link, link->latest_long);
    if (link->locked)
        am_write(link, (struct record){RECORD_UNLOCK});
    link->locked = false;
    ask_for_answer(link);
}

int am_unlock(struct ompi_win *win, int rank, int type)
{
    for_links(win->module, rank, give_lock_back);
    for_links(win->module, rank, await_all);
    return take_fault(win->module);
}

int am_signal(struct ompi_win *win, int rank, enum ompi_win_signal signal)
{
    struct link *link;
    int status = am_link(win->module, rank, &link);
    if (status)
        return status;
    if (signal == OMPI_WIN_COMPLETED)
        am_await(link, link->latest_long);
    am_write(link, (struct record){RECORD_SIGNAL, .detail = (uint8_t)signal});
    am_launch(link);
    if (signal == OMPI_WIN_COMPLETED) /* the program may not call MPI again for a long time */
        await_all(link);
    return MPI_SUCCESS;
}
