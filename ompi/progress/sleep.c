/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/progress/sleep.h"

#include "ompi/mpit/event.h"
#include "ompi/progress/progress.h"
#include "opal/util/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WATCH_LIMIT = 8 };

uint64_t ompi_nanoseconds_asleep;

static struct ompi_doorbell private_bell;
static struct ompi_doorbell *bell = &private_bell;
static bool bell_taken; /* by a sleeping thread */

static int watched[WATCH_LIMIT], watch_count;
static int bell_pipe =
    -1; /* made for the first watch, and kept, since a peer may hold its number */

void ompi_sleep_use_doorbell(struct ompi_doorbell *shared)
{
    ompi_sleep_interrupt();
    bell = shared ? shared : &private_bell;
    ompi_core_show_presence(&bell->presence);
}

int ompi_sleep_watch(int fd)
{
    if (watch_count == WATCH_LIMIT)
        return opal_fail(OPAL_ERR_NO_RESOURCE, "cannot wait on over %d transports", WATCH_LIMIT);
    if (bell_pipe < 0) {
        int ends[2]; /* both stay open, or the pipe would read as closed */
        if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
            return opal_fail_errno("cannot make a pipe");
        bell_pipe = ends[0];
    }
    watched[watch_count++] = fd;
    ompi_sleep_interrupt();
    return OPAL_OK;
}

void ompi_sleep_unwatch(int fd)
{
    for (int i = 0; i < watch_count; i++)
        if (watched[i] == fd)
            watched[i] = watched[--watch_count];
}

bool ompi_sleep_has_sleeper(void)
{
    return bell_taken;
}

void ompi_sleep_interrupt(void)
{
    ompi_doorbell_ring(bell);
}

static bool sleep_on_futex(struct ompi_doorbell *armed, const struct timespec *limit)
{
    int depth = ompi_core_leave();
    long result = syscall(SYS_futex, &armed->state, FUTEX_WAIT, OMPI_ASLEEP_ON_FUTEX, limit);
    bool woken = result == 0 || errno == EAGAIN;
    ompi_core_return(depth);
    return woken;
}

static bool sleep_on_descriptors(const struct timespec *limit)
{
    struct pollfd fds[WATCH_LIMIT + 1] = {{.fd = bell_pipe, .events = POLLIN}};
    int count = 1;
    for (int i = 0; i < watch_count; i++)
        fds[count++] = (struct pollfd){.fd = watched[i], .events = POLLIN};

    int depth = ompi_core_leave();
    bool woken = ppoll(fds, (nfds_t)count, limit, NULL) > 0;
    ompi_core_return(depth);

    char rings[64];
    if (fds[0].revents)
        (void)!read(bell_pipe, rings, sizeof rings);
    return woken;
}

void ompi_sleep_arm(void)
{
    if (bell_taken)
        return;
    bell->pid = getpid();
    bell->pipe = bell_pipe;
    atomic_store(&bell->state, watch_count ? OMPI_ASLEEP_ON_PIPE : OMPI_ASLEEP_ON_FUTEX);
}

void ompi_sleep_disarm(void)
{
    if (!bell_taken)
        atomic_store(&bell->state, OMPI_AWAKE);
    ompi_lock_notify();
}

static bool sleep_on_doorbell(uint64_t nanoseconds)
{
    struct timespec limit = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    uint64_t start = opal_now_ns();
    bool woken = watch_count ? sleep_on_descriptors(&limit) : sleep_on_futex(bell, &limit);
    uint64_t slept = opal_now_ns() - start;
    ompi_nanoseconds_asleep += slept;
    ompi_event_raise(OMPI_EVENT_WAKE, (MPI_Count)slept);
    return woken;
}

bool ompi_sleep(uint64_t nanoseconds)
{
    if (bell_taken)
        return ompi_lock_wait(nanoseconds);
    bell_taken = true;
    bool woken = !ompi_progress_may_sleep() || atomic_load(&bell->state) == OMPI_AWAKE ||
                 sleep_on_doorbell(nanoseconds);
    bell_taken = false;
    return woken;
}
