/* SPDX-License-Identifier: BSD-3-Clause */
/* Building schedules and running them. */
#include "ompi/mca/coll/base/schedule.h"

#include "ompi/p2p/transfer.h"

#include <stdlib.h>

enum step_kind { STEP_SEND, STEP_RECV, STEP_TASK, STEP_COPY, STEP_COMBINE };

struct ompi_coll_step {
    enum step_kind kind;
    bool then_wait;
    struct ompi_request *request; /* from its start until it is reaped */
    union {
        struct {
            struct ompi_cursor data;
            struct ompi_comm *comm;
            int peer, tag;
        } message;
        struct ompi_request *task;
        struct {
            struct ompi_cursor to, from;
        } copy;
        struct {
            const void *a, *b;
            void *out;
            size_t size;
        } combine;
    };
};

/* A reference to a type, or else the head of a block from malloc(). */
struct ompi_coll_holding {
    struct ompi_coll_holding *next;
    struct ompi_datatype *type;
};

enum { MAX_SPARES = 16, MAX_SPARE_STEPS = 1024 };

static struct ompi_coll_schedule *spares[MAX_SPARES];
static int spare_count;

/* Nonblocking schedules whose next steps can start. */
static STAILQ_HEAD(, ompi_coll_schedule) ready = STAILQ_HEAD_INITIALIZER(ready);

/* Failures */

void ompi_coll_fail(struct ompi_coll_schedule *schedule, int status)
{
    if (schedule->status)
        return;
    schedule->status = status;
    schedule->explanation = strdup(opal_error_text());
}

void ompi_coll_fail_size(struct ompi_coll_schedule *schedule, int sender, size_t sent, size_t room)
{
    ompi_coll_fail(schedule,
                   opal_fail(sent > room ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
                             "rank %d of %s sent %zu bytes where this rank expects %zu: the "
                             "counts and datatypes of a collective must match",
                             sender, ompi_comm_label(schedule->request.comm), sent, room));
}

/* Return the status with its explanation in place, and forget both. */
static int take_status(struct ompi_coll_schedule *schedule)
{
    int status = schedule->status;
    if (OPAL_LIKELY(!status))
        return MPI_SUCCESS;
    opal_error_set("%s", schedule->explanation ? schedule->explanation : "out of memory");
    free(schedule->explanation);
    schedule->explanation = NULL;
    schedule->status = MPI_SUCCESS;
    return status;
}

/* Building */

void *ompi_coll_scratch(const struct ompi_coll_call *call, size_t size)
{
    struct ompi_coll_schedule *schedule = call->schedule;
    if (size <= sizeof schedule->arena - schedule->arena_used) {
        void *memory = schedule->arena + schedule->arena_used;
        schedule->arena_used += OPAL_ROUND_UP(size, OPAL_CACHE_LINE);
        return memory;
    }
    struct ompi_coll_holding *block = malloc(sizeof *block + OPAL_CACHE_LINE + size);
    if (!block) {
        ompi_coll_fail(schedule, opal_fail(MPI_ERR_NO_MEM, "no memory for %zu bytes", size));
        return NULL;
    }
    *block = (struct ompi_coll_holding){.next = schedule->holdings};
    schedule->holdings = block;
    return (void *)OPAL_ROUND_UP((uintptr_t)(block + 1), OPAL_CACHE_LINE);
}

void ompi_coll_hold_type(const struct ompi_coll_call *call, struct ompi_datatype *type)
{
    struct ompi_coll_holding *holding = ompi_coll_scratch(call, sizeof *holding);
    if (!holding)
        return;
    ompi_datatype_retain(type);
    *holding = (struct ompi_coll_holding){.next = call->schedule->holdings, .type = type};
    call->schedule->holdings = holding;
}

static OPAL_NOINLINE bool grow(struct ompi_coll_schedule *schedule)
{
    size_t capacity = OPAL_MAX(2 * schedule->capacity, 8);
    struct ompi_coll_step *steps = reallocarray(schedule->steps, capacity, sizeof *steps);
    if (!steps) {
        ompi_coll_fail(schedule, opal_fail_memory());
        return false;
    }
    schedule->steps = steps;
    schedule->capacity = capacity;
    return true;
}

