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
    struct ompi_message *message = OPAL_CONTAINER_OF(probe->found, struct ompi_message, entry);
    MPI_Status found = {probe->found->envelope.source, probe->found->envelope.tag};
    ompi_status_set_bytes(&found, (int64_t)message->size);
    ompi_status_copy(status, &found);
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

int ompi_imrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *handle,
                struct ompi_request **request)
{
    if (*handle == MPI_MESSAGE_NO_PROC) {
        *handle = MPI_MESSAGE_NULL;
        *request = &no_proc_request;
        return OPAL_OK;
    }
    struct ompi_message *message = (struct ompi_message *)*handle;
    struct ompi_envelope envelope = message->entry.envelope;
    struct ompi_transfer *receive;
    int status = ompi_transfer_create(OMPI_RECEIVE, message->comm, OMPI_PLANE_USER, envelope.source,
                                      envelope.tag, ompi_cursor_of(buffer, count, type), &receive);
    if (status)
        return status;
    ompi_comm_release(message->comm);
    ompi_object_retire(&message->object);
    ompi_receive_message(receive, message);
    *handle = MPI_MESSAGE_NULL;
    *request = &receive->request;
    return OPAL_OK;
}

int ompi_mrecv(void *buffer, int64_t count, const struct ompi_datatype *type, MPI_Message *message,
               MPI_Status *status)
{
    struct ompi_request *request;
    int error = ompi_imrecv(buffer, count, type, message, &request);
    if (error)
        return error;
    MPI_Request handle = ompi_request_handle(request);
    return ompi_wait(&handle, status);
}
