/* SPDX-License-Identifier: BSD-3-Clause */
/* Collective access in two phases.
 *
 * The ranks first compare the parts of the file that they touch. If their runs are short and lie
 * close together, the span of all is cut into domains, which a few ranks, the aggregators, take in
 * rounds. Each rank sends its piece of a domain to the aggregator, or gets it from there, so the
 * file sees few, large calls. Otherwise each rank goes to the file by itself.
 *
 * An exchange is a chain of steps, each of which starts messages and names the step that follows
 * when they are over. So the blocking, nonblocking and split forms are one.
 */
#include "ompi/io/domain.h"

#include "ompi/mca/btl/btl.h"
#include "ompi/mca/coll/coll.h"

#include <stdlib.h>

enum { HEADER_TAG, STRIPES_TAG, DATA_TAG };

enum {
    LONG_RUN = 64 << 10,       /* gains nothing from aggregation */
    LONG_STORED_RUN = 1 << 10, /* nor does this, if a mapping must skip holes anyway */
    SPARSEST = 16,             /* the span, over the bytes that are accessed in it */
    SAMPLED_RUNS = 64,
    DOMAIN_ALIGNMENT = 4096,
};

/* What a rank tells all others. */
struct extent {
    int64_t start, end; /* in the file */
    int64_t bytes;
    int64_t runs; /* estimated; -1 if the rank cannot take part in aggregation */
};

struct batch {
    struct ompi_request **requests;
    size_t count;
};

struct ompi_exchange {
    struct ompi_access *access;
    struct ompi_file *file;
    struct ompi_comm *comm;
    bool write;
    int (*step)(struct ompi_exchange *exchange); /* NULL at the end */
    struct batch awaited;                        /* before the next step */
    struct batch trailing;                       /* before the next round */

    struct extent own, *extents;
    int64_t start, end, domain_size; /* of this round and those to come */
    int aggregators;
    struct ompi_piece *mine; /* by aggregator */
    struct ompi_piece *served;
    size_t served_count;
    int64_t served_start, served_end;

    int fault, worst_fault; /* of the file, here and anywhere */
    char *explanation;
    STAILQ_ENTRY(ompi_exchange) link;
};

static LIST_HEAD(, ompi_file) busy_files;

static struct ompi_request **next_request(struct batch *batch)
{
    return &batch->requests[batch->count++];
}

/* Destroys the requests that are over, and returns whether all are. */
static bool settle(struct batch *batch)
{
    for (; batch->count; batch->count--) {
        struct ompi_request *request = batch->requests[batch->count - 1];
        if (request && !request->complete)
            return false;
        if (request)
            request->ops->destroy(request);
    }
    return true;
}

static int transfer(struct ompi_exchange *exchange, struct batch *batch, bool send, int rank,
                    int tag, struct ompi_cursor data)
{
    if (!ompi_cursor_left(&data))
        return OPAL_OK;
    return (send ? ompi_p2p_isend : ompi_p2p_irecv)(exchange->comm, OMPI_PLANE_USER, rank, tag,
                                                    data, next_request(batch));
}

static struct ompi_cursor header_of(struct ompi_piece *piece)
{
    return ompi_cursor_of_bytes(&piece->header, sizeof piece->header);
}

static struct ompi_cursor stripes_of(const struct ompi_piece *piece)
{
    return ompi_cursor_of_bytes(piece->stripes,
                                piece->header.stripe_count * sizeof *piece->stripes);
}

/* The exchange goes on after a fault of the file, as the other ranks count on this one. */
static void note_fault(struct ompi_exchange *exchange, int status)
{
    if (status && !exchange->fault) {
        exchange->fault = status == OPAL_ERR_NO_MEMORY ? MPI_ERR_NO_MEM
                          : status < 0                 ? MPI_ERR_IO
                                                       : status;
        exchange->explanation = strdup(opal_error_text());
    }
}

static int compare_faults(struct ompi_exchange *exchange)
{
    exchange->step = NULL;
    return ompi_allreduce(&exchange->fault, &exchange->worst_fault, 1, MPI_INT, MPI_MAX,
                          exchange->comm, OMPI_NONBLOCKING(next_request(&exchange->awaited)));
}

