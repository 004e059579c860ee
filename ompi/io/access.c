/* SPDX-License-Identifier: BSD-3-Clause */
/* What all accesses share: checks, file pointers, conversion and the request. */
#include "ompi/io/access.h"

#include "ompi/mca/coll/coll.h"
#include "ompi/request/calls.h"

#include <stdlib.h>

static struct ompi_access *access_of(const struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct ompi_access, request);
}

static void destroy(struct ompi_request *request)
{
    struct ompi_access *access = access_of(request);
    ompi_datatype_release(access->call.type);
    ompi_comm_release(request->comm);
    free(access->converted);
    free(access->explanation);
    free(access);
}

static void explain(struct ompi_request *request)
{
    const char *text = access_of(request)->explanation;
    opal_error_set("%s", text ? text : "the access has failed");
}

/* An access cannot be taken back, which the standard allows. */
static int cancel(struct ompi_request *request)
{
    return OPAL_OK;
}

/* Only collective accesses are ever waited for. */
static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    ompi_file_describe(access_of(request)->call.file, report);
}

static const struct ompi_request_ops ops = {
    .destroy = destroy, .cancel = cancel, .explain = explain, .describe = describe};

static int convert(const struct ompi_access *access, int64_t count)
{
    const struct ompi_access_call *call = &access->call;
    return ompi_datarep_convert(access->datarep, call->direction == OMPI_WRITE,
                                (void *)call->buffer, count, call->type, access->converted);
}

/* A read that has met the end of the file may stop inside an element, whose rest must stay as it
 * is. */
static int convert_read(const struct ompi_access *access, int64_t bytes)
{
    const struct ompi_access_call *call = &access->call;
    int64_t whole = bytes / call->type->size;
    if (bytes % call->type->size == 0)
        return convert(access, whole);
    struct ompi_cursor rest = ompi_cursor_of(call->buffer, whole + 1, call->type);
    rest.offset = (size_t)bytes;
    size_t size = ompi_cursor_left(&rest);
    char *saved = malloc(size);
    if (!saved)
        return opal_fail_memory();
    ompi_cursor_pack(&rest, saved, size);
    int status = convert(access, whole + 1);
    rest.offset = (size_t)bytes;
    ompi_cursor_unpack(&rest, saved, size);
    free(saved);
    return status;
}

void ompi_access_finish(struct ompi_access *access, int status)
{
    int64_t bytes = (int64_t)access->data.size;
    if (access->converted) {
        const struct ompi_view *view = &access->call.file->view;
        bytes = bytes / view->unit * view->etype->size;
        if (!status && bytes && access->call.direction == OMPI_READ)
            status = convert_read(access, bytes);
    }
    if (status)
        access->explanation = strdup(opal_error_text());
    access->request.status.MPI_ERROR = status;
    ompi_status_set_bytes(&access->request.status, status ? 0 : bytes);
    ompi_request_complete(&access->request);
}

static int prepare_conversion(struct ompi_access *access)
{
    const struct ompi_access_call *call = &access->call;
    struct ompi_datatype *layout;
    int status = ompi_datarep_layout(access->datarep, call->type, &layout);
    if (status)
        return status;
    size_t size = (size_t)call->count * (size_t)layout->size;
    ompi_datatype_release(layout);
    if (!size || !(access->converted = calloc(OPAL_MAX(size, access->data.size), 1)))
        return size ? opal_fail_memory() : OPAL_OK;
    access->data = ompi_cursor_of_bytes(access->converted, size);
    return call->direction == OMPI_WRITE ? convert(access, call->count) : OPAL_OK;
}

static int prepare(struct ompi_access *access)
{
    const struct ompi_access_call *call = &access->call;
    const struct ompi_view *view = &call->file->view;
    int status = ompi_file_check_mode(call->file, call->direction == OMPI_WRITE);
    if (!status && (call->pointer == OMPI_AT || call->pointer == OMPI_INDIVIDUAL))
        status = ompi_file_check_seekable(call->file);
    if (!status && access->data.size % (size_t)view->etype->size)
        status =
            opal_fail(MPI_ERR_TYPE, "the data has %zu bytes, which are not whole etypes of %lld",
                      access->data.size, (long long)view->etype->size);
    return status || !access->datarep ? status : prepare_conversion(access);
}