/* Returns a step to fill in, which goes nowhere when memory has run out. */
static struct ompi_coll_step *add_step(struct ompi_coll_schedule *schedule, enum step_kind kind)
{
    static struct ompi_coll_step nowhere;
    if (schedule->step_count == schedule->capacity && !grow(schedule))
        return &nowhere;
    struct ompi_coll_step *step = &schedule->steps[schedule->step_count++];
    step->kind = kind;
    step->then_wait = false;
    step->request = NULL;
    return step;
}

static void add_message(const struct ompi_coll_call *call, enum step_kind kind, int rank,
                        const struct ompi_cursor *data)
{
    struct ompi_coll_step *step = add_step(call->schedule, kind);
    step->message.data = *data;
    step->message.comm = call->team->comm;
    step->message.peer = ompi_coll_member(call->team, rank);
    step->message.tag = call->tag;
}

void ompi_coll_add_send(const struct ompi_coll_call *call, int to, const struct ompi_cursor *data)
{
    if (!ompi_coll_may_act(call) ||
        !ompi_comm_send_now(call->team->comm, OMPI_PLANE_COLLECTIVE,
                            ompi_coll_member(call->team, to), call->tag, data))
        add_message(call, STEP_SEND, to, data);
}

void ompi_coll_add_recv(const struct ompi_coll_call *call, int from, const struct ompi_cursor *data)
{
    add_message(call, STEP_RECV, from, data);
}

void ompi_coll_add_copy(const struct ompi_coll_call *call, const struct ompi_cursor *to,
                        const struct ompi_cursor *from)
{
    size_t size = ompi_cursor_left(from), room = ompi_cursor_left(to);
    if (ompi_coll_same_start(*to, *from) && size == room)
        return;
    if (ompi_coll_may_act(call) && size <= room) {
        ompi_coll_move(*to, *from, size);
        return;
    }
    struct ompi_coll_step *step = add_step(call->schedule, STEP_COPY);
    step->copy.to = *to;
    step->copy.from = *from;
}

void ompi_coll_combine(const struct ompi_coll_call *call, const void *a, const void *b, void *out,
                       size_t size)
{
    if (!size)
        return;
    struct ompi_coll_step *step = add_step(call->schedule, STEP_COMBINE);
    step->combine.a = a;
    step->combine.b = b;
    step->combine.out = out;
    step->combine.size = size;
}

bool ompi_coll_task(const struct ompi_coll_call *call, struct ompi_request *task)
{
    size_t before = call->schedule->step_count;
    add_step(call->schedule, STEP_TASK)->task = task;
    return call->schedule->step_count > before;
}

void ompi_coll_wait(const struct ompi_coll_call *call)
{
    if (call->schedule->step_count)
        call->schedule->steps[call->schedule->step_count - 1].then_wait = true;
}

/* Running. A step that fails does not stop the rest, or other ranks would wait for ever. */

static int start_send(struct ompi_coll_schedule *schedule, struct ompi_coll_step *step)
{
    return ompi_p2p_isend(step->message.comm, OMPI_PLANE_COLLECTIVE, step->message.peer,
                          step->message.tag, step->message.data, &step->request);
}

static void check_received(struct ompi_coll_schedule *schedule, const struct ompi_coll_step *step,
                           const MPI_Status *status)
{
    size_t size = (size_t)ompi_status_bytes(status), room = ompi_cursor_left(&step->message.data);
    if (schedule->exact && size < room)
        ompi_coll_fail_size(schedule, step->message.peer, size, room);
}

/* A short message that is here, or that a blocking call can briefly wait for, needs no request. */
static int start_recv(struct ompi_coll_schedule *schedule, struct ompi_coll_step *step)
{
    enum { SHORT_MESSAGE = 2048 };
    MPI_Status status;
    if (ompi_cursor_left(&step->message.data) <= SHORT_MESSAGE &&
        ompi_receive_now(step->message.comm, OMPI_PLANE_COLLECTIVE, step->message.peer,
                         step->message.tag, &step->message.data,
                         schedule->handle ? 1 : ompi_patient_looks(), &status)) {
        check_received(schedule, step, &status);
        return MPI_SUCCESS;
    }
    return ompi_p2p_irecv(step->message.comm, OMPI_PLANE_COLLECTIVE, step->message.peer,
                          step->message.tag, step->message.data, &step->request);
}

static int start_task(struct ompi_coll_schedule *schedule, struct ompi_coll_step *step)
{
    step->request = step->task;
    return step->task->ops->start(step->task);
}

