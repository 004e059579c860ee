/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying output to its sinks. Daemons get credit back only while those keep up. */
#include "orte/cmdline/ranges.h"
#include "orte/mca/iof/hnp/hnp.h"

#include <errno.h>
#include <string.h>
#include <utlist.h>

/* How far an observer may fall behind. */
enum { OBSERVER_BACKLOG = 8 << 20 };

static const double SHORTEST_HURRY_SECONDS = 0.5;

static bool holds_job_back(const struct subscriber *subscriber, unsigned streams, uint64_t limit)
{
    return !subscriber->observer && !subscriber->failed && (subscriber->streams & streams) &&
           subscriber->backlog > limit;
}

static bool any_behind(const struct channel *channel, unsigned streams, uint64_t limit)
{
    const struct subscriber *subscriber;

    DL_FOREACH(channel->subscribers, subscriber)
        if (holds_job_back(subscriber, streams, limit))
            return true;
    return false;
}

/* A spawned job does not wait for the sinks that it shares: they outlast it. */
bool orte_iof_hnp_flushed(struct orte_iof_job *job)
{
    return !any_behind(orte_iof_hnp_find(job->setup.job), ~0u, 0);
}

static void pay(const struct channel *channel, struct debt *debt, enum orte_iof_stream stream)
{
    struct orte_iof_message credit = {
        ORTE_IOF_OUTPUT_TAKEN, {{channel->id}, stream}, .count = debt->bytes[stream]};
    unsigned bit = ORTE_IOF_BIT(stream);

    if (credit.count < ORTE_IOF_WINDOW / 4 || any_behind(channel, bit, ORTE_IOF_WINDOW) ||
        any_behind(channel->root, bit, ORTE_IOF_WINDOW))
        return;
    debt->bytes[stream] = 0;
    orte_iof_send(orte_iof_hnp_daemon(debt->daemon), &credit);
}

static void resume_job(const struct channel *channel)
{
    for (struct debt *debt = channel->debts; debt; debt = debt->hh.next)
        for (enum orte_iof_stream stream = 0; stream < ORTE_IOF_STREAM_COUNT; stream++)
            pay(channel, debt, stream);
    if (channel->job)
        orte_iof_job_attend(channel->job);
}

/* A sink has caught up, or no longer counts. */
static void resume(const struct channel *channel)
{
    const struct channel *spawned;

    resume_job(channel);
    DL_FOREACH(channel->spawned, spawned)
        resume_job(spawned);
}

static void report_missed(const struct channel *channel, struct subscriber *subscriber)
{
    struct orte_iof_message notice = {
        ORTE_IOF_MISSED, {{channel->id}}, subscriber->sink, subscriber->missed};

    subscriber->missed = 0;
    if (notice.count > 0)
        orte_iof_send(subscriber->owner, &notice);
}

static bool wants(const struct channel *channel, const struct subscriber *subscriber,
                  const struct orte_iof_chunk *chunk)
{
    if (subscriber->failed || !(subscriber->streams & ORTE_IOF_BIT(chunk->stream)))
        return false;
    if (!subscriber->ranks || chunk->stream == ORTE_IOF_STDDIAG)
        return true;
    return opal_jobid_equal(chunk->source.job, channel->id) &&
           orte_ranges_contain(subscriber->ranks, chunk->source.vpid);
}

static void deliver(const struct channel *channel, const struct orte_iof_chunk *chunk)
{
    struct subscriber *subscriber;

    DL_FOREACH(channel->subscribers, subscriber) {
        if (!wants(channel, subscriber, chunk))
            continue;
        if (subscriber->observer && subscriber->backlog > OBSERVER_BACKLOG) {
            subscriber->missed += chunk->size;
            continue;
        }
        subscriber->backlog += chunk->size;
        orte_iof_send(subscriber->owner,
                      &(struct orte_iof_message){ORTE_IOF_DELIVER, *chunk, subscriber->sink});
    }
}

void orte_iof_hnp_on_output(struct opal_name from, const struct orte_iof_message *message)
{
    const struct orte_iof_chunk *chunk = &message->chunk;
    struct channel *channel = orte_iof_hnp_find(chunk->source.job);
    struct debt *debt;

    if (!channel || !channel->job)
        return;
    deliver(channel, chunk);
    if (channel->root != channel)
        deliver(channel->root, chunk);

    HASH_FIND(hh, channel->debts, &from.vpid, sizeof from.vpid, debt);
    if (!debt && (debt = calloc(1, sizeof *debt))) {
        debt->daemon = from.vpid;
        OPAL_HASH_ADD_OR_FREE(channel->debts, daemon, sizeof debt->daemon, debt);
    }
    if (!debt) {
        orte_iof_job_sink_failed(channel->job, ENOMEM, NULL);
        return;
    }
    debt->bytes[chunk->stream] += chunk->size;
    pay(channel, debt, chunk->stream);
}

