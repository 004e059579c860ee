/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side. */
#include "ompi/mca/osc/am/am.h"

#include "ompi/mca/btl/btl.h"

#include <stdlib.h>

/* The work on one batch. */
struct visit {
    struct link *link;
    struct ompi_win *win;
    char *fetched; /* where the next record's result goes */
};

struct held_batch {
    STAILQ_ENTRY(held_batch) order;
    size_t size;
    char message[];
};

static LIST_HEAD(, module) ready_modules;

static void let_go(struct ompi_request *request)
{
    if (request)
        ompi_request_abandon(request);
}

_Noreturn static void give_up_on(const struct link *link)
{
    ompi_btl_fatal(opal_fail(OPAL_ERR_BAD_MESSAGE, "rank %d of a window sent a malformed operation",
                             link->rank));
}

/* The bytes that a record is about, or none if they are not attached. */
static OPAL_ALWAYS_INLINE struct ompi_cursor locate(const struct visit *visit,
                                                    const struct record *record)
{
    const struct ompi_win *win = visit->win;
    struct ompi_cursor target = {
        .base = (char *)((uintptr_t)win->base + record->place),
        .type = record->flags & HAS_LAYOUT ? &visit->link->layout->type : NULL,
        .size = record->offset + record->size,
        .offset = record->offset,
    };
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC || ompi_regions_cover(&win->regions, target))
        return target;
    visit->link->missed = true;
    return (struct ompi_cursor){0};
}

static void on_operation(struct visit *visit, const struct record *record)
{
    size_t fetched = record->flags & FETCHES ? record->size : 0;
    struct ompi_rma rma;
    rma.kind = record->detail;
    ompi_cursor_set(&rma.target, locate(visit, record));
    ompi_cursor_set(&rma.origin, ompi_cursor_of_bytes(record + 1, record->length));
    ompi_cursor_set(&rma.result, ompi_cursor_of_bytes(visit->fetched, fetched));
    int status = ompi_rma_decode(&rma, record->reduction);
    if (status)
        ompi_btl_fatal(status);
    if (rma.target.size)
        ompi_rma_apply(&rma);
    else if (fetched)
        memset(visit->fetched, 0, fetched);
    if (fetched)
        visit->fetched += fetched;
}

static void on_long_put(struct visit *visit, const struct record *record)
{
    const struct link *link = visit->link;
    let_go(am_receive(link->module, link->rank, TAG_LONG_PUT, locate(visit, record)));
}

static void on_long_get(struct visit *visit, const struct record *record)
{
    let_go(am_send(visit->link, TAG_LONG_GET, locate(visit, record)));
}

static void on_layout(struct visit *visit, const struct record *record)
{
    struct link *link = visit->link;
    if (record->offset == 0) {
        struct layout *fresh = am_allocate(sizeof *fresh + record->place);
        *fresh = (struct layout){.size = record->place};
        free(link->layout);
        link->layout = fresh;
    }
    struct layout *layout = link->layout;
    if (!layout || !record->length || record->place != layout->size ||
        record->offset != layout->arrived)
        give_up_on(link);
    memcpy(layout->bytes + layout->arrived, record + 1, record->length);
    layout->arrived += record->length;
    if (layout->arrived == layout->size && !am_layout_unpack(layout))
        give_up_on(link);
}

/* A batch that begins with this is carried out only once it has the lock. */
static void on_lock(struct visit *visit, const struct record *record)
{
    visit->link->module->lock += record->flags & EXCLUSIVE ? -1 : 1;
}

static void on_unlock(struct visit *visit, const struct record *record)
{
    struct module *module = visit->link->module;
    module->lock = OPAL_MAX(module->lock - 1, 0);
}

static void on_signal(struct visit *visit, const struct record *record)
{
    visit->win->signals[visit->link->rank].count[record->detail]++;
}

static void on_fence(struct visit *visit, const struct record *record)
{
    visit->link->fenced = true;
}

static void (*const handlers[])(struct visit *visit, const struct record *record) = {
    [RECORD_OPERATION] = on_operation, [RECORD_LONG_PUT] = on_long_put,
    [RECORD_LONG_GET] = on_long_get,   [RECORD_LAYOUT] = on_layout,
    [RECORD_LOCK] = on_lock,           [RECORD_UNLOCK] = on_unlock,
    [RECORD_SIGNAL] = on_signal,       [RECORD_FENCE] = on_fence,
};

static void on_answer_sent(struct ompi_request *request)
{
    free(request->owner);
    request->ops->destroy(request);
}

/* The answer ends before the room that its type has, so it is handled as bytes. */
static void send_answer(struct link *link, char *answer, size_t size)
{
    uint64_t missed = link->missed;
    memcpy(answer + offsetof(struct answer_message, missed), &missed, sizeof missed);
    link->missed = false;
    atomic_thread_fence(memory_order_seq_cst); /* the origin may share memory with a third rank */
    struct ompi_request *request = am_send(link, TAG_ANSWER, ompi_cursor_of_bytes(answer, size));
    if (request && !request->complete) {
        ompi_request_notify(request, on_answer_sent, answer);
        return;
    }
    let_go(request);
    free(answer);
}

