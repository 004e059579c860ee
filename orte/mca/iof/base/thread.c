/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads that wait for inherited descriptors and files. */
#include "orte/mca/iof/base/thread.h"

#include "opal/event/loop.h"
#include "opal/util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { PUMP_SIZE = 128 << 10, BACKGROUND_PAUSE_MS = 200 };

/* With every signal blocked, SIGPIPE, SIGXFSZ and SIGTTIN become errors of the call. */
static int start_thread(pthread_t *thread, void *(*run)(void *), void *arg)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(thread, NULL, run, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return errno ? opal_fail_errno("cannot start a thread for the standard streams") : OPAL_OK;
}

bool orte_iof_write_fully(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

void orte_iof_widen_pipe(int fd, int wanted)
{
    int size = fcntl(fd, F_GETPIPE_SZ);

    if (size > 0 && size < wanted)
        fcntl(fd, F_SETPIPE_SZ, wanted);
}

struct pump {
    int from, to;
    char bytes[PUMP_SIZE];
};

static bool in_background(int fd)
{
    pid_t foreground = tcgetpgrp(fd);
    return foreground > 0 && foreground != getpgrp();
}

/* Waits in poll rather than read, so as to take no more input once the pipe is closed. */
static bool pump_once(struct pump *pump)
{
    struct pollfd ends[] = {{pump->to, 0}, {pump->from, POLLIN}};

    if (poll(ends, 2, -1) < 0)
        return errno == EINTR;
    if (ends[0].revents)
        return false;
    ssize_t size = read(pump->from, pump->bytes, sizeof pump->bytes);
    if (size >= 0)
        return size > 0 && orte_iof_write_fully(pump->to, pump->bytes, (size_t)size);
    if (errno == EIO && in_background(pump->from))
        return poll(ends, 1, BACKGROUND_PAUSE_MS) <= 0;
    if (errno == EAGAIN || errno == EINTR)
        return true;
    /* As under nohup, a descriptor that is not open for reading stands for no input. */
    if (errno != EBADF)
        opal_warn("cannot read standard input: %s", strerror(errno));
    return false;
}

static void pump_destroy(struct pump *pump)
{
    close(pump->from);
    close(pump->to);
    free(pump);
}

static void *pump_run(void *pump)
{
    while (pump_once(pump))
        ;
    pump_destroy(pump);
    return NULL;
}

int orte_iof_pump_start(int fd, int *pipe_end)
{
    struct pump *pump = malloc(sizeof *pump);
    pthread_t thread;
    int ends[2];

    if (!pump || pipe2(ends, O_CLOEXEC) != 0) {
        free(pump);
        return opal_fail_errno("cannot forward standard input");
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    orte_iof_widen_pipe(ends[0], ORTE_IOF_WIDE_PIPE);
    pump->to = ends[1];
    pump->from = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int status = pump->from < 0 ? opal_fail_errno("cannot forward standard input")
                                : start_thread(&thread, pump_run, pump);
    if (status) {
        pump_destroy(pump);
        close(ends[0]);
        return status;
    }
    pthread_detach(thread);
    *pipe_end = ends[0];
    return OPAL_OK;
}

struct batch {
    FILE *stream;
    char *bytes;
    size_t size;
};

struct orte_iof_writer {
    struct orte_iof_store *store;
    orte_iof_stored_fn *stored;
    void *arg;
    struct batch batches[2];
    unsigned filling; /* the other batch is the thread's while busy */
    bool busy, has_thread;
    pthread_t thread; /* started by the first batch */
    sem_t work;
    atomic_bool stop;
    atomic_int users; /* the loop and the thread; the last to leave frees the writer */
    int finished_fd;
    struct event *finished;
    atomic_int error_number;
    char error_text[512];
};

static void writer_leave(struct orte_iof_writer *writer)
{
    if (--writer->users > 0)
        return;
    for (size_t i = 0; i < OPAL_COUNT_OF(writer->batches); i++) {
        if (writer->batches[i].stream)
            fclose(writer->batches[i].stream);
        free(writer->batches[i].bytes);
    }
    writer->store->destroy(writer->store);
    close(writer->finished_fd);
    sem_destroy(&writer->work);
    free(writer);
}

static void finish_batch(struct orte_iof_writer *writer, int status)
{
    int error_number = status ? errno : 0;

    if (status)
        snprintf(writer->error_text, sizeof writer->error_text, "%s", opal_error_text());
    writer->error_number = error_number;
    eventfd_write(writer->finished_fd, 1);
}

static void store_batch(struct orte_iof_writer *writer)
{
    const struct batch *batch = &writer->batches[!writer->filling];

    finish_batch(writer, writer->store->put(writer->store, batch->bytes, batch->size));
}

static void *writer_run(void *arg)
{
    struct orte_iof_writer *writer = arg;

    while (TEMP_FAILURE_RETRY(sem_wait(&writer->work)) == 0 && !writer->stop)
        store_batch(writer);
    writer_leave(writer);
    return NULL;
}

static void on_finished(evutil_socket_t fd, short what, void *arg)
{
    struct orte_iof_writer *writer = arg;
    eventfd_t count;

    if (eventfd_read(fd, &count) != 0)
        return;
    int error_number = writer->error_number;
    writer->busy = false;
    rewind(writer->batches[!writer->filling].stream);
    if (error_number)
        opal_error_set("%s", writer->error_text);
    writer->stored(writer->arg, error_number);
}

static bool writer_equip(struct orte_iof_writer *writer)
{
    sem_init(&writer->work, 0, 0);
    writer->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (writer->finished_fd < 0)
        return false;
    for (size_t i = 0; i < OPAL_COUNT_OF(writer->batches); i++) {
        struct batch *batch = &writer->batches[i];
        if (!(batch->stream = open_memstream(&batch->bytes, &batch->size)))
            return false;
        __fsetlocking(batch->stream, FSETLOCKING_BYCALLER);
    }
    writer->finished =
        event_new(opal_loop_base(), writer->finished_fd, EV_READ | EV_PERSIST, on_finished, writer);
    return writer->finished && event_add(writer->finished, NULL) == 0;
}

int orte_iof_writer_create(struct orte_iof_store *store, orte_iof_stored_fn *stored, void *arg,
                           struct orte_iof_writer **result)
{
    struct orte_iof_writer *writer = malloc(sizeof *writer);

    if (!writer) {
        store->destroy(store);
        return opal_fail_memory();
    }
    *writer = (struct orte_iof_writer){store, stored, arg, .users = 1};
    if (!writer_equip(writer)) {
        int status = opal_fail_errno("cannot prepare to write output");
        orte_iof_writer_destroy(writer);
        return status;
    }
    *result = writer;
    return OPAL_OK;
}

void orte_iof_writer_destroy(struct orte_iof_writer *writer)
{
    if (!writer)
        return;
    if (writer->finished)
        event_free(writer->finished);
    if (writer->has_thread) {
        writer->stop = true;
        sem_post(&writer->work);
        if (writer->busy)
            pthread_detach(writer->thread);
        else
            pthread_join(writer->thread, NULL);
    }
    writer_leave(writer);
}

FILE *orte_iof_writer_batch(const struct orte_iof_writer *writer)
{
    return writer->batches[writer->filling].stream;
}

bool orte_iof_writer_start(struct orte_iof_writer *writer)
{
    FILE *batch = orte_iof_writer_batch(writer);

    if (writer->busy)
        return false;
    writer->busy = true;
    writer->filling = !writer->filling;
    if (!writer->has_thread && start_thread(&writer->thread, writer_run, writer) == OPAL_OK) {
        writer->has_thread = true;
        writer->users++;
    }
    if (fflush(batch) != 0 || ferror(batch)) {
        errno = ENOMEM;
        finish_batch(writer, opal_fail_errno("cannot hold output"));
    } else if (writer->has_thread) {
        sem_post(&writer->work);
    } else { /* better that the loop waits than that the report of too many processes is lost */
        store_batch(writer);
    }
    return true;
}
