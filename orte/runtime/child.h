/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon's dealings with the kernel: its signals, its children, and the keeper that kills them if
 * the daemon dies. Loop thread only.
 */
#pragma once

#include "opal/util/error.h"
#include "opal/util/hash.h"

#include <hwloc.h>
#include <sys/types.h>

/* Open /dev/null as any of 0, 1 and 2 that is closed, so that nothing else takes its place. */
OPAL_MUST_CHECK int orte_open_standard_descriptors(void);

/* Call while the process has one thread and before it opens the loop. Opens descriptors 0 to 2 if
 * they are closed, raises the descriptor limit, and blocks SIGPIPE and the signals that can be
 * watched. Children get the old limit and mask back.
 */
OPAL_MUST_CHECK int orte_children_prepare(void);

/* Once the loop is open. Closing kills the children that are left and unblocks no signal. */
OPAL_MUST_CHECK int orte_children_open(void);
void orte_children_close(void);

/* The signals that a launcher passes on to its ranks, and then 0. */
extern const int orte_forwarded_signals[];

/* Take those in the loop. */
void orte_signals_watch(void (*received)(int signal));

/* Whether the limit lets this process have that many descriptors. */
OPAL_MUST_CHECK int orte_check_descriptors(size_t count);

struct orte_child {
    pid_t pid; /* also its process group */
    void (*exited)(struct orte_child *child, int wait_status);
    UT_hash_handle hh;
};

struct orte_exec {
    const char *path;
    char *const *argv;
    char *const *env;
    const char *directory; /* or NULL */
    int stdio[3];
    int extra_fd;              /* to inherit under its own number, or -1 */
    hwloc_const_bitmap_t cpus; /* or NULL */
    mode_t file_modes;         /* that its umask allows, or 0 for our umask */
    bool own_session;          /* so that it cannot ask questions on the terminal */
};

/* Start a program in a process group of its own, which the keeper guards until it is told not to.
 * OPAL_ERR_NOT_FOUND and OPAL_ERR_DENIED are the program's faults.
 */
OPAL_MUST_CHECK int orte_child_start(struct orte_child *child, const struct orte_exec *exec);

/* The same for several at once. The result is the first failure; those that failed have pid 0. */
OPAL_MUST_CHECK int orte_children_start(struct orte_child *const *children,
                                        const struct orte_exec *execs, size_t count);

/* Call exited now for the children that have ended. */
void orte_children_reap(void);

/* Watch a child that was made in another way. One that cannot be watched is killed. */
OPAL_MUST_CHECK int orte_child_adopt(struct orte_child *child);

/* Kill a running child's group and wait for the child. exited is not called. */
void orte_child_kill(struct orte_child *child);

/* The keeper kills each guarded process, and the group of that number. */
OPAL_MUST_CHECK int orte_keeper_start(void);
void orte_keeper_guard(pid_t pid, bool guarded);
void orte_keeper_stop(void);
