/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/child.h"

#include "opal/event/loop.h"
#include "orte/runtime/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const int orte_forwarded_signals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
                                      SIGALRM, SIGABRT, SIGXCPU, SIGTSTP, SIGCONT, 0};

static struct orte_child *living;
static sigset_t watched, inherited_mask;
static struct rlimit inherited_limit;
static struct event *signals;
static void (*signal_received)(int signal);

/* The daemon has no signal handlers, so that none can run in a child that shares its memory. */
static void block_signals(void)
{
    sigemptyset(&watched);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; orte_forwarded_signals[i]; i++) {
        int number = orte_forwarded_signals[i];
        if (signal(number, SIG_DFL) == SIG_IGN && number == SIGHUP)
            signal(number, SIG_IGN); /* under nohup */
        else
            sigaddset(&watched, number);
    }
    sigset_t blocked = watched;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &inherited_mask);
}

/* The table of descriptors takes many milliseconds to grow once the process has a second thread. */
static void make_room_for(size_t descriptors)
{
    int fd = fcntl(0, F_DUPFD_CLOEXEC, (int)descriptors - 1);
    if (fd >= 0)
        close(fd);
}

int orte_open_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return opal_fail_errno("cannot open /dev/null");
    return OPAL_OK;
}

int orte_children_prepare(void)
{
    int status = orte_open_standard_descriptors();
    if (status)
        return status;
    getrlimit(RLIMIT_NOFILE, &inherited_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){inherited_limit.rlim_max, inherited_limit.rlim_max});
    make_room_for(OPAL_MIN(inherited_limit.rlim_max, 1024));
    block_signals();
    /* What a rank leaves behind comes to us, so that its group empties even without an init. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return orte_keeper_start();
}

int orte_check_descriptors(size_t count)
{
    make_room_for(count);
    if (count <= inherited_limit.rlim_max)
        return OPAL_OK;
    return opal_fail(OPAL_ERR_NO_RESOURCE,
                     "its ranks need %zu file descriptors in the daemon, but the hard limit is %ju "
                     "(see ulimit -Hn)",
                     count, (uintmax_t)inherited_limit.rlim_max);
}

static bool reap(pid_t wanted)
{
    int wait_status;
    pid_t pid = waitpid(wanted, &wait_status, WNOHANG);
    struct orte_child *child;
    HASH_FIND(hh, living, &pid, sizeof pid, child);
    if (child) {
        HASH_DEL(living, child);
        child->exited(child, wait_status);
    }
    return pid > 0;
}

void orte_children_reap(void)
{
    while (reap(-1))
        continue;
}

static void on_signal(evutil_socket_t fd, short what, void *arg)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo != SIGCHLD) {
        if (signal_received)
            signal_received((int)info.ssi_signo);
        return;
    }
    /* Signals merge, and the one that is kept names the child that ended first. */
    if (info.ssi_pid)
        reap((pid_t)info.ssi_pid);
    orte_children_reap();
}

int orte_children_open(void)
{
    int fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        return opal_fail_errno("cannot watch for signals");
    signals = event_new(opal_loop_base(), fd, EV_READ | EV_PERSIST, on_signal, NULL);
    return signals && !event_add(signals, NULL) ? OPAL_OK : opal_fail_memory();
}

void orte_children_close(void)
{
    orte_keeper_stop();
    while (living)
        orte_child_kill(living);
    if (signals) {
        int fd = event_get_fd(signals);
        event_free(signals);
        close(fd);
    }
    signals = NULL;
}

void orte_signals_watch(void (*received)(int signal))
{
    signal_received = received;
}

/* What a child, which shares our memory until it execs, reads and writes. */
struct birth {
    const struct orte_exec *exec;
    cpu_set_t *cpus;
    size_t cpus_size;
    pid_t pid;
    const char *failed_step;
    int error;
};

static const char executing[] = "execute";