static int run_copy(struct ompi_coll_schedule *schedule, struct ompi_coll_step *step)
{
    struct ompi_cursor to = step->copy.to, from = step->copy.from;
    size_t size = ompi_cursor_left(&from), room = ompi_cursor_left(&to);
    if (size > room)
        ompi_coll_fail_size(schedule, schedule->request.comm->rank, size, room);
    ompi_coll_move(to, from, OPAL_MIN(size, room));
    return MPI_SUCCESS;
}

static int run_combine(struct ompi_coll_schedule *schedule, struct ompi_coll_step *step)
{
    return ompi_reducer_apply_packed(&schedule->reducer, step->combine.a, step->combine.b,
                                     step->combine.out, step->combine.size);
}

static int (*const starters[])(struct ompi_coll_schedule *, struct ompi_coll_step *) = {
    [STEP_SEND] = start_send, [STEP_RECV] = start_recv,     [STEP_TASK] = start_task,
    [STEP_COPY] = run_copy,   [STEP_COMBINE] = run_combine,
};

static bool poll_ready(void);
static struct ompi_poller poller = {.poll = poll_ready};

static void on_step_complete(struct ompi_request *request)
{
    struct ompi_coll_schedule *schedule = request->owner;
    if (--schedule->pending || !schedule->handle)
        return;
    STAILQ_INSERT_TAIL(&ready, schedule, link);
}

/* A message that cannot start would leave its peer waiting for ever, and hide the cause. */
static OPAL_COLD void fail_step(struct ompi_coll_schedule *schedule,
                                const struct ompi_coll_step *step, int status)
{
    bool is_message = step->kind == STEP_SEND || step->kind == STEP_RECV;
    if (is_message && (status == OPAL_ERR_NO_MEMORY || status == OPAL_ERR_NO_RESOURCE))
        ompi_btl_fatal(status);
    ompi_coll_fail(schedule, status);
}

/* Start the steps up to the next wait. */
static void start_round(struct ompi_coll_schedule *schedule)
{
    struct ompi_coll_step *step;
    schedule->pending++; /* so that the round does not seem over while it starts */
    do {
        step = &schedule->steps[schedule->started++];
        int status = starters[step->kind](schedule, step);
        if (status) {
            fail_step(schedule, step, status);
        } else if (step->request && !step->request->complete) {
            step->request->on_complete = on_step_complete;
            step->request->owner = schedule;
            schedule->pending++;
        }
    } while (!step->then_wait && schedule->started < schedule->step_count);
    schedule->pending--;
}

static void reap_round(struct ompi_coll_schedule *schedule)
{
    for (; schedule->reaped < schedule->started; schedule->reaped++) {
        struct ompi_coll_step *step = &schedule->steps[schedule->reaped];
        if (!step->request)
            continue;
        if (step->kind == STEP_RECV && !step->request->status.MPI_ERROR)
            check_received(schedule, step, &step->request->status);
        int status = ompi_request_finish(step->request);
        if (status)
            ompi_coll_fail(schedule, status);
        step->request = NULL;
    }
}

/* Go as far as is possible without waiting. Returns whether that is the end. */
static bool advance(struct ompi_coll_schedule *schedule)
{
    while (!schedule->pending) {
        reap_round(schedule);
        if (schedule->started == schedule->step_count)
            return true;
        start_round(schedule);
    }
    return false;
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    const struct ompi_coll_schedule *schedule =
        OPAL_CONTAINER_OF(request, struct ompi_coll_schedule, request);
    for (size_t i = schedule->reaped; i < schedule->started; i++) {
        const struct ompi_coll_step *step = &schedule->steps[i];
        if (!step->request || step->request->complete)
            continue;
        if (step->kind == STEP_TASK)
            step->task->ops->describe(step->task, report);
        else
            ompi_wait_report_add(report, (struct ompi_await){.kind = OMPI_AWAIT_COLLECTIVE,
                                                             .comm = step->message.comm,
                                                             .peer = step->message.peer});
    }
}

static void describe_wait(const void *request, struct ompi_wait_report *report)
{
    describe(request, report);
}

static void run_blocking(struct ompi_coll_schedule *schedule)
{
    while (!advance(schedule)) {
        struct ompi_wait wait = {.describe = describe_wait, .subject = &schedule->request};
        while (schedule->pending)
            ompi_wait_step(&wait);
        ompi_wait_end(&wait);
    }
}

void ompi_coll_catch_up(const struct ompi_coll_call *call)
{
    if (call->schedule->step_count)
        run_blocking(call->schedule);
}

/* Requests */

static size_t active_count; /* the poller runs while there are any */

