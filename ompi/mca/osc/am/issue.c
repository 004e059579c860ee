/* SPDX-License-Identifier: BSD-3-Clause */
/* Turning an operation into records. */
#include "ompi/mca/osc/am/am.h"

#include <stdlib.h>

enum { LARGEST_PIECE = BATCH_SIZE - sizeof(struct record) };

/* A target keeps the last layout that it got, so a type that is used again does not travel again.
 */
static void send_layout(struct link *link, const struct ompi_datatype *type)
{
    size_t size;
    char *bytes = am_layout_pack(type, &size);
    for (size_t offset = 0; offset < size; offset += LARGEST_PIECE) {
        uint16_t length = (uint16_t)OPAL_MIN(size - offset, LARGEST_PIECE);
        struct record record = {RECORD_LAYOUT, .length = length, .place = size, .offset = offset};
        memcpy(am_write(link, record), bytes + offset, length);
    }
    free(bytes);
    if (link->sent_type)
        ompi_datatype_release(link->sent_type);
    link->sent_type = (struct ompi_datatype *)type;
    ompi_datatype_retain(link->sent_type);
}

/* Have the next size bytes of the batch's answer go to the result. */
static void expect(struct batch *batch, struct ompi_cursor *result, size_t size)
{
    struct ompi_cursor *piece = &batch->fetches[batch->fetch_count++];
    *piece = *result;
    piece->size = result->offset += size;
    if (piece->type)
        ompi_datatype_retain((struct ompi_datatype *)piece->type);
    batch->fetched += size;
    batch->wants_answer = true;
    batch->flight.link->latest_borrower = batch->flight.number;
}

static void write_piece(struct link *link, struct ompi_rma *rma, size_t size)
{
    struct ompi_cursor *target = &rma->target;
    bool fetches = rma->result.size > 0;
    size_t length = ompi_rma_given(rma, size);
    struct record record = {RECORD_OPERATION,
                            .flags = (target->type ? HAS_LAYOUT : 0) | (fetches ? FETCHES : 0),
                            .detail = (uint8_t)rma->kind,
                            .length = (uint16_t)length,
                            .reduction = ompi_rma_encode(rma),
                            .place = (uintptr_t)target->base,
                            .offset = target->offset,
                            .size = size};
    if (target->type && target->type != link->sent_type)
        send_layout(link, target->type);
    struct batch *batch = am_batch(link, length, fetches ? size : 0);
    ompi_cursor_pack(&rma->origin, am_write(link, record), length);
    if (fetches)
        expect(batch, &rma->result, size);
    target->offset += size;
}

static void write_pieces(struct link *link, struct ompi_rma *rma)
{
    size_t unit = ompi_rma_unit(rma);
    for (size_t left; (left = ompi_cursor_left(&rma->target));) {
        am_throttle(link);
        write_piece(link, rma, left <= LARGEST_PIECE ? left : LARGEST_PIECE / unit * unit);
    }
}

static void send_long(struct link *link, const struct ompi_rma *rma)
{
    struct record record = {.place = (uintptr_t)rma->target.base, .size = rma->target.size};
    am_throttle(link);
    record.kind = rma->kind == OMPI_RMA_PUT ? RECORD_LONG_PUT : RECORD_LONG_GET;
    if (rma->kind == OMPI_RMA_PUT)
        am_fly(link, record, TAG_LONG_PUT, rma->origin);
    else
        am_fly(link, record, TAG_LONG_GET, rma->result);
    link->latest_long = link->latest_borrower = link->latest;
}

static int apply_to_self(struct ompi_win *win, struct ompi_rma *rma)
{
    rma->target.base = (char *)((uintptr_t)win->base + (uintptr_t)rma->target.base);
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC && !ompi_regions_cover(&win->regions, rma->target))
        return ompi_regions_refuse(win->rank);
    ompi_rma_apply(rma);
    return MPI_SUCCESS;
}

int am_issue(struct ompi_win *win, struct ompi_rma *rma, struct ompi_request **request)
{
    if (rma->rank == win->rank)
        return apply_to_self(win, rma);
    struct link *link;
    int status = am_link(win->module, rma->rank, &link);
    if (status)
        return status;
    if (win->all_locked)
        am_lock_on_first_use(link);
    bool is_long =
        rma->kind < OMPI_RMA_ACCUMULATE && !rma->target.type && rma->target.size > LARGEST_PIECE;
    if (is_long)
        send_long(link, rma);
    else
        write_pieces(link, rma);
    bool borrows = is_long || rma->result.size;
    return request && borrows ? am_ticket(link, link->latest_borrower, request) : MPI_SUCCESS;
}