/* Collective: each rank's part follows those of the ranks before it, and the last moves the
 * pointer. */
static int take_turn(struct ompi_file *file, int64_t etypes, int64_t *offset)
{
    struct ompi_comm *comm = file->comm;
    int64_t end, base = 0;
    int status = ompi_scan(&etypes, &end, 1, MPI_INT64_T, MPI_SUM, comm, OMPI_BLOCKING);
    if (!status && comm->rank == comm->size - 1)
        status = ompi_shared_pointer_add(&file->shared, end, &base);
    if (!status)
        status = ompi_bcast(&base, 1, MPI_INT64_T, comm->size - 1, comm, OMPI_BLOCKING);
    *offset = base + end - etypes;
    return status;
}

/* Find where the access starts, and move its file pointer past it. */
static int place(struct ompi_access *access)
{
    struct ompi_file *file = access->call.file;
    int64_t offset = access->call.offset, etypes = (int64_t)access->data.size / file->view.unit;
    int status = OPAL_OK;
    if (access->call.pointer == OMPI_INDIVIDUAL) {
        offset = file->position;
    } else if (access->call.pointer == OMPI_SHARED) {
        status = ompi_shared_pointer_add(&file->shared, etypes, &offset);
    } else if (access->call.pointer == OMPI_ORDERED) {
        status = take_turn(file, etypes, &offset);
    }
    if (status || (status = ompi_view_check_range(&file->view, offset, access->data.size)))
        return status;
    access->start = offset * file->view.unit;
    if (access->call.pointer == OMPI_INDIVIDUAL)
        file->position += etypes;
    return OPAL_OK;
}

/* Other threads go on meanwhile, except in atomic mode, whose locks they would share. */
static int access_alone(struct ompi_access *access)
{
    int depth = access->call.file->atomic ? 0 : ompi_lock_suspend();
    int status = ompi_access_directly(access);
    ompi_lock_resume(depth);
    return status;
}

/* A rank whose arguments are wrong still takes part in a collective access, with no data. */
int ompi_file_start(const struct ompi_access_call *call, bool collective,
                    struct ompi_request **request)
{
    struct ompi_access *access = malloc(sizeof *access);
    if (!access)
        return opal_fail_memory();
    *access =
        (struct ompi_access){{.ops = &ops, .comm = call->file->comm, .status = OMPI_STATUS_EMPTY},
                             *call,
                             .data = ompi_cursor_of(call->buffer, call->count, call->type),
                             .datarep = call->file->view.datarep};
    ompi_comm_retain(call->file->comm);
    ompi_datatype_retain(call->type);

    int status = prepare(access);
    if (status)
        access->data.size = 0;
    int misplaced = status && call->pointer != OMPI_ORDERED ? OPAL_OK : place(access);
    if ((status = status ? status : misplaced))
        access->data.size = 0;

    collective &= call->direction == OMPI_WRITE || !call->file->reads_alone;
    int fault = collective ? ompi_access_collectively(access) : OPAL_OK;
    if (!collective || fault)
        ompi_access_finish(access, fault || status ? fault : access_alone(access));
    if (status)
        ompi_request_abandon(&access->request);
    else
        *request = &access->request;
    return status;
}

static int wait_for(struct ompi_request *request, MPI_Status *status)
{
    MPI_Request handle = ompi_request_handle(request);
    return ompi_wait(&handle, status);
}

int ompi_file_access(const struct ompi_access_call *call, bool collective, MPI_Status *status)
{
    struct ompi_request *request;
    bool alone = collective && call->direction == OMPI_WRITE && call->file->writes_alone;
    int refusal = ompi_file_start(call, collective && !alone, &request);
    int fault = refusal ? OPAL_OK : wait_for(request, status);
    if (alone)
        fault = ompi_file_agree(call->file->comm, fault);
    return refusal ? refusal : fault;
}

int ompi_file_begin(const struct ompi_access_call *call)
{
    if (call->file->split)
        return opal_fail(MPI_ERR_IO, "a split collective access has begun already");
    return ompi_file_start(call, true, &call->file->split);
}

int ompi_file_end(struct ompi_file *file, MPI_Status *status)
{
    struct ompi_request *request = file->split;
    file->split = NULL;
    return request ? wait_for(request, status)
                   : opal_fail(MPI_ERR_IO, "no split collective access has begun");
}
