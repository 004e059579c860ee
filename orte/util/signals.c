/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking signals on a thread of their own. */
#include "orte/util/signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

static sigset_t held;
static void (*action)(int signal_number);
static pthread_mutex_t acting = PTHREAD_MUTEX_INITIALIZER;

void orte_util_hold_signals(const int *signals)
{
    struct sigaction before;

    sigemptyset(&held);
    for (; *signals; signals++)
        if (sigaction(*signals, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaddset(&held, *signals);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

static void *watch(void *unused)
{
    for (int signal_number; sigwait(&held, &signal_number) == 0;) {
        pthread_mutex_lock(&acting);
        if (action)
            action(signal_number);
        pthread_mutex_unlock(&acting);
    }
    return NULL;
}

int orte_util_watch_signals(void (*act)(int signal_number))
{
    pthread_t thread;

    action = act;
    if ((errno = pthread_create(&thread, NULL, watch, NULL)))
        return opal_fail_errno("cannot start a thread for signals");
    pthread_detach(thread);
    return OPAL_OK;
}

void orte_util_unwatch_signals(void)
{
    pthread_mutex_lock(&acting);
    action = NULL;
    pthread_mutex_unlock(&acting);
}
