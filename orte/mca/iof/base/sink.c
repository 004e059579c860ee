/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing the output that was pulled, and telling the HNP how far that has got. */
#include "orte/cmdline/ranges.h"
#include "orte/mca/iof/base/base.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <utlist.h>

/* Room for what several ranks have written. It is the most that the kernel allows by default. */
enum { OUTLET_PIPE = 1 << 20 };

/* A file, pipe or terminal. All sinks on one share a queue, so that their lines stay whole. */
struct outlet {
    struct orte_iof_writer *writer;
    struct event *start;            /* on a later turn, so that a batch takes all that is ready */
    struct orte_iof_medium *medium; /* NULL for a descriptor */
    int pipe;                       /* the descriptor, if the loop may write to it; else -1 */
    dev_t device;
    ino_t inode;
    struct orte_iof_open_line line;
    bool failed;
    struct orte_iof_sink *sinks;
    struct outlet *prev, *next;
};

/* A sink's part in a batch. */
struct share {
    bool any;
    uint64_t bytes; /* of the ranks' output, before formatting */
};

struct orte_iof_sink {
    uint32_t number;
    struct orte_iof_pull pull;
    struct outlet *outlet;
    struct share queued, writing;
    enum { SINK_OPEN, SINK_CLOSING, SINK_CLOSED } state;
    void (*done)(void *arg);
    void *done_arg;
    struct orte_iof_sink *prev, *next;
    UT_hash_handle hh;
};

struct descriptor_store {
    struct orte_iof_store store;
    int fd;
    const char *label;
};

static struct outlet *outlets;
static struct orte_iof_sink *sinks;
static bool orphaned;

_Atomic bool orte_iof_no_sinks = true;

static int descriptor_put(struct orte_iof_store *store, const char *bytes, size_t size)
{
    struct descriptor_store *file = OPAL_CONTAINER_OF(store, struct descriptor_store, store);

    if (size >= ORTE_IOF_BULK)
        orte_iof_widen_pipe(file->fd, OUTLET_PIPE);
    if (!orte_iof_write_fully(file->fd, bytes, size))
        return opal_fail_errno("cannot write %s", file->label);
    return OPAL_OK;
}

static void descriptor_destroy(struct orte_iof_store *store)
{
    struct descriptor_store *file = OPAL_CONTAINER_OF(store, struct descriptor_store, store);

    close(file->fd);
    free(file);
}

static void tell_hub(const struct orte_iof_sink *sink, enum orte_iof_kind kind, uint64_t count,
                     const char *text)
{
    struct orte_iof_chunk chunk = {{sink->pull.job}, .bytes = text, text ? strlen(text) : 0};

    if (!orphaned)
        orte_iof_send_to_hub(&(struct orte_iof_message){kind, chunk, sink->number, count});
}

static void outlet_release(struct outlet *outlet)
{
    if (outlet->sinks)
        return;
    DL_DELETE(outlets, outlet);
    orte_iof_writer_destroy(outlet->writer);
    if (outlet->start)
        event_free(outlet->start);
    free(outlet);
}

static void sink_destroy(struct orte_iof_sink *sink)
{
    DL_DELETE(sink->outlet->sinks, sink);
    HASH_DEL(sinks, sink);
    orte_iof_no_sinks = !sinks;
    free(sink);
}

static void schedule(struct outlet *outlet)
{
    event_active(outlet->start, EV_TIMEOUT, 0);
}

static void start_batch(struct outlet *outlet)
{
    struct orte_iof_sink *sink;
    bool any = false;

    DL_FOREACH(outlet->sinks, sink)
        any |= sink->queued.any;
    if (!any || !orte_iof_writer_start(outlet->writer))
        return;
    DL_FOREACH(outlet->sinks, sink) {
        sink->writing = sink->queued;
        sink->queued = (struct share){0};
    }
}

static void on_start(evutil_socket_t fd, short what, void *arg)
{
    struct outlet *outlet = arg;
    struct orte_iof_sink *sink, *next;

    start_batch(outlet);
    DL_FOREACH_SAFE(outlet->sinks, sink, next) {
        if (sink->state != SINK_CLOSED || sink->queued.any || sink->writing.any)
            continue;
        if (sink->done)
            sink->done(sink->done_arg);
        sink_destroy(sink);
    }
    outlet_release(outlet);
}

