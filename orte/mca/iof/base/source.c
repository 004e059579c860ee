/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading the ranks' output, as fast as the HNP takes it. */
#include "opal/util/clock.h"
#include "orte/mca/iof/base/base.h"
#include "orte/mca/iof/base/lines.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    READ_SIZE = ORTE_IOF_WIDE_PIPE,
    STDIO_BLOCK = 4096,
    /* The kernel gives tiny pipes to a user who has too many large ones. */
    MOST_WIDE_PIPES = 32,
};

/* The rest of a line that was cut by a full stdio buffer comes only with the next buffer. */
static const double BUFFER_SECONDS = 60;

struct orte_iof_source {
    struct orte_iof_job *job;
    uint32_t rank;
    enum orte_iof_stream stream;
    int fd;
    struct event *event;
    struct orte_iof_lines lines;
    double patience;
    double shown; /* when anything was last passed on */
    bool wide, paused, cut_off;
    ssize_t remaining; /* once cut off */
    LIST_ENTRY(orte_iof_source) link;
    TAILQ_ENTRY(orte_iof_source) pause_link;
};

static unsigned wide_pipes;

static void send_output(struct orte_iof_job *job, struct orte_iof_chunk chunk)
{
    job->flows[chunk.stream].in_flight += chunk.size;
    orte_iof_send_to_hub(&(struct orte_iof_message){ORTE_IOF_OUTPUT, chunk});
}

void orte_iof_output(struct opal_name source, enum orte_iof_stream stream, const char *text)
{
    struct orte_iof_job *job = orte_iof_job_find(source.job);

    if (job && *text)
        send_output(job, (struct orte_iof_chunk){source, stream, text, strlen(text)});
}

static void emit(struct orte_iof_lines *lines, const char *bytes, size_t size)
{
    struct orte_iof_source *source = OPAL_CONTAINER_OF(lines, struct orte_iof_source, lines);
    struct opal_name name = {source->job->setup.job, source->rank};

    source->shown = opal_now();
    send_output(source->job, (struct orte_iof_chunk){name, source->stream, bytes, size});
}

static void source_close(struct orte_iof_source *source)
{
    if (source->paused)
        TAILQ_REMOVE(&source->job->flows[source->stream].paused, source, pause_link);
    LIST_REMOVE(source, link);
    event_free(source->event);
    close(source->fd);
    orte_iof_lines_end(&source->lines);
    wide_pipes -= source->wide;
    orte_iof_job_attend(source->job);
    free(source);
}

static void wait_for_output(struct orte_iof_source *source)
{
    if (!source->cut_off && source->lines.size == 0) {
        event_remove_timer(source->event);
        event_add(source->event, NULL);
        return;
    }
    struct timeval limit = opal_timeval(source->cut_off ? 0 : source->patience);
    event_add(source->event, &limit);
}

/* Whether the unfinished line looks like the end of a full buffer of text. stdio fills its buffer
 * neither for stderr nor for a terminal.
 */
static bool cut_by_buffer(const struct orte_iof_source *source, size_t size)
{
    const struct orte_iof_lines *lines = &source->lines;

    if (source->stream != ORTE_IOF_STDOUT || source->job->options.terminal.on_stdout)
        return false;
    return source->job->setup.size > 1 && size % STDIO_BLOCK == 0 && lines->size > 0 &&
           lines->size < STDIO_BLOCK && !lines->has_return && !memchr(lines->held, 0, lines->size);
}

static void take(struct orte_iof_source *source, const char *bytes, size_t size)
{
    const struct orte_iof_options *options = &source->job->options;
    struct orte_iof_lines *lines = &source->lines;

    orte_iof_lines_add(lines, bytes, size);
    /* A busy progress bar is never silent for long enough. */
    if (options->raw || (lines->has_return && opal_now() - source->shown > orte_iof_silence))
        orte_iof_lines_flush(lines);
    source->patience = cut_by_buffer(source, size) ? BUFFER_SECONDS : orte_iof_silence;
    source->remaining -= (ssize_t)size;
    if (size >= ORTE_IOF_BULK && !source->wide && wide_pipes < MOST_WIDE_PIPES) {
        orte_iof_widen_pipe(source->fd, ORTE_IOF_WIDE_PIPE);
        source->wide = true;
        wide_pipes++;
    }
}

/* It reads on a timeout too, so that the daemon's own delays never count as the rank's silence. */
static void on_ready(evutil_socket_t fd, short what, void *arg)
{
    static char bytes[READ_SIZE];
    struct orte_iof_source *source = arg;
    struct orte_iof_flow *flow = &source->job->flows[source->stream];

    if (flow->in_flight >= ORTE_IOF_WINDOW) {
        event_del(source->event);
        source->paused = true;
        TAILQ_INSERT_TAIL(&flow->paused, source, pause_link);
        return;
    }
    ssize_t size = read(fd, bytes, sizeof bytes);
    bool silent = size < 0 && errno == EAGAIN;
    if (size > 0)
        take(source, bytes, (size_t)size);
    else if (silent && (what & EV_TIMEOUT))
        orte_iof_lines_flush(&source->lines);

    if (source->cut_off ? size <= 0 || source->remaining <= 0 : size <= 0 && !silent)
        source_close(source);
    else
        wait_for_output(source);
}

int orte_iof_source_open(struct orte_iof_job *job, uint32_t rank, enum orte_iof_stream stream,
                         int fd)
{
    struct orte_iof_source *source = malloc(sizeof *source);
    struct event *event = event_new(opal_loop_base(), fd, EV_READ | EV_PERSIST, on_ready, source);

    if (!source || !event || event_add(event, NULL) != 0) {
        int status = opal_fail_errno("cannot watch the output of rank %u", rank);
        if (event)
            event_free(event);
        free(source);
        close(fd);
        return status;
    }
    *source = (struct orte_iof_source){job, rank, stream, fd, event, .shown = opal_now()};
    source->lines.emit = emit;
    source->lines.whole_characters = job->options.style.format != ORTE_IOF_TEXT;
    LIST_INSERT_HEAD(&job->sources, source, link);
    return OPAL_OK;
}

void orte_iof_on_output_taken(struct opal_name from, const struct orte_iof_message *message)
{
    struct orte_iof_job *job = orte_iof_job_find(message->chunk.source.job);
    struct orte_iof_source *source;

    if (!job)
        return;
    struct orte_iof_flow *flow = &job->flows[message->chunk.stream];
    flow->in_flight -= OPAL_MIN(flow->in_flight, message->count);
    while (flow->in_flight < ORTE_IOF_WINDOW && (source = TAILQ_FIRST(&flow->paused))) {
        TAILQ_REMOVE(&flow->paused, source, pause_link);
        source->paused = false;
        wait_for_output(source);
    }
}

void orte_iof_sources_cut_off(struct orte_iof_job *job)
{
    struct orte_iof_source *source;

    LIST_FOREACH(source, &job->sources, link) {
        int waiting = 0;
        ioctl(source->fd, FIONREAD, &waiting);
        /* A terminal holds more than it admits. */
        source->remaining = OPAL_MAX(waiting, READ_SIZE);
        source->cut_off = true;
        if (!source->paused)
            wait_for_output(source);
    }
}

void orte_iof_sources_destroy(struct orte_iof_job *job)
{
    for (struct orte_iof_source *next, *source = LIST_FIRST(&job->sources); source; source = next) {
        next = LIST_NEXT(source, link);
        source_close(source);
    }
}
