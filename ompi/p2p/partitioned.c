/* SPDX-License-Identifier: BSD-3-Clause */
/* Partitioned communication.
 *
 * When it is made, the send describes itself in a message that the receive matches. From then on
 * the pair has a context of its own, in which each of the sender's partitions is one message with
 * its number as the tag. The receiver's partitions may be cut differently.
 */
#include "ompi/p2p/calls.h"

#include <sys/random.h>

struct layout {
    uint64_t context;
    uint64_t parts, part_size;
};

struct partitioned {
    struct ompi_request request;
    enum ompi_mode mode;
    struct ompi_cursor data;
    struct ompi_datatype *type;
    int rank, tag;
    int partitions; /* as this side cuts the data */

    struct layout layout;       /* as the sender does */
    struct ompi_request *setup; /* the message that carries it, until that is over */
    bool freed;                 /* by the program, before that */
    struct ompi_context *context;
    struct ompi_transfer *parts; /* NULL if they could not be made; inactive until started */
    int fault;                   /* of every round */
    uint64_t parts_left;
};

static struct partitioned *partitioned_of(const struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct partitioned, request);
}

static void destroy(struct ompi_request *request)
{
    struct partitioned *self = partitioned_of(request);
    self->freed = true;
    if (self->setup)
        return; /* it keeps its place in the order of matching, and on_setup() comes back here */
    ompi_context_destroy(self->context);
    free(self->parts);
    ompi_datatype_release(self->type);
    ompi_comm_release(request->comm);
    free(self);
}

static void count_down(struct partitioned *self)
{
    if (--self->parts_left == 0)
        ompi_request_complete(&self->request);
}

static void on_part(struct ompi_request *part)
{
    count_down(part->owner);
}

/* The parts hold no references: the whole does. Those past the end of a receive's buffer are cut
 * short, so that the sender still completes.
 */
static int make_parts(struct partitioned *self, struct ompi_peer *peer)
{
    self->parts = calloc(self->layout.parts + 1, sizeof *self->parts);
    if (!self->parts)
        return opal_fail_memory();
    for (uint64_t i = 0; i < self->layout.parts; i++) {
        struct ompi_transfer *part = &self->parts[i];
        *part = (struct ompi_transfer){
            {&ompi_transfer_ops, self->request.comm, on_part, self, .inactive = true},
            self->data,
            self->mode,
            self->rank,
            (int)i};
        part->data.offset = OPAL_MIN(i * self->layout.part_size, self->data.size);
        part->data.size = OPAL_MIN((i + 1) * self->layout.part_size, self->data.size);
        if (self->mode == OMPI_RECEIVE) {
            part->receive.context = self->context;
        } else {
            part->send.context = self->layout.context;
            part->send.peer = peer;
        }
    }
    return OPAL_OK;
}

static void start_part(struct ompi_transfer *part)
{
    part->request.inactive = false;
    ompi_transfer_start(part);
}

static void begin_round(struct partitioned *self)
{
    self->request.status.MPI_ERROR = self->fault;
    self->parts_left = self->parts ? self->layout.parts + 1 : 1; /* 1 until all are started */
    for (uint64_t i = 0; self->parts && i < self->layout.parts; i++) {
        self->parts[i].request.complete = false;
        self->parts[i].request.inactive = true;
        if (self->mode == OMPI_RECEIVE)
            start_part(&self->parts[i]);
    }
    count_down(self);
}

static int start(struct ompi_request *request)
{
    struct partitioned *self = partitioned_of(request);
    if (self->mode != OMPI_RECEIVE || !self->setup)
        begin_round(self);
    return OPAL_OK;
}

static void learn_layout(struct partitioned *self, const MPI_Status *status)
{
    size_t size = self->layout.parts * self->layout.part_size;
    self->request.status = (MPI_Status){status->MPI_SOURCE, status->MPI_TAG};
    ompi_status_set_bytes(&self->request.status, (int64_t)OPAL_MIN(size, self->data.size));
    if (self->rank == MPI_PROC_NULL)
        return; /* no layout has come, so there are no parts and no context */
    if (size > self->data.size)
        self->fault = MPI_ERR_TRUNCATE;
    if (!(self->context = ompi_context_get(self->layout.context)) || make_parts(self, NULL))
        self->fault = MPI_ERR_NO_MEM;
}

static void on_setup(struct ompi_request *setup)
{
    struct partitioned *self = setup->owner;
    MPI_Status status = setup->status;
    setup->ops->destroy(setup);
    self->setup = NULL;
    if (self->freed) {
        destroy(&self->request);
    } else if (self->mode == OMPI_RECEIVE) {
        learn_layout(self, &status);
        if (!self->request.inactive)
            begin_round(self);
    }
}

static void explain(struct ompi_request *request)
{
    const struct partitioned *self = partitioned_of(request);
    if (self->fault == MPI_ERR_NO_MEM)
        opal_error_set("out of memory");
    else
        opal_error_set("the partitioned send from rank %d with tag %d on %s has %zu bytes, but the "
                       "buffer has room for %zu",
                       self->rank, self->tag, ompi_comm_label(request->comm),
                       (size_t)(self->layout.parts * self->layout.part_size), self->data.size);
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    const struct partitioned *self = partitioned_of(request);
    enum ompi_await_kind kind = self->mode == OMPI_RECEIVE ? OMPI_AWAIT_RECEIVE : OMPI_AWAIT_SEND;
    ompi_wait_report_add(report, (struct ompi_await){kind, request->comm, self->rank, self->tag});
}

