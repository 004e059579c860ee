/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes, and receiving the messages that matched probes find. */
#include "ompi/p2p/calls.h"

struct probe {
    struct ompi_comm *comm;
    struct ompi_queue *queue;
    struct ompi_envelope pattern;
    struct ompi_entry *found;
};

static bool look(void *subject)
{
    struct probe *probe = subject;
    probe->found = ompi_queue_find_message(probe->queue, probe->pattern);
    return probe->found != NULL;
}

static void describe(const void *subject, struct ompi_wait_report *report)
{
    const struct probe *probe = subject;
    ompi_wait_report_add(report, (struct ompi_await){OMPI_AWAIT_RECEIVE, probe->comm,
                                                     probe->pattern.source, probe->pattern.tag});
}

static void report(const struct probe *probe, MPI_Message *handle, MPI_Status *status)
{
    struct ompi_message *message = ompi_message_of(probe->found);
    ompi_status_set(status, probe->found->envelope.source, probe->found->envelope.tag,
                    message->size);
    if (!handle)
        return;
    ompi_queue_remove(probe->queue, probe->found);
    message->object = (struct ompi_object){OMPI_KIND_MESSAGE};
    message->comm = probe->comm;
    ompi_comm_retain(probe->comm);
    *handle = (MPI_Message)message;
}

int ompi_probe(int source, int tag, struct ompi_comm *comm, int *flag, MPI_Message *message,
               MPI_Status *status)
{
    if (source == MPI_PROC_NULL) {
        ompi_status_copy(status, &OMPI_STATUS_NO_PROC);
        if (message)
            *message = MPI_MESSAGE_NO_PROC;
        return flag ? ompi_store(flag, true) : OPAL_OK;
    }
    struct ompi_context *context = ompi_comm_context(comm, OMPI_PLANE_USER);
    if (!context)
        return opal_fail_memory();

    struct probe probe = {comm, &context->unexpected, {source, tag}};
    ompi_comm_retain(comm); /* another thread may free it meanwhile */
    if (flag) {
        *flag = ompi_progress_test(look, &probe);
    } else {
        struct ompi_wait wait = {.describe = describe, .subject = &probe};
        while (!look(&probe))
            ompi_wait_step(&wait);
        ompi_wait_end(&wait);
    }
    if (probe.found)
        report(&probe, message, status);
    else if (message)
        *message = MPI_MESSAGE_NULL;
    ompi_comm_release(comm);
    return OPAL_OK;
}

static struct ompi_request no_proc_request = {
    .ops = &ompi_request_done_ops,
    .complete = true,
    .status = {.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG},
};

static void start(struct ompi_transfer *receive, struct ompi_cursor data, MPI_Message *handle)
{
    struct ompi_message *message = (struct ompi_message *)*handle;
    struct ompi_envelope envelope = message->entry.envelope;
    ompi_transfer_init(receive, OMPI_RECEIVE, message->comm, envelope.source, envelope.tag, data);
    ompi_comm_release(message->comm);
    ompi_object_retire(&message->object);
    ompi_receive_message(receive, message);
    *handle = MPI_MESSAGE_NULL;
}

int ompi_imrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *handle,
                struct ompi_request **request)
{
    if (*handle == MPI_MESSAGE_NO_PROC) {
        *handle = MPI_MESSAGE_NULL;
        *request = &no_proc_request;
        return OPAL_OK;
    }
    struct ompi_transfer *receive = ompi_transfer_allocate();
    if (!receive)
        return opal_fail_memory();
    start(receive, ompi_cursor_of(buffer, count, type), handle);
    *request = &receive->request;
    return OPAL_OK;
}

int ompi_mrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *handle,
               MPI_Status *result)
{
    if (*handle == MPI_MESSAGE_NO_PROC) {
        *handle = MPI_MESSAGE_NULL;
        ompi_status_copy(result, &no_proc_request.status);
        return OPAL_OK;
    }
    struct ompi_transfer receive;
    start(&receive, ompi_cursor_of(buffer, count, type), handle);
    int status = ompi_request_wait(&receive.request);
    if (status)
        ompi_request_fail(&receive.request, status);
    ompi_status_copy(result, &receive.request.status);
    ompi_transfer_clear(&receive);
    return status;
}