static void drop_pieces(struct ompi_exchange *exchange)
{
    for (int i = 0; i < exchange->aggregators; i++) {
        free(exchange->mine[i].stripes);
        exchange->mine[i] = (struct ompi_piece){0};
    }
    for (size_t i = 0; i < exchange->served_count; i++)
        if (exchange->served[i].rank != exchange->comm->rank)
            free(exchange->served[i].stripes);
    exchange->served_count = 0;
}

static int begin_round(struct ompi_exchange *exchange);

static int end_round(struct ompi_exchange *exchange)
{
    drop_pieces(exchange);
    exchange->start += exchange->domain_size * exchange->aggregators;
    return exchange->start < exchange->end ? begin_round(exchange) : compare_faults(exchange);
}

static int visit_file(struct ompi_exchange *exchange)
{
    size_t size = (size_t)(exchange->served_end - exchange->served_start);
    if (exchange->served_count)
        note_fault(exchange, (exchange->write ? ompi_domain_write : ompi_domain_read)(
                                 exchange->file, exchange->served_start, size, exchange->served,
                                 exchange->served_count));
    int status = OPAL_OK;
    for (size_t i = 0; !status && !exchange->write && i < exchange->served_count; i++) {
        const struct ompi_piece *piece = &exchange->served[i];
        if (piece->rank != exchange->comm->rank)
            status =
                transfer(exchange, &exchange->trailing, true, piece->rank, DATA_TAG, piece->data);
    }
    while (exchange->trailing.count)
        *next_request(&exchange->awaited) = exchange->trailing.requests[--exchange->trailing.count];
    exchange->step = end_round;
    return status;
}

static int receive_piece(struct ompi_exchange *exchange, struct ompi_piece *piece, char *room)
{
    piece->data = ompi_cursor_of_bytes(room, piece->header.bytes);
    if (!(piece->stripes = calloc(piece->header.stripe_count + 1, sizeof *piece->stripes)))
        return opal_fail_memory();
    int status =
        transfer(exchange, &exchange->awaited, false, piece->rank, STRIPES_TAG, stripes_of(piece));
    if (!status && exchange->write)
        status = transfer(exchange, &exchange->awaited, false, piece->rank, DATA_TAG, piece->data);
    return status;
}

static int receive_pieces(struct ompi_exchange *exchange)
{
    size_t bytes = 0;
    for (size_t i = 0; i < exchange->served_count; i++)
        bytes += exchange->served[i].header.bytes;
    int status = ompi_scratch_reserve(&exchange->file->staging, bytes);
    bytes = 0;
    for (size_t i = 0; !status && i < exchange->served_count; i++) {
        struct ompi_piece *piece = &exchange->served[i];
        if (piece->rank == exchange->comm->rank)
            continue;
        status = receive_piece(exchange, piece, exchange->file->staging.bytes + bytes);
        bytes += piece->header.bytes;
    }
    exchange->step = visit_file;
    return status;
}

static bool touches(const struct extent *extent, int64_t start, int64_t end)
{
    return OPAL_MAX(extent->start, start) < OPAL_MIN(extent->end, end);
}

static int send_piece(struct ompi_exchange *exchange, struct ompi_piece *piece, int rank)
{
    struct batch *batch = &exchange->trailing;
    int status = transfer(exchange, batch, true, rank, HEADER_TAG, header_of(piece));
    if (!status)
        status = transfer(exchange, batch, true, rank, STRIPES_TAG, stripes_of(piece));
    return status ? status
                  : transfer(exchange, batch, exchange->write, rank, DATA_TAG, piece->data);
}

static int serve(struct ompi_exchange *exchange, const struct ompi_piece *own, int64_t start,
                 int64_t end)
{
    exchange->served_start = start;
    exchange->served_end = end;
    int status = OPAL_OK;
    for (int rank = 0; !status && rank < exchange->comm->size; rank++) {
        if (!touches(&exchange->extents[rank], start, end))
            continue;
        struct ompi_piece *piece = &exchange->served[exchange->served_count++];
        *piece = rank == exchange->comm->rank ? *own : (struct ompi_piece){0};
        piece->rank = rank;
        if (rank != exchange->comm->rank)
            status =
                transfer(exchange, &exchange->awaited, false, rank, HEADER_TAG, header_of(piece));
    }
    return status;
}

