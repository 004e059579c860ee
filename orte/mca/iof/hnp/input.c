/* SPDX-License-Identifier: BSD-3-Clause */
/* Passing a job's input from its one source to the daemons, at the pace of the slowest. */
#include "orte/mca/iof/hnp/hnp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINISHED UINT64_MAX

static void want(const struct channel *channel, struct opal_name source, uint64_t count)
{
    orte_iof_send(source,
                  &(struct orte_iof_message){ORTE_IOF_WANTED, {{channel->id}}, .count = count});
}

static void dismiss_source(struct channel *channel)
{
    if (!channel->input.pushed)
        return;
    channel->input.pushed = false;
    want(channel, channel->input.source, 0);
}

static void grant(struct channel *channel)
{
    struct input *input = &channel->input;
    uint64_t slowest = FINISHED;

    if (!input->pushed || input->handed_over)
        return;
    for (uint32_t i = 0; i < input->reader_count; i++)
        slowest = OPAL_MIN(slowest, input->readers[i].taken);
    if (slowest == FINISHED) {
        dismiss_source(channel);
    } else if (slowest + ORTE_IOF_WINDOW > input->granted) {
        uint64_t more = slowest + ORTE_IOF_WINDOW - input->granted;
        input->granted += more;
        want(channel, input->source, more);
    }
}

static void distribute(const struct channel *channel, const char *bytes, size_t size)
{
    const struct input *input = &channel->input;
    struct orte_iof_message message = {
        ORTE_IOF_INPUT, {{channel->id, OPAL_ID_WILDCARD}, ORTE_IOF_STDIN, bytes, size}};

    for (uint32_t i = 0; i < input->reader_count; i++)
        if (input->readers[i].taken != FINISHED)
            orte_iof_send(orte_iof_hnp_daemon(input->readers[i].daemon), &message);
}

static void end_input(struct channel *channel)
{
    channel->input.pushed = false;
    distribute(channel, NULL, 0);
}

void orte_iof_hnp_on_push(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_channel(message->chunk.source.job);

    if (!channel)
        return;
    if (channel->input.pushed || channel->input.started) {
        want(channel, from, 0);
        return;
    }
    channel->input.pushed = true;
    channel->input.source = from;
    if (message->chunk.size == sizeof channel->input.loan)
        memcpy(&channel->input.loan, message->chunk.bytes, message->chunk.size);
}

static int borrow(struct input *input)
{
    const struct orte_iof_loan *loan = &input->loan;
    struct stat file;
    char path[64];

    snprintf(path, sizeof path, "/proc/%jd/fd/%jd", (intmax_t)loan->pid, (intmax_t)loan->fd);
    if (stat(path, &file) != 0 || file.st_dev != loan->device || file.st_ino != loan->inode)
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    fcntl(fd, F_SETFL, 0);
    if (S_ISREG(file.st_mode) && (lseek(fd, loan->offset, SEEK_SET) < 0 ||
                                  (input->borrowed = fcntl(fd, F_DUPFD_CLOEXEC, 3)) < 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* A rank is not in the terminal's foreground, so it could not read from one. */
int orte_iof_hnp_take_stdin(struct opal_jobid job)
{
    struct input *input = &orte_iof_hnp_find(job)->input;
    int fd = orte_iof_input_descriptor(job);

    input->borrowed = -1;
    if (fd >= 0)
        fd = isatty(fd) ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 3);
    else if (input->pushed && input->loan.pid)
        fd = borrow(input);
    input->handed_over = fd >= 0;
    return fd;
}

static void give_back(struct channel *channel)
{
    struct input *input = &channel->input;

    if (!input->handed_over || input->borrowed < 0)
        return;
    uint64_t offset = (uint64_t)lseek(input->borrowed, 0, SEEK_CUR);
    if (input->pushed)
        orte_iof_send(input->source, &(struct orte_iof_message){
                                         ORTE_IOF_RETURNED, {{channel->id}}, .count = offset});
    close(input->borrowed);
    input->borrowed = -1;
}

void orte_iof_hnp_stop_input(struct opal_jobid job)
{
    struct channel *channel = orte_iof_hnp_find(job);

    give_back(channel);
    dismiss_source(channel);
}

void orte_iof_hnp_start_input(struct opal_jobid job, const uint32_t *daemons, uint32_t count)
{
    struct channel *channel = orte_iof_hnp_find(job);

    if (!channel || !channel->job || channel->input.started)
        return;
    struct input *input = &channel->input;
    input->started = true;
    if (count > 0 && !(input->readers = calloc(count, sizeof *input->readers))) {
        orte_iof_job_sink_failed(channel->job, ENOMEM, NULL);
        return;
    }
    for (input->reader_count = 0; input->reader_count < count; input->reader_count++)
        input->readers[input->reader_count].daemon = daemons[input->reader_count];
    if (input->pushed)
        grant(channel);
    else
        end_input(channel);
}

void orte_iof_hnp_on_offer(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_find(message->chunk.source.job);

    if (!channel || !channel->input.pushed || !opal_name_equal(channel->input.source, from))
        return;
    if (message->chunk.size > 0) {
        distribute(channel, message->chunk.bytes, message->chunk.size);
    } else {
        end_input(channel);
        orte_iof_hnp_release(channel);
    }
}

void orte_iof_hnp_on_no_offer(struct opal_name from, const struct orte_iof_message *message)
{
    const struct orte_iof_chunk *why = &message->chunk;
    const struct channel *channel = orte_iof_hnp_find(why->source.job);
    char *text = why->size > 0 ? strndup(why->bytes, why->size) : NULL;

    if (channel && channel->job)
        orte_iof_job_sink_failed(channel->job, EIO, text);
    free(text);
}

static void advance(struct channel *channel, struct opal_name daemon, uint64_t count)
{
    const struct input *input = &channel->input;

    for (uint32_t i = 0; i < input->reader_count; i++) {
        struct reader *reader = &input->readers[i];
        if (reader->taken != FINISHED &&
            opal_name_equal(orte_iof_hnp_daemon(reader->daemon), daemon)) {
            reader->taken = count == FINISHED ? FINISHED : reader->taken + count;
            grant(channel);
        }
    }
}

void orte_iof_hnp_on_input_taken(struct opal_name from, const struct orte_iof_message *message)
{
    struct channel *channel = orte_iof_hnp_find(message->chunk.source.job);

    if (channel)
        advance(channel, from, message->kind == ORTE_IOF_INPUT_TAKEN ? message->count : FINISHED);
}

void orte_iof_hnp_input_lost(struct channel *channel, struct opal_name peer)
{
    if (channel->input.pushed &&
        opal_name_compare(OPAL_NAME_ALL | OPAL_NAME_WILD, channel->input.source, peer) == 0)
        end_input(channel);
    advance(channel, peer, FINISHED);
}

void orte_iof_hnp_input_close(struct channel *channel)
{
    orte_iof_hnp_stop_input(channel->id);
    free(channel->input.readers);
    channel->input = (struct input){0};
}