static void fail_jobs(struct channel *channel, int error_number, const char *text, size_t size)
{
    const struct channel *spawned;

    if (channel->error_number)
        return;
    channel->error_number = error_number;
    channel->error_text = size > 0 ? strndup(text, size) : NULL;
    if (channel->job)
        orte_iof_job_sink_failed(channel->job, error_number, channel->error_text);
    DL_FOREACH(channel->spawned, spawned)
        orte_iof_job_sink_failed(spawned->job, error_number, channel->error_text);
}

void orte_iof_hnp_on_pull(struct opal_name from, const struct orte_iof_message *message)
{
    const struct orte_iof_chunk *list = &message->chunk;
    struct channel *channel = orte_iof_hnp_channel(list->source.job);
    struct subscriber *subscriber = calloc(1, sizeof *subscriber);

    if (!channel || !subscriber ||
        (list->size > 0 && !(subscriber->ranks = strndup(list->bytes, list->size)))) {
        opal_error_set_no_memory();
        free(subscriber);
        orte_iof_hnp_release(channel);
        return;
    }
    subscriber->owner = from;
    subscriber->sink = message->sink;
    subscriber->streams = (unsigned)message->count;
    subscriber->observer = message->kind == ORTE_IOF_OBSERVE;
    DL_APPEND(channel->subscribers, subscriber);
}

static struct subscriber *find_subscriber(const struct channel *channel, struct opal_name owner,
                                          uint32_t sink)
{
    struct subscriber *subscriber = channel ? channel->subscribers : NULL;

    while (subscriber && !(subscriber->sink == sink && opal_name_equal(subscriber->owner, owner)))
        subscriber = subscriber->next;
    return subscriber;
}

void orte_iof_hnp_on_written(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_find(message->chunk.source.job);
    struct subscriber *subscriber = find_subscriber(channel, from, message->sink);

    if (!subscriber)
        return;
    subscriber->backlog -= OPAL_MIN(subscriber->backlog, message->count);
    subscriber->moved = true;
    report_missed(channel, subscriber);
    resume(channel);
}

void orte_iof_hnp_on_failed(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_find(message->chunk.source.job);
    struct subscriber *subscriber = find_subscriber(channel, from, message->sink);

    if (!subscriber)
        return;
    subscriber->failed = true;
    if (!subscriber->observer)
        fail_jobs(channel, (int)message->count, message->chunk.bytes, message->chunk.size);
    resume(channel);
}

static void unsubscribe(struct channel *channel, struct subscriber *subscriber)
{
    DL_DELETE(channel->subscribers, subscriber);
    free(subscriber->ranks);
    free(subscriber);
    resume(channel);
}

void orte_iof_hnp_on_close(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_find(message->chunk.source.job);
    struct subscriber *subscriber = find_subscriber(channel, from, message->sink);

    if (subscriber) {
        report_missed(channel, subscriber);
        unsubscribe(channel, subscriber);
        orte_iof_hnp_release(channel);
    }
    orte_iof_send(from, &(struct orte_iof_message){ORTE_IOF_CLOSED, .sink = message->sink});
}

void orte_iof_hnp_output_lost(struct channel *channel, struct opal_name peer)
{
    struct subscriber *subscriber, *next;

    DL_FOREACH_SAFE(channel->subscribers, subscriber, next)
        if (opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, subscriber->owner, peer) == 0)
            unsubscribe(channel, subscriber);
}

/* A sink that has written nothing for a whole period becomes an observer. */
static void give_up_on_stalled(struct channel *channel)
{
    struct subscriber *subscriber;

    DL_FOREACH(channel->subscribers, subscriber) {
        if (subscriber->backlog > 0 && !subscriber->moved)
            subscriber->observer = true;
        subscriber->moved = subscriber->backlog == 0;
    }
    resume(channel);
}

static void on_hurry(evutil_socket_t fd, short what, void *arg)
{
    struct channel *channel = arg;

    give_up_on_stalled(channel);
    if (channel->root != channel && !channel->root->hurry)
        give_up_on_stalled(channel->root);
}

void orte_iof_hnp_hurry(struct opal_jobid job, double seconds)
{
    struct channel *channel = orte_iof_hnp_find(job);
    struct timeval period = opal_timeval(OPAL_MAX(seconds, SHORTEST_HURRY_SECONDS));
    struct subscriber *subscriber;

    if (!channel || !channel->job)
        return;
    DL_FOREACH(channel->subscribers, subscriber)
        subscriber->moved = subscriber->backlog == 0;
    if (!channel->hurry)
        channel->hurry = event_new(opal_loop_base(), -1, EV_PERSIST, on_hurry, channel);
    if (channel->hurry)
        event_add(channel->hurry, &period);
}

void orte_iof_hnp_output_close(struct channel *channel)
{
    struct subscriber *subscriber;
    struct debt *debt, *next;

    DL_FOREACH(channel->subscribers, subscriber)
        report_missed(channel, subscriber);
    HASH_ITER(hh, channel->debts, debt, next) {
        HASH_DEL(channel->debts, debt);
        free(debt);
    }
    if (channel->hurry)
        event_free(channel->hurry);
    channel->hurry = NULL;
}