static int begin_round(struct ompi_exchange *exchange)
{
    int status = OPAL_OK;
    for (int i = 0; !status && i < exchange->aggregators; i++) {
        int rank = (int)((int64_t)i * exchange->comm->size / exchange->aggregators);
        int64_t start = exchange->start + i * exchange->domain_size;
        int64_t end = OPAL_MIN(start + exchange->domain_size, exchange->end);
        bool has_piece = touches(&exchange->own, start, end);
        if (has_piece)
            status = ompi_piece_cut(&exchange->mine[i], exchange->access, start, end);
        if (!status && rank == exchange->comm->rank)
            status = serve(exchange, &exchange->mine[i], start, end);
        else if (!status && has_piece)
            status = send_piece(exchange, &exchange->mine[i], rank);
    }
    exchange->step = receive_pieces;
    return status;
}

/* Sets the span too. */
static bool aggregation_pays(struct ompi_exchange *exchange)
{
    int64_t bytes = 0, runs = 0;
    exchange->start = INT64_MAX;
    for (int rank = 0; rank < exchange->comm->size; rank++) {
        const struct extent *extent = &exchange->extents[rank];
        if (extent->runs < 0)
            return false;
        if (!extent->bytes)
            continue;
        exchange->start = OPAL_MIN(exchange->start, extent->start);
        exchange->end = OPAL_MAX(exchange->end, extent->end);
        bytes += extent->bytes;
        runs += extent->runs;
    }
    int64_t span = exchange->end - exchange->start;
    bool stores = exchange->write && exchange->file->few_and_local && bytes < span;
    return runs > 1 && bytes / runs < (stores ? LONG_STORED_RUN : LONG_RUN) &&
           span / SPARSEST < bytes;
}

static int plan(struct ompi_exchange *exchange)
{
    if (!aggregation_pays(exchange)) {
        note_fault(exchange, ompi_access_directly(exchange->access));
        return compare_faults(exchange);
    }
    exchange->start -= exchange->start % DOMAIN_ALIGNMENT;
    int64_t share = (exchange->end - exchange->start - 1) / exchange->aggregators + 1;
    exchange->domain_size = OPAL_MIN(OPAL_ROUND_UP(share, DOMAIN_ALIGNMENT), exchange->domain_size);
    return begin_round(exchange);
}

/* A read is cut off where the file ends now, so the aggregators find all that they are asked for.
 */
static void measure(struct ompi_exchange *exchange)
{
    struct ompi_access *access = exchange->access;
    const struct ompi_view *view = &exchange->file->view;
    int64_t at = access->start, end = at + (int64_t)access->data.size;
    if (!exchange->write) {
        MPI_Offset size = 0;
        note_fault(exchange, ompi_file_get_size(exchange->file, &size));
        end = ompi_view_search(view, at, end, size);
        access->data.size = (size_t)(end - at);
    }
    if (at == end)
        return;
    struct ompi_run runs[SAMPLED_RUNS];
    int64_t count = (int64_t)ompi_view_runs(view, &at, end, runs, SAMPLED_RUNS);
    exchange->own =
        (struct extent){runs[0].offset, ompi_view_locate(view, end - 1) + 1, end - access->start,
                        (end - access->start) / ((at - access->start) / count)};
}

static int compare_extents(struct ompi_exchange *exchange)
{
    const struct ompi_file *file = exchange->file;
    if (file->view.ascending && file->aggregating && !file->atomic)
        measure(exchange);
    else
        exchange->own.runs = -1;
    exchange->step = plan;
    return ompi_allgather(&exchange->own, sizeof exchange->own, MPI_BYTE, exchange->extents,
                          sizeof exchange->own, MPI_BYTE, exchange->comm,
                          OMPI_NONBLOCKING(next_request(&exchange->awaited)));
}