static void on_stored(void *arg, int error_number)
{
    struct outlet *outlet = arg;
    struct orte_iof_sink *sink;
    char text[512] = "";

    if (error_number)
        snprintf(text, sizeof text, "%s", opal_error_text());
    outlet->failed = error_number != 0;
    DL_FOREACH(outlet->sinks, sink) {
        if (error_number) {
            sink->queued = (struct share){0};
            tell_hub(sink, ORTE_IOF_FAILED, (uint64_t)error_number, text);
            opal_error_set("%s", text);
            if (sink->pull.failed)
                sink->pull.failed(sink->pull.arg, error_number);
        } else if (sink->writing.bytes > 0) {
            tell_hub(sink, ORTE_IOF_WRITTEN, sink->writing.bytes, NULL);
        }
        sink->writing = (struct share){0};
    }
    start_batch(outlet);
    schedule(outlet);
}

/* Takes the store. */
static int outlet_create(struct orte_iof_store *store, struct outlet **result)
{
    struct outlet *outlet = calloc(1, sizeof *outlet);

    if (!outlet) {
        store->destroy(store);
        return opal_fail_memory();
    }
    outlet->pipe = -1;
    DL_APPEND(outlets, outlet);
    int status = orte_iof_writer_create(store, on_stored, outlet, &outlet->writer);
    if (status == OPAL_OK && !(outlet->start = evtimer_new(opal_loop_base(), on_start, outlet)))
        status = opal_fail_memory();
    if (status)
        outlet_release(outlet);
    else
        *result = outlet;
    return status;
}

static int outlet_for_descriptor(int fd, struct outlet **outlet)
{
    const char *label = fd == STDOUT_FILENO   ? "standard output"
                        : fd == STDERR_FILENO ? "standard error"
                                              : "the job's output";
    struct stat file;

    if (fstat(fd, &file) != 0)
        return opal_fail_errno("cannot write %s", label);
    DL_FOREACH(outlets, *outlet)
        if ((*outlet)->inode == file.st_ino && (*outlet)->device == file.st_dev &&
            !(*outlet)->failed)
            return OPAL_OK;

    struct descriptor_store *store = malloc(sizeof *store);
    if (!store || (fd = fcntl(fd, F_DUPFD_CLOEXEC, 3)) < 0) {
        free(store);
        return opal_fail_errno("cannot write %s", label);
    }
    *store = (struct descriptor_store){{descriptor_put, descriptor_destroy}, fd, label};
    int status = outlet_create(&store->store, outlet);
    if (status == OPAL_OK) {
        (*outlet)->pipe = S_ISFIFO(file.st_mode) && orte_iof_hub() ? fd : -1;
        (*outlet)->device = file.st_dev;
        (*outlet)->inode = file.st_ino;
    }
    return status;
}

/* The batch to add to, or NULL if output is being dropped. */
static FILE *join_batch(struct orte_iof_sink *sink)
{
    if (sink->outlet->failed)
        return NULL;
    sink->queued.any = true;
    schedule(sink->outlet);
    return orte_iof_writer_batch(sink->outlet->writer);
}

static void put_frame(struct orte_iof_sink *sink, const char *text)
{
    FILE *batch = *text ? join_batch(sink) : NULL;

    if (batch)
        fputs(text, batch);
}

static int sink_create(const struct orte_iof_pull *pull, struct outlet *outlet,
                       struct orte_iof_sink **result)
{
    static uint32_t last_number;
    struct orte_iof_sink *sink = malloc(sizeof *sink);

    if (sink)
        *sink = (struct orte_iof_sink){++last_number, *pull, outlet};
    if (!sink || !OPAL_HASH_ADD_OR_FREE(sinks, number, sizeof sink->number, sink)) {
        outlet_release(outlet);
        return opal_fail_memory();
    }
    sink->pull.ranks = NULL;
    DL_APPEND(outlet->sinks, sink);
    orte_iof_no_sinks = false;
    put_frame(sink, orte_iof_format_header(&pull->style));
    tell_hub(sink, pull->observer ? ORTE_IOF_OBSERVE : ORTE_IOF_PULL, pull->streams, pull->ranks);
    *result = sink;
    return OPAL_OK;
}

int orte_iof_pull(const struct orte_iof_pull *pull, struct orte_iof_sink **sink)
{
    struct outlet *outlet;

    int status = pull->ranks ? orte_ranges_check(pull->ranks) : OPAL_OK;
    if (status == OPAL_OK)
        status = outlet_for_descriptor(pull->fd, &outlet);
    return status ? status : sink_create(pull, outlet, sink);
}

