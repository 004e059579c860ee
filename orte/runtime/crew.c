/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/crew.h"

#include "opal/util/compiler.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

static struct {
    void (*task)(void *arg, size_t index);
    void *arg;
    size_t count;
    atomic_size_t next;
} work;

static sem_t called, finished;
static size_t helpers;

static void take_part(void)
{
    for (size_t index; (index = work.next++) < work.count;)
        work.task(work.arg, index);
}

static void *help(void *unused)
{
    while (TEMP_FAILURE_RETRY(sem_wait(&called)) == 0) {
        take_part();
        sem_post(&finished);
    }
    return NULL;
}

/* Up to one for each other CPU. The work gets done with none, too. */
static size_t hire(size_t wanted)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        wanted = OPAL_MIN(wanted, (size_t)CPU_COUNT(&cpus) - 1);
    if (!helpers) {
        sem_init(&called, 0, 0);
        sem_init(&finished, 0, 0);
    }
    for (pthread_t thread; helpers < wanted && !pthread_create(&thread, NULL, help, NULL);)
        helpers++;
    return OPAL_MIN(helpers, wanted);
}

void orte_crew_share(size_t count, void (*task)(void *arg, size_t index), void *arg)
{
    size_t hired = count > 1 ? hire(count - 1) : 0;
    work.task = task;
    work.arg = arg;
    work.count = count;
    work.next = 0;
    for (size_t i = 0; i < hired; i++)
        sem_post(&called);
    take_part();
    for (size_t i = 0; i < hired; i++)
        if (sem_trywait(&called)) /* else that helper never came */
            TEMP_FAILURE_RETRY(sem_wait(&finished));
}