static void exchange_destroy(struct ompi_exchange *exchange)
{
    free(exchange->awaited.requests);
    free(exchange->trailing.requests);
    free(exchange->extents);
    free(exchange->mine);
    free(exchange->served);
    free(exchange->explanation);
    free(exchange);
}

static void finish(struct ompi_exchange *exchange)
{
    struct ompi_file *file = exchange->file;
    STAILQ_REMOVE_HEAD(&file->exchanges, link);
    if (STAILQ_EMPTY(&file->exchanges))
        LIST_REMOVE(file, busy);
    if (exchange->explanation)
        opal_error_set("%s", exchange->explanation);
    else if (exchange->worst_fault)
        opal_error_set("another rank's access to %s has failed", file->name);
    ompi_access_finish(exchange->access, exchange->fault ? exchange->fault : exchange->worst_fault);
    exchange_destroy(exchange);
}

/* A step fails only without memory or a peer. The other ranks would then wait for ever. */
static bool advance(struct ompi_exchange *exchange)
{
    if (!settle(&exchange->awaited))
        return false;
    if (!exchange->step) {
        finish(exchange);
        return true;
    }
    int status = exchange->step(exchange);
    if (status)
        ompi_btl_fatal(status);
    return true;
}

static bool poll_files(void);
static struct ompi_poller poller = {.poll = poll_files};

static bool poll_files(void)
{
    bool moved = false;
    struct ompi_file *file;
    LIST_FOREACH(file, &busy_files, busy)
        moved |= advance(STAILQ_FIRST(&file->exchanges));
    if (LIST_EMPTY(&busy_files))
        ompi_poller_remove(&poller);
    return moved;
}

int ompi_access_collectively(struct ompi_access *access)
{
    struct ompi_file *file = access->call.file;
    size_t ranks = (size_t)file->comm->size,
           most_requests = 3 * (ranks + (size_t)file->aggregators);
    struct ompi_exchange *exchange = malloc(sizeof *exchange);
    if (!exchange)
        return opal_fail_memory();
    *exchange = (struct ompi_exchange){
        access,
        file,
        file->exchange,
        access->call.direction == OMPI_WRITE,
        compare_extents,
        .awaited.requests = calloc(most_requests, sizeof(void *)),
        .trailing.requests = calloc(most_requests, sizeof(void *)),
        .extents = calloc(ranks, sizeof *exchange->extents),
        .domain_size = (int64_t)file->domain_size,
        .aggregators = file->aggregators,
        .mine = calloc((size_t)file->aggregators, sizeof *exchange->mine),
        .served = calloc(ranks, sizeof *exchange->served),
    };
    if (!exchange->awaited.requests || !exchange->trailing.requests || !exchange->extents ||
        !exchange->mine || !exchange->served) {
        exchange_destroy(exchange);
        return opal_fail_memory();
    }
    if (LIST_EMPTY(&busy_files))
        ompi_poller_add(&poller);
    if (STAILQ_EMPTY(&file->exchanges))
        LIST_INSERT_HEAD(&busy_files, file, busy);
    STAILQ_INSERT_TAIL(&file->exchanges, exchange, link);
    return OPAL_OK;
}

void ompi_file_describe(const void *subject, struct ompi_wait_report *report)
{
    const struct ompi_file *file = subject;
    const struct ompi_exchange *oldest = STAILQ_FIRST(&file->exchanges);
    uint64_t first = report->count;
    for (size_t i = 0; oldest && i < oldest->awaited.count; i++)
        if (oldest->awaited.requests[i])
            ompi_request_describe(oldest->awaited.requests[i], report);
    for (uint64_t i = first; i < OPAL_MIN(report->count, OMPI_WAIT_REPORT_ITEMS); i++) {
        report->items[i].kind = OMPI_AWAIT_COLLECTIVE;
        report->items[i].comm = file->comm;
    }
}

void ompi_file_settle(const struct ompi_file *file)
{
    struct ompi_wait wait = {.describe = ompi_file_describe, .subject = file};
    while (!STAILQ_EMPTY(&file->exchanges))
        ompi_wait_step(&wait);
    ompi_wait_end(&wait);
}
