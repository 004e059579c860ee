/* SPDX-License-Identifier: BSD-3-Clause */
/* What an origin has under way, and waiting for it to land. */
#include "ompi/mca/osc/am/am.h"

#include <stdlib.h>

enum { MOST_FLIGHTS = 80 }; /* of one window */

/* The request of an operation. */
struct ticket {
    struct ompi_request request;
    struct link *link;
    uint64_t number;
    STAILQ_ENTRY(ticket) order;
};

static LIST_HEAD(, batch) open_batches, spare_batches;

static bool has_landed(const struct link *link, uint64_t number)
{
    return TAILQ_EMPTY(&link->flights) || TAILQ_FIRST(&link->flights)->number > number;
}

static void begin(struct flight *flight, struct link *link, enum tag tag)
{
    *flight = (struct flight){.link = link, .number = ++link->latest, .messages = 1, .tag = tag};
    TAILQ_INSERT_TAIL(&link->flights, flight, order);
    link->module->flight_count++;
}

static void deliver_answer(struct batch *batch)
{
    const struct link *link = batch->flight.link;
    const char *bytes = batch->answer.fetched;
    for (struct ompi_cursor *to = batch->fetches; to < batch->fetches + batch->fetch_count; to++) {
        size_t size = ompi_cursor_left(to);
        ompi_cursor_unpack(to, bytes, size);
        bytes += size;
        if (to->type)
            ompi_datatype_release((struct ompi_datatype *)to->type);
    }
    if (batch->answer.missed)
        link->module->missed_rank = 1 + link->rank;
}

static void land(struct flight *flight)
{
    struct link *link = flight->link;
    TAILQ_REMOVE(&link->flights, flight, order);
    link->module->flight_count--;
    if (flight->tag == TAG_BATCH) {
        struct batch *batch = OPAL_CONTAINER_OF(flight, struct batch, flight);
        if (batch->wants_answer)
            deliver_answer(batch);
        LIST_INSERT_HEAD(&spare_batches, batch, peers);
    } else {
        link->unconfirmed |= flight->tag == TAG_LONG_PUT;
        free(flight);
    }
    struct ticket *ticket;
    while ((ticket = STAILQ_FIRST(&link->tickets)) && has_landed(link, ticket->number)) {
        STAILQ_REMOVE_HEAD(&link->tickets, order);
        ompi_request_complete(&ticket->request);
    }
}

static void count_down(struct flight *flight)
{
    if (--flight->messages == 0)
        land(flight);
}

static void on_message_over(struct ompi_request *request)
{
    struct flight *flight = request->owner;
    request->ops->destroy(request);
    count_down(flight);
}

/* A flight begins with a count of one, so that it cannot land while messages are being added. */
static void add_message(struct flight *flight, struct ompi_request *request)
{
    if (request && request->complete) {
        request->ops->destroy(request);
    } else if (request) {
        flight->messages++;
        ompi_request_notify(request, on_message_over, flight);
    }
}

void am_launch(struct link *link)
{
    struct batch *batch = link->batch;
    if (!batch)
        return;
    link->batch = NULL;
    LIST_REMOVE(batch, peers);
    link->unconfirmed = !batch->wants_answer;
    size_t size = offsetof(struct batch_message, records) + batch->used;
    size_t answer_size = offsetof(struct answer_message, fetched) + batch->fetched;
    batch->message.answer_size = batch->wants_answer ? answer_size : 0;
    add_message(&batch->flight,
                am_send(link, TAG_BATCH, ompi_cursor_of_bytes(&batch->message, size)));
    if (batch->wants_answer)
        add_message(&batch->flight, am_receive(link->module, link->rank, TAG_ANSWER,
                                               ompi_cursor_of_bytes(&batch->answer, answer_size)));
    count_down(&batch->flight);
}

bool am_launch_all(void)
{
    bool any = !LIST_EMPTY(&open_batches);
    while (!LIST_EMPTY(&open_batches))
        am_launch(LIST_FIRST(&open_batches)->flight.link);
    return any;
}

struct batch *am_batch(struct link *link, size_t length, size_t fetched)
{
    struct batch *batch = link->batch;
    if (batch && batch->used + sizeof(struct record) + length <= BATCH_SIZE &&
        batch->fetched + fetched <= BATCH_SIZE && batch->fetch_count < MOST_FETCHES)
        return batch;
    am_launch(link);
    if ((batch = LIST_FIRST(&spare_batches)))
        LIST_REMOVE(batch, peers);
    else
        batch = am_allocate(sizeof *batch);
    memset(batch, 0, offsetof(struct batch, message));
    begin(&batch->flight, link, TAG_BATCH);
    LIST_INSERT_HEAD(&open_batches, batch, peers);
    return link->batch = batch;
}

void am_fly(struct link *link, struct record record, enum tag tag, struct ompi_cursor data)
{
    am_write(link, record);
    am_launch(link);
    struct flight *flight = am_allocate(sizeof *flight);
    begin(flight, link, tag);
    add_message(flight, tag == TAG_LONG_PUT ? am_send(link, tag, data)
                                            : am_receive(link->module, link->rank, tag, data));
    count_down(flight);
}

static void describe_link(const void *subject, struct ompi_wait_report *report)
{
    const struct link *link = subject;
    ompi_win_report(link->module->win, link->rank, report);
}

void am_await(struct link *link, uint64_t number)
{
    struct ompi_wait wait = {.describe = describe_link, .subject = link};
    while (!has_landed(link, number))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}

static void describe_module(const void *subject, struct ompi_wait_report *report)
{
    const struct module *module = subject;
    ompi_win_report(module->win, MPI_ANY_SOURCE, report);
}

void am_throttle(struct link *link)
{
    struct module *module = link->module;
    if (link->latest > link->latest_grant)
        am_await(link, link->latest_grant);
    struct ompi_wait wait = {.describe = describe_module, .subject = module};
    while (module->flight_count >= MOST_FLIGHTS)
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}

static void destroy_ticket(struct ompi_request *request)
{
    ompi_comm_release(request->comm);
    free(OPAL_CONTAINER_OF(request, struct ticket, request));
}

static void describe_ticket(const struct ompi_request *request, struct ompi_wait_report *report)
{
    describe_link(OPAL_CONTAINER_OF(request, struct ticket, request)->link, report);
}

int am_ticket(struct link *link, uint64_t number, struct ompi_request **request)
{
    static const struct ompi_request_ops ops = {.destroy = destroy_ticket,
                                                .describe = describe_ticket};
    if (has_landed(link, number))
        return MPI_SUCCESS;
    struct ticket *ticket = malloc(sizeof *ticket);
    if (!ticket)
        return opal_fail_memory();
    struct ompi_comm *comm = link->module->win->comm;
    *ticket = (struct ticket){
        .request = {.ops = &ops, .comm = comm, .status = OMPI_STATUS_EMPTY},
        .link = link,
        .number = number,
    };
    ompi_comm_retain(comm);
    STAILQ_INSERT_TAIL(&link->tickets, ticket, order);
    *request = &ticket->request;
    return MPI_SUCCESS;
}

void am_free_spare_batches(void)
{
    for (struct batch *batch = LIST_FIRST(&spare_batches), *next; batch; batch = next) {
        next = LIST_NEXT(batch, peers);
        free(batch);
    }
    LIST_INIT(&spare_batches);
}
