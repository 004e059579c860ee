/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/ess/pmi/link.h"

#include "opal/util/clock.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Another thread may take in the end of a barrier, so a waiter looks again this often. */
enum { GLANCE_MS = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int fd = -1;
static struct evbuffer *input;
static bool in_barrier;

int link_open(int socket)
{
    fd = socket;
    return input || (input = evbuffer_new()) ? OPAL_OK : opal_fail_memory();
}

static bool await(short events, int milliseconds)
{
    return poll(&(struct pollfd){fd, events}, 1, milliseconds) > 0;
}

/* Slurm takes what one read gives it for one request, so the last must have been read. */
static int send_all(const char *text)
{
    for (int unread = 0; !ioctl(fd, SIOCOUTQ, &unread) && unread && !await(0, 1);)
        continue;
    for (size_t left = strlen(text); left;) {
        ssize_t sent = send(fd, text, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR && errno != EAGAIN)
            return opal_fail_errno("cannot write to the launcher's PMI-1 server");
        if (sent < 0)
            await(POLLOUT, -1);
        text += OPAL_MAX(sent, 0);
        left -= (size_t)OPAL_MAX(sent, 0);
    }
    return OPAL_OK;
}

/* The next answer that has arrived, other than the end of a barrier, or OPAL_ERR_NOT_FOUND. */
static int receive(struct orte_pmi1_message *message)
{
    for (;;) {
        int status = orte_pmi1_decode(input, message);
        if (!status && !strcmp(message->command, "barrier_out")) {
            in_barrier = false;
            free(message->text);
        } else if (status != OPAL_ERR_NOT_FOUND || !await(POLLIN, 0)) {
            return status;
        } else if (evbuffer_read(input, fd, -1) <= 0) {
            return opal_fail(OPAL_ERR_UNREACHABLE, "the launcher has closed its PMI-1 connection");
        }
    }
}

/* Slurm's name service says info=ok instead of rc=0. */
static int judge(const struct orte_pmi1_message *answer)
{
    const char *info = orte_pmi1_value(answer, "info"), *reason = orte_pmi1_value(answer, "msg");
    if (!orte_pmi1_number(answer, "rc", 0) && (!info || !strcmp(info, "ok")))
        return OPAL_OK;
    return opal_fail(OPAL_ERR_NOT_FOUND, "the launcher's %s is a refusal (%s)", answer->command,
                     reason ? reason : "no reason given");
}

int link_ask(struct orte_pmi1_message *reply, const char *format, ...)
{
    char *request;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&request, format, args);
    va_end(args);
    if (length < 0)
        return opal_fail_memory();
    struct orte_pmi1_message answer;
    pthread_mutex_lock(&lock);
    int status = send_all(request);
    if (!status)
        while ((status = receive(&answer)) == OPAL_ERR_NOT_FOUND)
            await(POLLIN, -1);
    pthread_mutex_unlock(&lock);
    free(request);
    if (status)
        return status;
    if ((status = judge(&answer)) || !reply)
        free(answer.text);
    else
        *reply = answer;
    return status;
}

int link_tell(const char *request)
{
    pthread_mutex_lock(&lock);
    int status = send_all(request);
    pthread_mutex_unlock(&lock);
    return status;
}

int link_barrier_start(void)
{
    pthread_mutex_lock(&lock);
    in_barrier = true;
    int status = send_all("cmd=barrier_in\n");
    pthread_mutex_unlock(&lock);
    return status;
}

int link_barrier_test(double seconds, bool *done)
{
    double deadline = opal_now() + seconds;
    for (;;) {
        struct orte_pmi1_message stray;
        pthread_mutex_lock(&lock);
        int status = receive(&stray);
        *done = !in_barrier;
        pthread_mutex_unlock(&lock);
        if (!status)
            free(stray.text);
        else if (status != OPAL_ERR_NOT_FOUND)
            return status;
        double left = seconds < 0 ? GLANCE_MS : (deadline - opal_now()) * 1e3;
        if (*done || left <= 0)
            return OPAL_OK;
        await(POLLIN, (int)OPAL_MIN(left + 1, GLANCE_MS));
    }
}
