/* SPDX-License-Identifier: BSD-3-Clause */
/* The wait and test families. */
#include "ompi/request/calls.h"

#include "ompi/errhandler/code.h"

struct set {
    int count;
    MPI_Request *handles;
    int index; /* where the last look stopped */
};

/* NULL for a request that is null or not started. */
static inline struct ompi_request *active(MPI_Request handle)
{
    struct ompi_request *request = ompi_request_from(handle);
    return request && !request->inactive ? request : NULL;
}

static void set_empty(MPI_Status *status)
{
    if (status)
        *status = OMPI_STATUS_EMPTY;
}

/* Report a complete request, and unless peeking retire it. */
static inline int collect(enum ompi_completion how, MPI_Request *handle, MPI_Status *status)
{
    struct ompi_request *request = ompi_request_from(*handle);
    const struct ompi_request_ops *ops = request->ops;
    int error = ompi_request_error(request);
    if (OPAL_UNLIKELY(error))
        ompi_request_fail(request, error);
    ompi_status_copy(status, &request->status);
    if (how == OMPI_PEEK)
        return error;
    if (ops->start) {
        request->inactive = true;
        return error;
    }
    if (OPAL_UNLIKELY(ops->retire)) {
        int last_error = ops->retire(request);
        error = last_error ? last_error : error;
    }
    ompi_request_forget_number(request);
    ops->destroy(request);
    *handle = MPI_REQUEST_NULL;
    return error;
}

int ompi_wait(MPI_Request *handle, MPI_Status *status)
{
    struct ompi_request *request = active(*handle);
    if (!request) {
        set_empty(status);
        return OPAL_OK;
    }
    ompi_request_await(request);
    return collect(OMPI_WAIT, handle, status);
}

/* Sets index to the first complete request, or to MPI_UNDEFINED if none is active. */
static bool any_ready(void *subject)
{
    struct set *set = subject;
    bool waiting = false;
    for (set->index = 0; set->index < set->count; set->index++) {
        const struct ompi_request *request = active(set->handles[set->index]);
        if (request && request->complete)
            return true;
        waiting |= request != NULL;
    }
    set->index = MPI_UNDEFINED;
    return !waiting;
}

static bool all_ready(void *subject)
{
    struct set *set = subject;
    for (; set->index < set->count; set->index++) {
        const struct ompi_request *request = active(set->handles[set->index]);
        if (request && !request->complete)
            return false;
    }
    return true;
}

static void describe(const void *subject, struct ompi_wait_report *report)
{
    enum { FEW_REQUESTS = 128 };
    const struct set *set = subject;
    if (report->hurried && set->count > FEW_REQUESTS) {
        report->outside = true;
        return;
    }
    for (int i = 0; i < set->count; i++)
        if (active(set->handles[i]))
            ompi_request_describe(active(set->handles[i]), report);
}

static OPAL_ALWAYS_INLINE bool reach(enum ompi_completion how, bool (*ready)(void *),
                                     struct set *set)
{
    if (how != OMPI_WAIT)
        return ompi_progress_test(ready, set);
    struct ompi_wait wait = {.describe = describe, .subject = set};
    while (!ready(set))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    return true;
}

int ompi_complete_any(enum ompi_completion how, int count, const MPI_Request *handles, int *index,
                      int *flag, MPI_Status *status)
{
    struct set set = {count, (MPI_Request *)handles};
    bool ready = reach(how, any_ready, &set);
    if (flag)
        *flag = ready;
    if (index)
        *index = set.index;
    if (set.index != MPI_UNDEFINED)
        return collect(how, &set.handles[set.index], status);
    if (ready)
        set_empty(status);
    return OPAL_OK;
}

/* The statuses of a call that reports several requests. Their MPI_ERROR fields are written only if
 * one has failed.
 */
struct results {
    MPI_Status *statuses;
    int count;
    int first_error; /* a code, which keeps its explanation */
    int first_failed;
};

OPAL_COLD static void note_error(struct results *results, int index, int error)
{
    int code = error ? ompi_error_code(error) : MPI_SUCCESS;
    if (!results->first_error) {
        results->first_error = code;
        results->first_failed = index;
        for (int i = 0; results->statuses && i < results->count; i++)
            results->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
    if (results->statuses)
        results->statuses[results->count].MPI_ERROR = code;
}

static inline void add_result(struct results *results, enum ompi_completion how,
                              const struct set *set, int index)
{
    MPI_Status *status = results->statuses ? &results->statuses[results->count] : NULL;
    int error = OPAL_OK;
    if (how != OMPI_PEEK && !status && set->handles[index] == (MPI_Request)&ompi_request_done)
        set->handles[index] = MPI_REQUEST_NULL;
    else if (active(set->handles[index]))
        error = collect(how, &set->handles[index], status);
    else
        set_empty(status);
    if (OPAL_UNLIKELY(error || results->first_error))
        note_error(results, index, error);
    results->count++;
}

static int outcome(const struct results *results)
{
    if (OPAL_LIKELY(!results->first_error))
        return OPAL_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    ompi_error_string(results->first_error, text, &length);
    return opal_fail(MPI_ERR_IN_STATUS, "request %d failed: %s", results->first_failed, text);
}

int ompi_complete_all(enum ompi_completion how, int count, const MPI_Request *handles, int *flag,
                      MPI_Status *statuses)
{
    struct set set = {count, (MPI_Request *)handles};
    bool ready = reach(how, all_ready, &set);
    if (flag)
        *flag = ready;
    struct results results = {statuses};
    for (int i = 0; ready && i < count; i++)
        add_result(&results, how, &set, i);
    return outcome(&results);
}

/* Without a turn, requests that are always complete would starve the others. A long list gets many,
 * so that a pass over it is paid for by the many that it finds.
 */
static void catch_up(int count)
{
    while (ompi_progress() && count > 1)
        count--;
}

int ompi_complete_some(enum ompi_completion how, int count, const MPI_Request *handles,
                       int *done_count, int *indices, MPI_Status *statuses)
{
    struct set set = {count, (MPI_Request *)handles};
    catch_up(count);
    bool ready = reach(how, any_ready, &set);
    if (set.index == MPI_UNDEFINED) {
        *done_count = ready ? MPI_UNDEFINED : 0;
        return OPAL_OK;
    }
    struct results results = {statuses};
    for (int i = set.index; i < count; i++) {
        const struct ompi_request *request = active(handles[i]);
        if (request && request->complete) {
            indices[results.count] = i;
            add_result(&results, how, &set, i);
        }
    }
    *done_count = results.count;
    return outcome(&results);
}
