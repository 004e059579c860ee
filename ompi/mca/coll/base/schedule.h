/* SPDX-License-Identifier: BSD-3-Clause */
/* Schedules: what one rank does in a collective, written down once and then run by the blocking,
 * nonblocking or persistent form. Steps start in order, and only ompi_coll_wait() holds them back.
 * A first step that needs no waiting may be done as it is added, unless the form is persistent.
 * A schedule keeps its first failure, so those who add to it need no checks.
 */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/mca/coll/base/call.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/op/op.h"

struct ompi_coll_schedule {
    struct ompi_request request;
    struct ompi_request **handle; /* where the caller wants it; NULL in the blocking form */
    bool persistent;
    struct ompi_reducer reducer; /* its op is NULL unless the call is a reduction */
    bool exact;                  /* a message that is too short is an error */
    int status;
    char *explanation; /* of status, or NULL */

    struct ompi_coll_step *steps;
    size_t step_count, capacity;
    size_t reaped, started; /* how many steps are */
    size_t pending;         /* requests that the next step waits for */
    STAILQ_ENTRY(ompi_coll_schedule) link;

    struct ompi_coll_holding *holdings; /* datatypes and memory to release */
    size_t arena_used;
    _Alignas(OPAL_CACHE_LINE) char arena[1024];
};

/* NULL when memory has run out. */
struct ompi_coll_schedule *ompi_coll_schedule_create(struct ompi_comm *comm,
                                                     struct ompi_coll_form form);

/* Run the schedule, or hand it to the caller as a request, as its form says. Consumes it. */
int ompi_coll_schedule_submit(struct ompi_coll_schedule *schedule);

/* Free the schedules that are kept for reuse. */
void ompi_coll_schedule_close(void);

/* Keep a status from opal_fail(), unless there is one already. */
OPAL_COLD void ompi_coll_fail(struct ompi_coll_schedule *schedule, int status);

/* The failure of a rank that was sent more or less than it has room for. */
OPAL_COLD void ompi_coll_fail_size(struct ompi_coll_schedule *schedule, int sender, size_t sent,
                                   size_t room);

static inline bool ompi_coll_is_blocking(const struct ompi_coll_call *call)
{
    return !call->schedule->handle;
}

/* Whether a step that is added now would have nothing before it, and run only once. */
static inline bool ompi_coll_may_act(const struct ompi_coll_call *call)
{
    const struct ompi_coll_schedule *schedule = call->schedule;
    return !schedule->step_count && !schedule->persistent && !schedule->status;
}

/* Memory and references that last as long as the schedule. Memory is NULL after a failure. */
void *ompi_coll_scratch(const struct ompi_coll_call *call, size_t size);
void ompi_coll_hold_type(const struct ompi_coll_call *call, struct ompi_datatype *type);

/* For the three functions below, which spare their callers a copy of each cursor. */
void ompi_coll_add_send(const struct ompi_coll_call *call, int to, const struct ompi_cursor *data);
void ompi_coll_add_recv(const struct ompi_coll_call *call, int from,
                        const struct ompi_cursor *data);
void ompi_coll_add_copy(const struct ompi_coll_call *call, const struct ompi_cursor *to,
                        const struct ompi_cursor *from);

/* Messages to and from ranks of the call's team. Between two ranks, they match in order. */
static inline void ompi_coll_send(const struct ompi_coll_call *call, int to,
                                  struct ompi_cursor data)
{
    struct ompi_cursor stored;
    ompi_cursor_set(&stored, data);
    ompi_coll_add_send(call, to, &stored);
}

static inline void ompi_coll_recv(const struct ompi_coll_call *call, int from,
                                  struct ompi_cursor data)
{
    struct ompi_cursor stored;
    ompi_cursor_set(&stored, data);
    ompi_coll_add_recv(call, from, &stored);
}

/* Local steps. A copy onto itself does nothing. The reduction is out = a op b. */
static inline void ompi_coll_copy(const struct ompi_coll_call *call, struct ompi_cursor to,
                                  struct ompi_cursor from)
{
    struct ompi_cursor writer, reader;
    ompi_cursor_set(&writer, to);
    ompi_cursor_set(&reader, from);
    ompi_coll_add_copy(call, &writer, &reader);
}

void ompi_coll_combine(const struct ompi_coll_call *call, const void *a, const void *b, void *out,
                       size_t size);

/* A component's own operation: a persistent request, which the step starts and later destroys.
 * Returns false, and leaves the request alone, when memory has run out.
 */
bool ompi_coll_task(const struct ompi_coll_call *call, struct ompi_request *task);

/* In a blocking call: run the steps so far, so that an algorithm can do its work without any. */
void ompi_coll_catch_up(const struct ompi_coll_call *call);

/* Later steps start once all earlier ones are over. The end of a schedule implies this. */
void ompi_coll_wait(const struct ompi_coll_call *call);
