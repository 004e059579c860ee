/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing forwarded input to the ranks, and acknowledging it at the pace of the slowest. */
#include "orte/mca/iof/base/base.h"

#include <errno.h>
#include <event2/buffer.h>
#include <unistd.h>

struct orte_iof_feed {
    struct orte_iof_job *job;
    int fd;
    struct event *writable;
    struct evbuffer *queue;
    bool ended;
    LIST_ENTRY(orte_iof_feed) link;
};

static void feed_destroy(struct orte_iof_feed *feed)
{
    LIST_REMOVE(feed, link);
    if (feed->writable)
        event_free(feed->writable);
    if (feed->queue)
        evbuffer_free(feed->queue);
    close(feed->fd);
    free(feed);
}

static void acknowledge(struct orte_iof_job *job)
{
    struct orte_iof_message message = {ORTE_IOF_INPUT_TAKEN, .chunk.source.job = job->setup.job};
    const struct orte_iof_feed *feed;
    size_t longest = 0;

    LIST_FOREACH(feed, &job->feeds, link)
        longest = OPAL_MAX(longest, evbuffer_get_length(feed->queue));
    message.count = job->input_held - longest;
    if (LIST_EMPTY(&job->feeds))
        message.kind = ORTE_IOF_INPUT_REFUSED;
    else if (message.count < ORTE_IOF_WINDOW / 4)
        return;
    job->input_held = longest;
    orte_iof_send_to_hub(&message);
}

static void write_queue(struct orte_iof_feed *feed)
{
    bool broken = evbuffer_get_length(feed->queue) > 0 &&
                  evbuffer_write(feed->queue, feed->fd) < 0 && errno != EAGAIN;
    bool empty = evbuffer_get_length(feed->queue) == 0;

    if (broken || (empty && feed->ended))
        feed_destroy(feed);
    else if (!empty)
        event_add(feed->writable, NULL);
}

static void on_writable(evutil_socket_t fd, short what, void *arg)
{
    struct orte_iof_feed *feed = arg;
    struct orte_iof_job *job = feed->job;

    write_queue(feed);
    acknowledge(job);
}

int orte_iof_feed_open(struct orte_iof_job *job, int fd)
{
    struct orte_iof_feed *feed = malloc(sizeof *feed);

    if (!feed) {
        close(fd);
        return opal_fail_memory();
    }
    *feed = (struct orte_iof_feed){
        job, fd, event_new(opal_loop_base(), fd, EV_WRITE, on_writable, feed), evbuffer_new()};
    LIST_INSERT_HEAD(&job->feeds, feed, link);
    if (feed->writable && feed->queue)
        return OPAL_OK;
    feed_destroy(feed);
    return opal_fail_memory();
}

void orte_iof_on_input(struct opal_name from, const struct orte_iof_message *message)
{
    const struct orte_iof_chunk *chunk = &message->chunk;
    struct orte_iof_job *job = orte_iof_job_find(chunk->source.job);

    if (!job) {
        orte_iof_send_to_hub(
            &(struct orte_iof_message){ORTE_IOF_INPUT_REFUSED, .chunk.source = chunk->source});
        return;
    }
    job->input_held += chunk->size;
    for (struct orte_iof_feed *next, *feed = LIST_FIRST(&job->feeds); feed; feed = next) {
        next = LIST_NEXT(feed, link);
        feed->ended |= chunk->size == 0;
        if (!feed->ended && evbuffer_add(feed->queue, chunk->bytes, chunk->size) != 0) {
            orte_iof_output(chunk->source, ORTE_IOF_STDDIAG,
                            "Standard input ends early: no memory.\n");
            feed->ended = true;
        }
        write_queue(feed);
    }
    acknowledge(job);
}

void orte_iof_feeds_destroy(struct orte_iof_job *job)
{
    for (struct orte_iof_feed *next, *feed = LIST_FIRST(&job->feeds); feed; feed = next) {
        next = LIST_NEXT(feed, link);
        feed_destroy(feed);
    }
}
