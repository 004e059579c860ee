/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/wording.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

const char *orte_proc_state_name(enum orte_proc_state state)
{
    static const char *const names[ORTE_PROC_STATE_COUNT] = {
        "not started", "before MPI_Init",    "held for a debugger",
        "not in MPI",  "after MPI_Finalize", "exited"};
    return names[state];
}

struct orte_ending_text orte_describe_ending(int wait_status)
{
    struct orte_ending_text ending;
    int number = WTERMSIG(wait_status);
    const char *name = WIFSIGNALED(wait_status) ? sigabbrev_np(number) : NULL;
    if (name)
        snprintf(ending.text, sizeof ending.text, "was killed by signal %d (SIG%s: %s)", number,
                 name, strsignal(number));
    else if (WIFSIGNALED(wait_status))
        snprintf(ending.text, sizeof ending.text, "was killed by signal %d", number);
    else
        snprintf(ending.text, sizeof ending.text, "exited with status %d",
                 WEXITSTATUS(wait_status));
    return ending;
}