static void carry_out(struct link *link, const char *message, size_t size)
{
    uint64_t answer_size;
    memcpy(&answer_size, message + offsetof(struct batch_message, answer_size), sizeof answer_size);
    char *answer = answer_size ? am_allocate(answer_size) : NULL;
    struct visit visit = {link, link->module->win};
    if (answer)
        visit.fetched = answer + offsetof(struct answer_message, fetched);
    for (size_t at = offsetof(struct batch_message, records); at < size;) {
        const struct record *record = (const struct record *)(message + at);
        handlers[record->kind](&visit, record);
        at += am_record_size(record);
    }
    if (answer)
        send_answer(link, answer, answer_size);
}

static bool can_grant(const struct link *link)
{
    return link->wants_exclusive ? link->module->lock == 0 : link->module->lock >= 0;
}

/* Returns whether the batch must wait for the lock. */
static bool joins_queue(struct link *link, const char *message, size_t size)
{
    struct module *module = link->module;
    size_t head = offsetof(struct batch_message, records);
    const struct record *first = (const struct record *)(message + head);
    if (size == head || first->kind != RECORD_LOCK)
        return false;
    bool overtakes = first->flags & MAY_OVERTAKE;
    link->wants_exclusive = first->flags & EXCLUSIVE;
    if (can_grant(link) && (overtakes || TAILQ_EMPTY(&module->lock_queue)))
        return false;
    if (overtakes && !link->wants_exclusive)
        TAILQ_INSERT_HEAD(&module->lock_queue, link, queue);
    else
        TAILQ_INSERT_TAIL(&module->lock_queue, link, queue);
    return link->queued = true;
}

static void hold(struct link *link, const char *message, size_t size)
{
    struct held_batch *held = am_allocate(sizeof *held + size);
    held->size = size;
    memcpy(held->message, message, size);
    STAILQ_INSERT_TAIL(&link->held, held, order);
}

void am_drop_held(struct link *link)
{
    for (struct held_batch *held; (held = STAILQ_FIRST(&link->held)); free(held))
        STAILQ_REMOVE_HEAD(&link->held, order);
}

static void carry_out_oldest(struct link *link)
{
    struct held_batch *held = STAILQ_FIRST(&link->held);
    carry_out(link, held->message, held->size);
    STAILQ_REMOVE_HEAD(&link->held, order);
    free(held);
}

static bool must_wait(struct link *link, const char *message, size_t size)
{
    return link->queued || link->fenced || joins_queue(link, message, size);
}

static void resume(struct link *link)
{
    for (const struct held_batch *held;
         (held = STAILQ_FIRST(&link->held)) && !must_wait(link, held->message, held->size);)
        carry_out_oldest(link);
}

static void grant_locks(struct module *module)
{
    for (struct link *next; (next = TAILQ_FIRST(&module->lock_queue)) && can_grant(next);) {
        TAILQ_REMOVE(&module->lock_queue, next, queue);
        next->queued = false;
        carry_out_oldest(next);
        resume(next);
    }
}

void am_end_fence(struct module *module)
{
    struct link *link;
    LIST_FOREACH(link, &module->used_links, peers) {
        link->fenced = false;
        resume(link);
    }
    grant_locks(module);
}

static void serve(struct module *module, const MPI_Status *status)
{
    struct link *link;
    int error = am_link(module, status->MPI_SOURCE, &link);
    if (error)
        ompi_btl_fatal(error);
    const char *message = (const char *)&module->inbox;
    size_t size = (size_t)ompi_status_bytes(status);
    if (!am_is_well_formed(module->win, &module->inbox, size))
        give_up_on(link);
    if (must_wait(link, message, size))
        hold(link, message, size);
    else
        carry_out(link, message, size);
    grant_locks(module);
}

static void on_batch(struct ompi_request *request)
{
    struct module *module = request->owner;
    module->ready = true;
    LIST_INSERT_HEAD(&ready_modules, module, peers);
}

void am_listen(struct module *module)
{
    module->receive = am_receive(module, MPI_ANY_SOURCE, TAG_BATCH,
                                 ompi_cursor_of_bytes(&module->inbox, sizeof module->inbox));
    ompi_request_notify(module->receive, on_batch, module);
    if (module->receive->complete)
        on_batch(module->receive);
}

void am_stop_listening(struct module *module)
{
    if (!module->receive)
        return;
    module->receive->ops->cancel(module->receive);
    if (module->ready)
        LIST_REMOVE(module, peers);
    ompi_request_abandon(module->receive);
}

/* No transport has a turn meanwhile, so the batches run out. */
bool am_serve_all(void)
{
    bool any = !LIST_EMPTY(&ready_modules);
    for (struct module *module; (module = LIST_FIRST(&ready_modules));) {
        LIST_REMOVE(module, peers);
        module->ready = false;
        serve(module, &module->receive->status);
        module->receive->ops->destroy(module->receive);
        am_listen(module);
    }
    return any;
}
