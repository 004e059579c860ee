/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading a descriptor that was pushed as a job's stdin, as far as the HNP wants it. */
#include "orte/mca/iof/base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { READ_SIZE = 128 << 10 };

struct input {
    struct opal_jobid job;
    int fd;
    bool was_blocking;
    struct event *readable; /* on the pump's pipe, once input is wanted */
    uint64_t credit;
    UT_hash_handle hh;
};

static struct input *inputs;

static struct input *find(struct opal_jobid job)
{
    struct input *input;

    HASH_FIND(hh, inputs, &job, sizeof job, input);
    return input;
}

static void input_close(struct input *input)
{
    int flags = fcntl(input->fd, F_GETFL);

    /* A rank that was given the descriptor itself may have changed it. */
    if (input->was_blocking && flags >= 0 && (flags & O_NONBLOCK))
        fcntl(input->fd, F_SETFL, flags & ~O_NONBLOCK);
    if (input->readable) {
        int pipe_end = event_get_fd(input->readable);
        event_free(input->readable);
        close(pipe_end);
    }
    HASH_DEL(inputs, input);
    free(input);
}

static void offer(struct opal_jobid job, const char *bytes, size_t size)
{
    orte_iof_send_to_hub(
        &(struct orte_iof_message){ORTE_IOF_OFFER, {{job}, ORTE_IOF_STDIN, bytes, size}});
}

static void input_end(struct input *input)
{
    struct opal_jobid job = input->job;

    input_close(input);
    offer(job, NULL, 0);
}

static void on_readable(evutil_socket_t fd, short what, void *arg)
{
    static char bytes[READ_SIZE];
    struct input *input = arg;
    ssize_t size = read(fd, bytes, OPAL_MIN(sizeof bytes, input->credit));

    if (size > 0) {
        input->credit -= (size_t)size;
        if (input->credit == 0)
            event_del(input->readable);
        offer(input->job, bytes, (size_t)size);
    } else if (size == 0 || errno != EAGAIN) {
        input_end(input);
    }
}

static int start_reading(struct input *input)
{
    int pipe_end;

    int status = orte_iof_pump_start(input->fd, &pipe_end);
    if (status)
        return status;
    input->readable =
        event_new(opal_loop_base(), pipe_end, EV_READ | EV_PERSIST, on_readable, input);
    if (input->readable)
        return OPAL_OK;
    close(pipe_end);
    return opal_fail_memory();
}

/* The job must not take this for the end of its input. */
static void give_up(struct input *input)
{
    const char *why = opal_error_text();
    struct orte_iof_chunk chunk = {{input->job}, ORTE_IOF_STDIN, why, strlen(why)};

    input_close(input);
    orte_iof_send_to_hub(&(struct orte_iof_message){ORTE_IOF_NO_OFFER, chunk});
}

void orte_iof_on_wanted(struct opal_name from, const struct orte_iof_message *message)
{
    struct input *input = find(message->chunk.source.job);

    if (!input)
        return;
    if (message->count == 0) {
        input_close(input);
    } else if (!input->readable && start_reading(input) != OPAL_OK) {
        give_up(input);
    } else {
        input->credit += message->count;
        event_add(input->readable, NULL);
    }
}

void orte_iof_on_returned(struct opal_name from, const struct orte_iof_message *message)
{
    const struct input *input = find(message->chunk.source.job);

    if (input)
        lseek(input->fd, (off_t)message->count, SEEK_SET);
}

/* Only files and unnamed pipes behave the same when they are opened again. */
static bool describe_loan(int fd, struct orte_iof_loan *loan)
{
    struct stat file;
    struct statfs system;

    if (fstat(fd, &file) != 0)
        return false;
    *loan = (struct orte_iof_loan){getpid(), fd, lseek(fd, 0, SEEK_CUR), file.st_dev, file.st_ino};
    return S_ISREG(file.st_mode) || (fstatfs(fd, &system) == 0 && system.f_type == PIPEFS_MAGIC);
}

int orte_iof_input_open(struct opal_jobid job, int fd)
{
    int flags = fcntl(fd, F_GETFL);

    if (flags < 0)
        return opal_fail_errno("cannot read descriptor %d", fd);
    if (find(job))
        return opal_fail(OPAL_ERR_EXISTS, "job %u already has its input", job.local);
    struct input *input = malloc(sizeof *input);
    if (!input)
        return opal_fail_memory();
    *input = (struct input){job, fd, .was_blocking = !(flags & O_NONBLOCK)};
    if (!OPAL_HASH_ADD_OR_FREE(inputs, job, sizeof job, input))
        return opal_fail_memory();
    struct orte_iof_loan loan;
    size_t size = describe_loan(fd, &loan) ? sizeof loan : 0;
    orte_iof_send_to_hub(
        &(struct orte_iof_message){ORTE_IOF_PUSH, {{job}, ORTE_IOF_STDIN, (char *)&loan, size}});
    return OPAL_OK;
}

int orte_iof_input_descriptor(struct opal_jobid job)
{
    const struct input *input = find(job);
    return input ? input->fd : -1;
}

void orte_iof_withdraw_input(struct opal_jobid job)
{
    struct input *input = find(job);

    if (input)
        input_end(input);
}

void orte_iof_inputs_close(void)
{
    while (inputs)
        input_end(inputs);
}