/* Returns the step that failed. */
static const char *become(const struct birth *birth)
{
    const struct orte_exec *exec = birth->exec;
    if (exec->own_session ? setsid() < 0 : setpgid(0, 0))
        return "make a process group for";
    orte_keeper_guard(getpid(), true);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* in case the keeper is killed along with the daemon */
    if (birth->cpus && sched_setaffinity(0, birth->cpus_size, birth->cpus))
        return "bind";
    if (exec->directory && chdir(exec->directory))
        return "enter the working directory of";
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(exec->stdio[fd], fd) < 0)
            return "pass the standard streams to";
    if (exec->file_modes)
        umask(~exec->file_modes & ACCESSPERMS);
    if (exec->extra_fd >= 0)
        fcntl(exec->extra_fd, F_SETFD, 0);
    if (inherited_limit.rlim_cur != inherited_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &inherited_limit);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvpe(exec->path, exec->argv, exec->env);
    return executing;
}

/* posix_spawn() can set neither the affinity nor a limit, and fork() copies the page tables. */
static OPAL_NOINLINE void give_birth(void *births, size_t index)
{
    struct birth *birth = (struct birth *)births + index;
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        // NOLINTBEGIN(clang-analyzer-unix.Vfork)
        const char *step = become(birth);
        *(const char *volatile *)&birth->failed_step = step;
        *(volatile int *)&birth->error = errno;
        // NOLINTEND(clang-analyzer-unix.Vfork)
        _exit(127);
    }
    if (pid < 0) {
        birth->failed_step = "make a process for";
        birth->error = errno;
    }
    birth->pid = pid;
}

static int convert_cpus(hwloc_const_bitmap_t cpus, struct birth *birth)
{
    size_t count = (size_t)hwloc_bitmap_last(cpus) + 1;
    if (!(birth->cpus = CPU_ALLOC(count)))
        return opal_fail_memory();
    birth->cpus_size = CPU_ALLOC_SIZE(count);
    CPU_ZERO_S(birth->cpus_size, birth->cpus);
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
        CPU_SET_S(cpu, birth->cpus_size, birth->cpus);
    return OPAL_OK;
}

static void kill_and_reap(pid_t pid)
{
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    orte_keeper_guard(pid, false);
    waitpid(pid, NULL, 0);
}

int orte_child_adopt(struct orte_child *child)
{
    if (OPAL_HASH_ADD(living, pid, sizeof child->pid, child))
        return OPAL_OK;
    kill_and_reap(child->pid);
    child->pid = 0;
    return opal_fail_memory();
}

static int explain_failure(const struct birth *birth)
{
    const char *path = birth->exec->path;
    bool lacks_interpreter = birth->failed_step == executing && birth->error == ENOENT &&
                             *path == '/' && !access(path, F_OK);
    opal_error_set("cannot %s %s: %s", birth->failed_step, path,
                   lacks_interpreter ? "its interpreter is missing, or its #! line ends with CRLF"
                   : birth->error == EAGAIN ? "there are too many processes (see ulimit -u)"
                                            : strerror(birth->error));
    if (birth->failed_step != executing)
        return OPAL_ERR_SYSTEM;
    return birth->error == ENOENT ? OPAL_ERR_NOT_FOUND : OPAL_ERR_DENIED;
}

static int take_in(struct orte_child *child, const struct birth *birth)
{
    if (birth->failed_step) {
        orte_keeper_guard(birth->pid, false);
        return explain_failure(birth);
    }
    child->pid = birth->pid;
    return orte_child_adopt(child);
}

/* The thread that makes a child waits until the child has its program, so several share the work.
 */
int orte_children_start(struct orte_child *const *children, const struct orte_exec *execs,
                        size_t count)
{
    struct birth *births = calloc(count, sizeof *births);
    if (!births)
        return opal_fail_memory();
    int status = OPAL_OK;
    for (size_t i = 0; i < count && !status; i++) {
        births[i].exec = &execs[i];
        status = execs[i].cpus ? convert_cpus(execs[i].cpus, &births[i]) : OPAL_OK;
    }
    if (!status)
        orte_crew_share(count, give_birth, births);
    for (size_t i = count; i-- > 0;) { /* backwards, so that the first failure is explained */
        int outcome = births[i].pid ? take_in(children[i], &births[i]) : OPAL_OK;
        status = outcome ? outcome : status;
        CPU_FREE(births[i].cpus);
    }
    free(births);
    return status;
}

int orte_child_start(struct orte_child *child, const struct orte_exec *exec)
{
    return orte_children_start(&child, exec, 1);
}

void orte_child_kill(struct orte_child *child)
{
    kill_and_reap(child->pid);
    HASH_DEL(living, child);
}
