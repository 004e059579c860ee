/* SPDX-License-Identifier: BSD-3-Clause */
/* A send and a receive as one operation. */
#include "ompi/p2p/calls.h"

struct exchange {
    struct ompi_request request;
    struct ompi_request *send; /* NULL if it was over at once */
    struct ompi_request *receive;
    void *copy; /* of the data to send, when the receive overwrites it */
};

static struct exchange *exchange_of(const struct ompi_request *request)
{
    return OPAL_CONTAINER_OF(request, struct exchange, request);
}

static void clear(struct exchange *exchange)
{
    if (exchange->send)
        exchange->send->ops->destroy(exchange->send);
    if (exchange->receive)
        exchange->receive->ops->destroy(exchange->receive);
    free(exchange->copy);
}

static void destroy(struct ompi_request *request)
{
    clear(exchange_of(request));
    free(exchange_of(request));
}

static void explain(struct ompi_request *request)
{
    ompi_request_error(exchange_of(request)->receive);
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    const struct exchange *exchange = exchange_of(request);
    if (exchange->send)
        ompi_request_describe(exchange->send, report);
    ompi_request_describe(exchange->receive, report);
}

static const struct ompi_request_ops ops = {
    .destroy = destroy,
    .explain = explain,
    .describe = describe,
};

static void on_half_complete(struct ompi_request *half)
{
    struct exchange *exchange = half->owner;
    if (!exchange->receive->complete || (exchange->send && !exchange->send->complete))
        return;
    exchange->request.status = exchange->receive->status;
    ompi_request_complete(&exchange->request);
}

static int start_send(struct exchange *exchange, const struct ompi_half *send, bool replace)
{
    struct ompi_comm *comm = exchange->request.comm;
    struct ompi_cursor data = send->data;
    if (ompi_comm_send_now(comm, OMPI_PLANE_USER, send->rank, send->tag, &data))
        return OPAL_OK;
    if (replace && data.size && send->rank != MPI_PROC_NULL) {
        if (!(exchange->copy = malloc(data.size)))
            return opal_fail_memory();
        ompi_cursor_pack(&data, exchange->copy, data.size);
        data = ompi_cursor_of_bytes(exchange->copy, data.size);
    }
    return ompi_transfer_begin(OMPI_STANDARD, comm, OMPI_PLANE_USER, send->rank, send->tag, &data,
                               &exchange->send);
}

/* The receive is made first and started last, so that a failure leaves nothing under way. */
static int start(struct exchange *exchange, const struct ompi_half *send,
                 const struct ompi_half *receive, bool replace, struct ompi_comm *comm)
{
    *exchange = (struct exchange){{.ops = &ops, .comm = comm}};
    struct ompi_transfer *transfer;
    int status = ompi_transfer_create(OMPI_RECEIVE, comm, OMPI_PLANE_USER, receive->rank,
                                      receive->tag, receive->data, &transfer);
    if (status)
        return status;
    exchange->receive = &transfer->request;
    if ((status = start_send(exchange, send, replace)))
        return status;
    ompi_request_notify(exchange->receive, on_half_complete, exchange);
    if (exchange->send)
        ompi_request_notify(exchange->send, on_half_complete, exchange);
    return ompi_transfer_start(transfer);
}

int ompi_sendrecv(const struct ompi_half *send, const struct ompi_half *receive, bool replace,
                  struct ompi_comm *comm, MPI_Status *result)
{
    if (ompi_comm_send_now(comm, OMPI_PLANE_USER, send->rank, send->tag, &send->data))
        return ompi_p2p_recv(comm, OMPI_PLANE_USER, receive->rank, receive->tag, receive->data,
                             result);
    struct exchange exchange;
    int status = start(&exchange, send, receive, replace, comm);
    if (!status) {
        status = ompi_request_wait(&exchange.request);
        ompi_status_copy(result, &exchange.request.status);
    }
    clear(&exchange);
    return status;
}

int ompi_isendrecv(const struct ompi_half *send, const struct ompi_half *receive, bool replace,
                   struct ompi_comm *comm, struct ompi_request **request)
{
    struct exchange *exchange = malloc(sizeof *exchange);
    if (!exchange)
        return opal_fail_memory();
    int status = start(exchange, send, receive, replace, comm);
    if (status)
        destroy(&exchange->request);
    else
        *request = &exchange->request;
    return status;
}
