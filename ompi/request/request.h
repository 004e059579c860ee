/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests: the part that all nonblocking operations share. Each kind embeds one. */
#pragma once

#include "ompi/progress/progress.h"

#include <mpi.h>
#include <string.h>

struct ompi_comm;
struct ompi_request;
struct ompi_session;

struct ompi_request_ops {
    /* Release the request, which is complete or inactive, and what it holds. */
    void (*destroy)(struct ompi_request *request);
    /* Persistent requests only: begin again. It is already marked active and not complete. */
    int (*start)(struct ompi_request *request);
    /* Optional: try to cancel. Without it, MPI_Cancel is an error. */
    int (*cancel)(struct ompi_request *request);
    /* Optional: called before the program sees the status. Sets or explains status.MPI_ERROR. */
    void (*query)(struct ompi_request *request);
    /* Optional: explain, with opal_error_set(), a status.MPI_ERROR that is not 0. */
    void (*explain)(struct ompi_request *request);
    /* Optional: called before destroy when the program gives up a complete request. */
    int (*retire)(struct ompi_request *request);
    /* Optional: say what the request waits for. Without it, a wait is never taken for a deadlock.
     */
    void (*describe)(const struct ompi_request *request, struct ompi_wait_report *report);
};

struct ompi_request {
    const struct ompi_request_ops *ops;
    struct ompi_comm
        *comm; /* whose handler hears of errors, or NULL; the kind holds the reference */
    /* Optional: called on completion, from inside progress. It must not wait or call progress. */
    void (*on_complete)(struct ompi_request *request);
    void *owner; /* for on_complete */
    bool complete;
    bool inactive;  /* persistent, and not started */
    int32_t number; /* its integer handle, or 0 if it has none yet */
    MPI_Status status;
};

static inline void ompi_request_complete(struct ompi_request *request)
{
    request->complete = true;
    if (request->on_complete)
        request->on_complete(request);
}

static inline void ompi_request_notify(struct ompi_request *request,
                                       void (*on_complete)(struct ompi_request *), void *owner)
{
    request->on_complete = on_complete;
    request->owner = owner;
}

/* NULL for MPI_REQUEST_NULL. */
static inline struct ompi_request *ompi_request_from(MPI_Request handle)
{
    return handle == MPI_REQUEST_NULL ? NULL : (struct ompi_request *)handle;
}

static inline MPI_Request ompi_request_handle(struct ompi_request *request)
{
    return request ? (MPI_Request)request : MPI_REQUEST_NULL;
}

/* A request that is always complete, for operations that are over as soon as they begin. */
extern struct ompi_request ompi_request_done;
extern const struct ompi_request_ops ompi_request_done_ops;

/* Destroy a request now if it is not under way, and otherwise when it completes. */
void ompi_request_abandon(struct ompi_request *request);

/* The oldest abandoned send that is still under way in a session, or with NULL in the world. */
const struct ompi_request *ompi_request_find_abandoned(const struct ompi_session *session);

/* The error of a complete request, explained. */
static inline int ompi_request_error(struct ompi_request *request)
{
    if (OPAL_UNLIKELY(request->ops->query))
        request->ops->query(request);
    if (OPAL_UNLIKELY(request->status.MPI_ERROR) && request->ops->explain)
        request->ops->explain(request);
    return request->status.MPI_ERROR;
}

/* The describe function of a wait whose subject is a request. */
void ompi_request_describe(const void *subject, struct ompi_wait_report *report);

/* Block until the request is complete. */
static inline void ompi_request_await(const struct ompi_request *request)
{
    if (request->complete)
        return;
    struct ompi_wait wait = {.describe = ompi_request_describe, .subject = request};
    while (!request->complete)
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}

/* The same, and return its error. */
int ompi_request_wait(struct ompi_request *request);

/* The same, and destroy it. */
int ompi_request_finish(struct ompi_request *request);

/* The hidden fields of a status are its size in bytes and, at this index, its cancelled flag. */
enum { OMPI_STATUS_CANCELLED = 2 };

static inline int64_t ompi_status_bytes(const MPI_Status *status)
{
    int64_t bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

static inline void ompi_status_set_bytes(MPI_Status *status, int64_t bytes)
{
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
}

/* To the program's status, if it gave one. Its MPI_ERROR stays as it is, as the standard says. The
 * size is read as it was written: a wider load would wait for all earlier stores to leave the core.
 */
static inline void ompi_status_copy(MPI_Status *to, const MPI_Status *from)
{
    if (to) {
        to->MPI_SOURCE = from->MPI_SOURCE;
        to->MPI_TAG = from->MPI_TAG;
        ompi_status_set_bytes(to, ompi_status_bytes(from));
        to->MPI_internal[OMPI_STATUS_CANCELLED] = from->MPI_internal[OMPI_STATUS_CANCELLED];
    }
}

/* The same, for a message that has come. */
static inline void ompi_status_set(MPI_Status *status, int source, int tag, size_t size)
{
    if (status) {
        status->MPI_SOURCE = source;
        status->MPI_TAG = tag;
        status->MPI_internal[OMPI_STATUS_CANCELLED] = false;
        ompi_status_set_bytes(status, (int64_t)size);
    }
}

#define OMPI_STATUS_EMPTY ((MPI_Status){.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG})
