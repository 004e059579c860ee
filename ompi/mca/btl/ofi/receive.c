/* SPDX-License-Identifier: BSD-3-Clause */
/* Polling, receiving frames, and reading what is lent. */
#include "ompi/mca/btl/ofi/ofi.h"

#include <rdma/fi_rma.h>
#include <utlist.h>

enum { MOST_COMPLETIONS = 32, LONGEST_READ = 1 << 30 };

void ofi_attempt(struct link *link, bool (*step)(struct link *link))
{
    if (link->postponed)
        LL_DELETE2(ofi.postponed, link, next_postponed);
    link->postponed = NULL;
    if (step(link))
        return;
    link->postponed = step;
    LL_PREPEND2(ofi.postponed, link, next_postponed);
}

static bool retry_postponed(void)
{
    bool moved = false;
    struct link *due = ofi.postponed;
    ofi.postponed = NULL;
    for (struct link *link; (link = due);) {
        bool (*step)(struct link *) = link->postponed;
        due = link->next_postponed;
        link->postponed = NULL;
        ofi_attempt(link, step);
        moved |= !link->postponed;
    }
    return moved;
}

/* Borrowing */

/* The receive completes only when the lender's answer is on its way, as there may be no later turn.
 */
static bool return_loan(struct link *link)
{
    fabric_release(&link->borrowing.target);
    if (!ofi_signal(link, FRAME_RETURNED))
        return false;
    ompi_stream_filled(&link->reader, link->peer, link->borrowing.done);
    return true;
}

static bool decline_loan(struct link *link)
{
    return ofi_signal(link, FRAME_DECLINED);
}

static bool read_on(struct link *link)
{
    struct borrowing *borrowing = &link->borrowing;
    const struct ompi_cursor *incoming = &link->peer->incoming;
    size_t longest = OPAL_MIN(fabric.info->ep_attr->max_msg_size, LONGEST_READ);
    borrowing->reading = OPAL_MIN(ompi_cursor_left(incoming) - borrowing->done, longest);
    return ofi_is_taken(link, fi_read(fabric.endpoint, ompi_cursor_run(incoming) + borrowing->done,
                                      borrowing->reading, fabric_descriptor(borrowing->target),
                                      link->address, borrowing->loan.address + borrowing->done,
                                      borrowing->loan.key, &borrowing->read));
}

static void on_read(struct operation *read, size_t size)
{
    struct link *link = read->link;
    link->borrowing.done += link->borrowing.reading;
    bool more = link->borrowing.done < ompi_cursor_left(&link->peer->incoming);
    if (!ofi.closing)
        ofi_attempt(link, more ? read_on : return_loan);
}

static void borrow(struct link *link, struct loan loan)
{
    if (!link->reader.in_payload)
        ofi_give_up(link, "it lent a payload that no packet has");
    if (ofi_resolve(link))
        ofi_give_up(link, opal_error_text());
    const struct ompi_cursor *incoming = &link->peer->incoming;
    link->borrowing = (struct borrowing){{.done = on_read, .link = link}, loan};
    bool readable =
        !incoming->type && !fabric_register(ompi_cursor_run(incoming), ompi_cursor_left(incoming),
                                            FI_READ, &link->borrowing.target);
    ofi_attempt(link, readable ? read_on : decline_loan);
}

/* Frames */

static void take_frame(struct link *link, const struct frame *frame, size_t size)
{
    if (frame->kind == FRAME_GOODBYE) {
        link->heard_goodbye = true;
        ofi_attempt(link, ofi_say_goodbye);
    } else if (frame->kind == FRAME_RETURNED || frame->kind == FRAME_DECLINED) {
        if (link->lending != LENT)
            ofi_give_up(link, "it gave back what it had not borrowed");
        fabric_release(&link->lent);
        link->lending = frame->kind == FRAME_RETURNED ? RETURNED : NOT_LENT;
    } else if (!ofi.closing) {
        ompi_stream_deliver(&link->reader, link->peer, frame->bytes, size);
        if (frame->kind == FRAME_LOAN)
            borrow(link, frame->loan);
    }
}

static struct buffer *next_in_turn(struct link *link)
{
    struct buffer *buffer;
    LL_SEARCH_SCALAR(link->early, buffer, frame.number, link->frames_received);
    if (buffer) {
        LL_DELETE(link->early, buffer);
        link->frames_received++;
    }
    return buffer;
}

/* Frames meet buffers in order, so those that an early one waits for have theirs already. */
static void on_received(struct operation *operation, size_t size)
{
    struct buffer *buffer = OPAL_CONTAINER_OF(operation, struct buffer, operation);
    if (size < offsetof(struct frame, bytes) || buffer->frame.secret != ofi.secret) {
        opal_verbose(&ompi_btl_framework, 1, "dropped a frame without this rank's secret");
        LL_PREPEND(ofi.unposted, buffer);
        return;
    }
    struct link *link = ofi_link_to(buffer->frame.sender);
    buffer->size = size - offsetof(struct frame, bytes);
    LL_PREPEND(link->early, buffer);
    while ((buffer = next_in_turn(link))) {
        take_frame(link, &buffer->frame, buffer->size);
        LL_PREPEND(ofi.unposted, buffer);
    }
}

void ofi_post_receives(void)
{
    for (struct buffer *buffer; (buffer = ofi.unposted); ofi.unposted = buffer->next) {
        buffer->operation = (struct operation){.done = on_received, .dispensable = true};
        if (!ofi_is_taken(NULL, fi_recv(fabric.endpoint, &buffer->frame, sizeof buffer->frame,
                                        fabric_descriptor(fabric.buffers), FI_ADDR_UNSPEC,
                                        &buffer->operation)))
            return;
    }
}

/* A receive may fail for a stranger's sake. If it was a peer's frame, that peer's send fails too.
 */
static void take_error(void)
{
    struct fi_cq_err_entry error = {0};
    if (fi_cq_readerr(fabric.completions, &error, 0) < 1 || !error.op_context)
        return;
    struct operation *operation = error.op_context;
    if (!operation->dispensable && !ofi.closing)
        ofi_give_up(operation->link, fi_strerror(error.err));
    operation->done(operation, 0);
}

static bool take_completions(void)
{
    struct fi_cq_msg_entry entries[MOST_COMPLETIONS];
    ssize_t count = fi_cq_read(fabric.completions, entries, MOST_COMPLETIONS);
    if (count == -FI_EAVAIL)
        take_error();
    else if (count < 0 && count != -FI_EAGAIN && count != -FI_EINTR)
        ofi_give_up(NULL, fi_strerror((int)-count));
    for (ssize_t i = 0; i < count; i++) {
        struct operation *operation = entries[i].op_context;
        operation->done(operation, entries[i].len);
    }
    return count > 0 || count == -FI_EAVAIL;
}

bool ofi_poll(void)
{
    if (!ompi_pace_is_due(&ofi.pace))
        return false;
    bool busy = take_completions();
    busy |= retry_postponed();
    ofi_post_receives();
    if (busy)
        ofi.pace.traffic = ofi.pace.poll;
    return busy;
}