static const struct ompi_request_ops ops = {
    .destroy = destroy,
    .start = start,
    .explain = explain,
    .describe = describe,
};

static int lay_out_send(struct partitioned *self)
{
    struct ompi_peer *peer = NULL;
    struct layout *layout = &self->layout;
    layout->parts = (uint64_t)self->partitions;
    layout->part_size = self->partitions ? self->data.size / layout->parts : 0;
    if (getrandom(&layout->context, sizeof layout->context, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    int status = self->rank == MPI_PROC_NULL
                     ? OPAL_OK
                     : ompi_comm_peer(self->request.comm, self->rank, &peer);
    return status ? status : make_parts(self, peer);
}

static int start_setup(struct partitioned *self)
{
    struct ompi_transfer *setup;
    int status = ompi_transfer_create(
        self->mode, self->request.comm, OMPI_PLANE_PARTITIONED, self->rank, self->tag,
        ompi_cursor_of_bytes(&self->layout, sizeof self->layout), &setup);
    if (status)
        return status;
    self->setup = &setup->request;
    ompi_request_notify(self->setup, on_setup, self);
    return ompi_transfer_start(setup);
}

int ompi_partitioned_init(enum ompi_mode mode, const void *buffer, int partitions, int64_t count,
                          struct ompi_datatype *type, int rank, int tag, struct ompi_comm *comm,
                          struct ompi_request **request)
{
    if (__builtin_mul_overflow(count * type->size, partitions, &(int64_t){0}) ||
        __builtin_mul_overflow(count, partitions, &(int64_t){0}))
        return opal_fail(MPI_ERR_COUNT, "%d partitions of %lld elements are more than memory holds",
                         partitions, (long long)count);
    struct partitioned *self = malloc(sizeof *self);
    if (!self)
        return opal_fail_memory();
    *self = (struct partitioned){
        {.ops = &ops, .comm = comm, .inactive = true, .status = OMPI_STATUS_EMPTY},
        mode,
        ompi_cursor_of(buffer, partitions * count, type),
        type,
        rank,
        tag,
        partitions};
    ompi_comm_retain(comm);
    ompi_datatype_retain(type);

    int status = mode == OMPI_RECEIVE ? OPAL_OK : lay_out_send(self);
    if (!status)
        status = start_setup(self);
    if (status)
        destroy(&self->request);
    else
        *request = &self->request;
    return status;
}

static int check(struct ompi_request *request, enum ompi_mode mode, int partition)
{
    const struct partitioned *self = partitioned_of(request);
    int status = OPAL_OK;
    if (request->ops != &ops || self->mode != mode)
        status = opal_fail(MPI_ERR_REQUEST, "request was not made by %s",
                           mode == OMPI_RECEIVE ? "MPI_Precv_init" : "MPI_Psend_init");
    else if (partition < 0 || partition >= self->partitions)
        status = opal_fail(MPI_ERR_ARG, "partition is %d, but the request has %d", partition,
                           self->partitions);
    else if (mode != OMPI_RECEIVE && request->inactive)
        status = opal_fail(MPI_ERR_REQUEST, "request is not started");
    else if (mode != OMPI_RECEIVE && !self->parts[partition].request.inactive)
        status = opal_fail(MPI_ERR_ARG, "partition %d is ready already", partition);
    return status ? ompi_request_fail(request, status) : OPAL_OK;
}

static int mark_ready(struct ompi_request *request, int partition)
{
    int status = check(request, OMPI_STANDARD, partition);
    if (!status)
        start_part(&partitioned_of(request)->parts[partition]);
    return status;
}

int ompi_pready_range(int first, int last, struct ompi_request *request)
{
    int status = check(request, OMPI_STANDARD, last);
    for (int partition = first; !status && partition <= last; partition++)
        status = mark_ready(request, partition);
    return status;
}

int ompi_pready_list(int count, const int *partitions, struct ompi_request *request)
{
    int status = OPAL_OK;
    for (int i = 0; !status && i < count; i++)
        status = mark_ready(request, partitions[i]);
    return status;
}

struct partition {
    const struct partitioned *of;
    size_t index;
};

static bool has_arrived(void *subject)
{
    const struct partition *partition = subject;
    const struct partitioned *self = partition->of;
    if (self->request.complete || self->setup || !self->layout.part_size)
        return self->request.complete;
    size_t size = self->data.size / (size_t)self->partitions, end = (partition->index + 1) * size;
    for (uint64_t i = (end - size) / self->layout.part_size;
         i < self->layout.parts && i * self->layout.part_size < end; i++)
        if (!self->parts[i].request.complete)
            return false;
    return true;
}

int ompi_parrived(MPI_Request handle, int partition, int *flag)
{
    struct ompi_request *request = ompi_request_from(handle);
    if (!request)
        return ompi_store(flag, true);
    int status = check(request, OMPI_RECEIVE, partition);
    if (!status)
        *flag = request->inactive ||
                ompi_progress_test(has_arrived,
                                   &(struct partition){partitioned_of(request), (size_t)partition});
    return status;
}
