/* SPDX-License-Identifier: BSD-3-Clause */
/* The keeper: a small process that outlives a killed daemon just long enough to kill its children.
 * The two share a bitmap of process ids, so guarding one costs no system call.
 */
#include "orte/runtime/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { PID_LIMIT = 1 << 22, WORD_BITS = 64 }; /* the kernel's PID_MAX_LIMIT */

static _Atomic uint64_t *guarded;
static int lifeline = -1;

_Noreturn static void keep(int daemon)
{
    setsid();
    prctl(PR_SET_NAME, "orte-keeper");
    dup2(daemon, 0);
    closefrom(1);
    while (read(0, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    for (pid_t first = 0; first < PID_LIMIT; first += WORD_BITS) {
        for (uint64_t bits = guarded[first / WORD_BITS]; bits; bits &= bits - 1) {
            pid_t pid = first + __builtin_ctzll(bits);
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL);
        }
    }
    _exit(0);
}

static void on_keeper_exit(struct orte_child *child, int wait_status)
{
    child->pid = 0;
}

static struct orte_child keeper = {.exited = on_keeper_exit};

int orte_keeper_start(void)
{
    int ends[2];
    guarded = mmap(NULL, PID_LIMIT / 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (guarded == MAP_FAILED || pipe2(ends, O_CLOEXEC))
        return opal_fail_errno("cannot start the keeper process");
    keeper.pid = fork();
    if (keeper.pid == 0)
        keep(ends[0]);
    int status = keeper.pid < 0 ? opal_fail_errno("cannot start the keeper process") : OPAL_OK;
    close(ends[0]);
    lifeline = ends[1];
    return status ? status : orte_child_adopt(&keeper);
}

void orte_keeper_guard(pid_t pid, bool guard)
{
    if (pid <= 1 || pid >= PID_LIMIT)
        return;
    uint64_t bit = UINT64_C(1) << pid % WORD_BITS;
    if (guard)
        guarded[pid / WORD_BITS] |= bit;
    else
        guarded[pid / WORD_BITS] &= ~bit;
}

void orte_keeper_stop(void)
{
    if (keeper.pid > 0)
        orte_child_kill(&keeper);
    if (lifeline >= 0)
        close(lifeline);
    lifeline = -1;
}
