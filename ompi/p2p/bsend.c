/* SPDX-License-Identifier: BSD-3-Clause */
/* Buffered sends. The program's buffer sets how much may be under way, but the copies are on the
 * heap, which needs no allocator of its own and serves MPI_BUFFER_AUTOMATIC alike.
 */
#include "ompi/p2p/calls.h"

/* A message under way, or a flush that waits for those before it. */
struct item {
    TAILQ_ENTRY(item) link;
    LIST_ENTRY(item) pending;
    struct ompi_bsend_buffer *buffer;
    struct ompi_request *send; /* NULL for a flush */
    struct ompi_request flush;
    size_t size;
    char bytes[];
};

struct ompi_bsend_buffer {
    void *address;
    int64_t size;
    size_t used;
    TAILQ_HEAD(, item) items; /* oldest first, and the first is a message */
};

struct ompi_bsend_buffer *ompi_process_buffer;

static LIST_HEAD(, item) pending; /* the messages of all buffers */

const struct ompi_request *ompi_bsend_find_pending(const struct ompi_session *session)
{
    const struct item *item;
    LIST_FOREACH(item, &pending, pending)
        if (item->send->comm->session == session)
            return item->send;
    return NULL;
}

static void on_sent(struct ompi_request *send)
{
    struct item *item = send->owner;
    struct ompi_bsend_buffer *buffer = item->buffer;
    TAILQ_REMOVE(&buffer->items, item, link);
    buffer->used -= item->size;
    LIST_REMOVE(item, pending);
    free(item);
    while ((item = TAILQ_FIRST(&buffer->items)) && !item->send) {
        TAILQ_REMOVE(&buffer->items, item, link);
        ompi_request_complete(&item->flush);
    }
    send->ops->destroy(send); /* last, since the communicator and its buffer may go with it */
}

static struct ompi_bsend_buffer *buffer_for(const struct ompi_comm *comm)
{
    if (comm->endpoint.buffer)
        return comm->endpoint.buffer;
    return comm->session && comm->session->buffer ? comm->session->buffer : ompi_process_buffer;
}

static bool has_room(const struct ompi_bsend_buffer *buffer, size_t size)
{
    return buffer->address == MPI_BUFFER_AUTOMATIC || buffer->used + size <= (size_t)buffer->size;
}

static int make_room(const struct ompi_bsend_buffer *buffer, size_t size)
{
    if (!buffer)
        return opal_fail(MPI_ERR_BUFFER, "no buffer is attached: call MPI_Buffer_attach first");
    while (!has_room(buffer, size))
        if (!ompi_progress())
            return opal_fail(MPI_ERR_BUFFER,
                             "the message has %zu bytes, but %zu of the attached buffer's %lld "
                             "are free",
                             size, (size_t)buffer->size - buffer->used, (long long)buffer->size);
    return OPAL_OK;
}

int ompi_bsend(struct ompi_comm *comm, int dest, int tag, struct ompi_cursor data)
{
    struct ompi_bsend_buffer *buffer = buffer_for(comm);
    int status = make_room(buffer, data.size);
    if (status || ompi_comm_send_now(comm, OMPI_PLANE_USER, dest, tag, &data))
        return status;

    struct item *item = malloc(sizeof *item + data.size);
    if (!item)
        return opal_fail_memory();
    struct ompi_transfer *send;
    status = ompi_transfer_create(OMPI_STANDARD, comm, OMPI_PLANE_USER, dest, tag,
                                  ompi_cursor_of_bytes(item->bytes, data.size), &send);
    if (status) {
        free(item);
        return status;
    }
    *item = (struct item){.buffer = buffer, .send = &send->request, .size = data.size};
    ompi_cursor_pack(&data, item->bytes, data.size);
    TAILQ_INSERT_TAIL(&buffer->items, item, link);
    buffer->used += item->size;
    LIST_INSERT_HEAD(&pending, item, pending);
    ompi_request_notify(&send->request, on_sent, item);
    ompi_send_start(send);
    return OPAL_OK;
}

int ompi_buffer_attach(struct ompi_bsend_buffer **slot, void *address, int64_t size)
{
    bool automatic = address == MPI_BUFFER_AUTOMATIC;
    if (*slot)
        return opal_fail(MPI_ERR_BUFFER, "a buffer is attached already");
    if (!automatic && size < 0)
        return opal_fail(MPI_ERR_ARG, "size is %lld, which is negative", (long long)size);
    if (!address && size > 0)
        return opal_fail(MPI_ERR_BUFFER, "buffer is a null pointer");
    if (!(*slot = malloc(sizeof **slot)))
        return opal_fail_memory();
    **slot = (struct ompi_bsend_buffer){.address = address, .size = automatic ? 0 : size};
    TAILQ_INIT(&(*slot)->items);
    return OPAL_OK;
}

static void describe_buffer(const void *subject, struct ompi_wait_report *report)
{
    const struct ompi_bsend_buffer *buffer = subject;
    const struct item *item;
    TAILQ_FOREACH(item, &buffer->items, link)
        if (item->send)
            ompi_request_describe(item->send, report);
}

void ompi_bsend_close(struct ompi_bsend_buffer **slot)
{
    struct ompi_bsend_buffer *buffer = *slot;
    if (!buffer)
        return;
    *slot = NULL;
    struct ompi_wait wait = {.describe = describe_buffer, .subject = buffer};
    while (!TAILQ_EMPTY(&buffer->items))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
    free(buffer);
}

int ompi_buffer_detach(struct ompi_bsend_buffer **slot, void *address_out, int64_t *size)
{
    *(void **)address_out = *slot ? (*slot)->address : NULL;
    *size = *slot ? (*slot)->size : 0;
    ompi_bsend_close(slot);
    return OPAL_OK;
}

static void destroy_flush(struct ompi_request *request)
{
    free(OPAL_CONTAINER_OF(request, struct item, flush));
}

static void describe_flush(const struct ompi_request *request, struct ompi_wait_report *report)
{
    describe_buffer(OPAL_CONTAINER_OF(request, struct item, flush)->buffer, report);
}

int ompi_buffer_iflush(struct ompi_bsend_buffer *buffer, struct ompi_request **request)
{
    static const struct ompi_request_ops ops = {.destroy = destroy_flush,
                                                .describe = describe_flush};
    *request = &ompi_request_done;
    if (!buffer || TAILQ_EMPTY(&buffer->items))
        return OPAL_OK;
    struct item *item = malloc(sizeof *item);
    if (!item)
        return opal_fail_memory();
    *item = (struct item){.buffer = buffer, .flush = {.ops = &ops, .status = OMPI_STATUS_EMPTY}};
    TAILQ_INSERT_TAIL(&buffer->items, item, link);
    *request = &item->flush;
    return OPAL_OK;
}

int ompi_buffer_flush(struct ompi_bsend_buffer *buffer)
{
    struct ompi_request *request;
    int status = ompi_buffer_iflush(buffer, &request);
    return status ? status : ompi_request_finish(request);
}