static void complete(struct ompi_coll_schedule *schedule)
{
    int status = take_status(schedule);
    schedule->request.status = OMPI_STATUS_EMPTY;
    if (status)
        schedule->request.status.MPI_ERROR = ompi_error_code(status);
    ompi_request_complete(&schedule->request);
}

static bool poll_ready(void)
{
    bool any = !STAILQ_EMPTY(&ready);
    while (!STAILQ_EMPTY(&ready)) {
        struct ompi_coll_schedule *schedule = STAILQ_FIRST(&ready);
        STAILQ_REMOVE_HEAD(&ready, link);
        if (!advance(schedule))
            continue;
        if (--active_count == 0)
            ompi_poller_remove(&poller);
        complete(schedule);
    }
    return any;
}

static int start(struct ompi_request *request)
{
    struct ompi_coll_schedule *schedule =
        OPAL_CONTAINER_OF(request, struct ompi_coll_schedule, request);
    schedule->reaped = schedule->started = 0;
    if (advance(schedule))
        complete(schedule);
    else if (active_count++ == 0)
        ompi_poller_add(&poller);
    return MPI_SUCCESS;
}

static void discard(struct ompi_coll_schedule *schedule)
{
    free(schedule->steps);
    free(schedule);
}

static void destroy(struct ompi_request *request)
{
    struct ompi_coll_schedule *schedule =
        OPAL_CONTAINER_OF(request, struct ompi_coll_schedule, request);
    while (schedule->holdings) {
        struct ompi_coll_holding *holding = schedule->holdings;
        schedule->holdings = holding->next;
        if (holding->type)
            ompi_datatype_release(holding->type);
        else
            free(holding);
    }
    if (schedule->reducer.op)
        ompi_op_release((struct ompi_op *)schedule->reducer.op);
    ompi_comm_release(request->comm);
    if (spare_count < MAX_SPARES && schedule->capacity <= MAX_SPARE_STEPS)
        spares[spare_count++] = schedule;
    else
        discard(schedule);
}

static const struct ompi_request_ops nonblocking_ops = {.destroy = destroy, .describe = describe};
static const struct ompi_request_ops persistent_ops = {
    .destroy = destroy, .start = start, .describe = describe};

static OPAL_NOINLINE struct ompi_coll_schedule *allocate(void)
{
    struct ompi_coll_schedule *schedule = aligned_alloc(OPAL_CACHE_LINE, sizeof *schedule);
    if (schedule)
        memset(schedule, 0, offsetof(struct ompi_coll_schedule, arena));
    return schedule;
}

struct ompi_coll_schedule *ompi_coll_schedule_create(struct ompi_comm *comm,
                                                     struct ompi_coll_form form)
{
    struct ompi_coll_schedule *schedule = spare_count ? spares[--spare_count] : allocate();
    if (!schedule)
        return NULL;
    ompi_comm_retain(comm);
    schedule->request.comm = comm;
    schedule->persistent = form.word % 2;
    schedule->handle = (struct ompi_request **)(form.word - schedule->persistent);
    schedule->reducer.op = NULL;
    schedule->exact = false;
    schedule->step_count = schedule->reaped = schedule->started = schedule->arena_used = 0;
    return schedule;
}

static int hand_over(struct ompi_coll_schedule *schedule)
{
    bool persistent = schedule->persistent;
    schedule->request = (struct ompi_request){
        .ops = persistent ? &persistent_ops : &nonblocking_ops,
        .comm = schedule->request.comm,
        .inactive = persistent,
    };
    *schedule->handle = &schedule->request;
    return persistent ? MPI_SUCCESS : start(&schedule->request);
}

/* For a schedule whose planning failed. */
static OPAL_COLD void abandon(struct ompi_coll_schedule *schedule)
{
    for (size_t i = schedule->started; i < schedule->step_count; i++)
        if (schedule->steps[i].kind == STEP_TASK)
            schedule->steps[i].task->ops->destroy(schedule->steps[i].task);
}

int ompi_coll_schedule_submit(struct ompi_coll_schedule *schedule)
{
    if (schedule->status)
        abandon(schedule);
    else if (schedule->handle)
        return hand_over(schedule);
    else if (schedule->step_count)
        run_blocking(schedule);
    int status = take_status(schedule);
    destroy(&schedule->request);
    return status;
}

void ompi_coll_schedule_close(void)
{
    while (spare_count)
        discard(spares[--spare_count]);
}
