/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/progress/doorbell.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opening the pipe each time keeps descriptors from growing with the peers. If that fails, the
 * sleeper's time limit wakes it.
 */
static void write_to_pipe(const struct ompi_doorbell *bell)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", bell->pid, bell->pipe);
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC); /* being a reader rules out SIGPIPE */
    if (fd < 0)
        return;
    (void)!write(fd, "", 1); /* a full pipe wakes the sleeper too */
    close(fd);
}

void ompi_doorbell_wake(struct ompi_doorbell *bell)
{
    uint32_t state = atomic_exchange(&bell->state, OMPI_AWAKE);
    if (state == OMPI_ASLEEP_ON_FUTEX)
        syscall(SYS_futex, &bell->state, FUTEX_WAKE, 1, NULL, NULL, 0);
    else if (state == OMPI_ASLEEP_ON_PIPE)
        write_to_pipe(bell);
}