int orte_iof_pull_to(const struct orte_iof_pull *pull, struct orte_iof_medium *medium,
                     struct orte_iof_sink **sink)
{
    struct outlet *outlet;

    int status = outlet_create(&medium->store, &outlet);
    if (status)
        return status;
    outlet->medium = medium;
    status = sink_create(pull, outlet, sink);
    if (status == OPAL_OK)
        join_batch(*sink);
    return status;
}

static struct orte_iof_sink *find(uint32_t number)
{
    struct orte_iof_sink *sink;

    HASH_FIND(hh, sinks, &number, sizeof number, sink);
    return sink;
}

static bool is_idle(const struct outlet *outlet)
{
    const struct orte_iof_sink *sink;

    DL_FOREACH(outlet->sinks, sink)
        if (sink->queued.any || sink->writing.any)
            return false;
    return !outlet->failed;
}

/* Bulky output that needs no formatting skips the batch and the thread, as far as a pipe has room
 * for it. Only a daemon does that, because there SIGPIPE is blocked. Takes that part off the chunk.
 */
static void write_at_once(const struct orte_iof_sink *sink, struct orte_iof_chunk *chunk)
{
    struct outlet *outlet = sink->outlet;

    if (chunk->size < ORTE_IOF_BULK || outlet->pipe < 0 || !is_idle(outlet) ||
        !orte_iof_is_verbatim(&sink->pull.style, chunk))
        return;
    struct iovec bytes = {(void *)chunk->bytes, chunk->size};
    ssize_t written = pwritev2(outlet->pipe, &bytes, 1, -1, RWF_NOWAIT);
    if (written <= 0)
        return;
    chunk->bytes += written;
    chunk->size -= (size_t)written;
    outlet->line =
        (struct orte_iof_open_line){chunk->bytes[-1] != '\n', chunk->source, chunk->stream};
    tell_hub(sink, ORTE_IOF_WRITTEN, (uint64_t)written, NULL);
}

void orte_iof_on_deliver(struct opal_name from, const struct orte_iof_message *message)
{
    struct orte_iof_sink *sink = find(message->sink);
    struct orte_iof_chunk chunk = message->chunk;
    struct timespec now;

    if (!sink)
        return;
    write_at_once(sink, &chunk);
    FILE *batch = chunk.size > 0 ? join_batch(sink) : NULL;
    if (!batch)
        return;
    struct outlet *outlet = sink->outlet;
    clock_gettime(CLOCK_REALTIME, &now);
    if (outlet->medium)
        outlet->medium->encode(outlet->medium, batch, &chunk, now);
    else
        orte_iof_format(batch, &outlet->line, &sink->pull.style, &chunk, now);
    sink->queued.bytes += chunk.size;
}

void orte_iof_on_missed(struct opal_name from, const struct orte_iof_message *message)
{
    const struct orte_iof_sink *sink = find(message->sink);

    if (sink && sink->pull.missed)
        sink->pull.missed(sink->pull.arg, message->count);
}

static void settle(struct orte_iof_sink *sink)
{
    if (sink->state != SINK_CLOSING)
        return;
    sink->state = SINK_CLOSED;
    put_frame(sink, orte_iof_format_footer(&sink->pull.style));
    schedule(sink->outlet);
}

void orte_iof_on_closed(struct opal_name from, const struct orte_iof_message *message)
{
    struct orte_iof_sink *sink = find(message->sink);

    if (sink)
        settle(sink);
}

void orte_iof_close(struct orte_iof_sink *sink, void (*done)(void *arg), void *arg)
{
    if (!sink || sink->state != SINK_OPEN)
        return;
    sink->state = SINK_CLOSING;
    sink->done = done;
    sink->done_arg = arg;
    tell_hub(sink, ORTE_IOF_CLOSE, 0, NULL);
    if (orphaned)
        settle(sink);
}

void orte_iof_sinks_orphan(void)
{
    orphaned = true;
    for (struct orte_iof_sink *sink = sinks; sink; sink = sink->hh.next)
        settle(sink);
}

void orte_iof_sinks_close(void)
{
    for (struct orte_iof_sink *sink = sinks; sink; sink = sink->hh.next)
        orte_iof_close(sink, NULL, NULL);
}

void orte_iof_sinks_destroy(void)
{
    while (sinks) {
        struct outlet *outlet = sinks->outlet;
        sink_destroy(sinks);
        outlet_release(outlet);
    }
    orphaned = false;
}
