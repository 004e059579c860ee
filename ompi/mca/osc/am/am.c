/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing osc/am, and its messages. */
#include "ompi/mca/osc/am/am.h"

#include "ompi/mca/btl/btl.h"

#include <stdlib.h>

static int module_count;

static bool poll_am(void)
{
    bool served = am_serve_all();
    return am_launch_all() || served;
}

static struct ompi_poller poller = {.poll = poll_am};

void *am_allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        ompi_btl_fatal(opal_fail(OPAL_ERR_NO_MEMORY, "out of memory for one-sided operations"));
    return memory;
}

struct ompi_request *am_send(const struct link *link, enum tag tag, struct ompi_cursor data)
{
    struct ompi_request *request;
    int status =
        ompi_p2p_isend(link->module->win->comm, OMPI_PLANE_USER, link->rank, tag, data, &request);
    if (status)
        ompi_btl_fatal(status);
    return request;
}

struct ompi_request *am_receive(const struct module *module, int rank, enum tag tag,
                                struct ompi_cursor data)
{
    struct ompi_request *request;
    int status = ompi_p2p_irecv(module->win->comm, OMPI_PLANE_USER, rank, tag, data, &request);
    if (status)
        ompi_btl_fatal(status);
    return request;
}

int am_link(struct module *module, int rank, struct link **link)
{
    if (OPAL_LIKELY((*link = module->links[rank])))
        return MPI_SUCCESS;
    struct link *made = malloc(sizeof *made);
    if (!made)
        return opal_fail_memory();
    *made = (struct link){.module = module, .rank = rank};
    TAILQ_INIT(&made->flights);
    STAILQ_INIT(&made->tickets);
    STAILQ_INIT(&made->held);
    LIST_INSERT_HEAD(&module->used_links, made, peers);
    *link = module->links[rank] = made;
    return MPI_SUCCESS;
}

static int open_am(struct ompi_win *win)
{
    struct module *module = malloc(sizeof *module);
    if (!module)
        return opal_fail_memory();
    memset(module, 0, offsetof(struct module, inbox));
    module->win = win;
    TAILQ_INIT(&module->lock_queue);
    win->module = module;
    if (module_count++ == 0)
        ompi_poller_add(&poller);
    module->links = calloc((size_t)win->size, sizeof(struct link *));
    win->signals = calloc((size_t)win->size, sizeof *win->signals);
    if (!module->links || !win->signals)
        return opal_fail_memory();
    am_listen(module);
    return MPI_SUCCESS;
}

/* Flights are under way only if the program leaves MPI in an epoch, and then no progress follows.
 */
static void close_am(struct ompi_win *win)
{
    struct module *module = win->module;
    am_stop_listening(module);
    for (struct link *link = LIST_FIRST(&module->used_links), *next; link; link = next) {
        next = LIST_NEXT(link, peers);
        if (link->batch)
            LIST_REMOVE(link->batch, peers);
        if (link->sent_type)
            ompi_datatype_release(link->sent_type);
        am_drop_held(link);
        free(link->batch);
        free(link->layout);
        free(link);
    }
    if (--module_count == 0) {
        ompi_poller_remove(&poller);
        am_free_spare_batches();
    }
    free(win->signals);
    free(module->links);
    free(module);
}

const struct ompi_osc_component mca_osc_am_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_OSC_VERSION,
             .name = "am",
             .priority = 10,
             .help = "One-sided operations as messages, over any transport"},
    .needs_progress = true,
    .open = open_am,
    .close = close_am,
    .issue = am_issue,
    .flush = am_flush,
    .lock = am_lock,
    .unlock = am_unlock,
    .signal = am_signal,
    .try_fence = am_try_fence,
    .await_lock = am_await_lock,
};
