/* SPDX-License-Identifier: BSD-3-Clause */
/* What became of a process, in the words of reports. */
#pragma once

#include "orte/runtime/job.h"

const char *orte_proc_state_name(enum orte_proc_state state);

/* "exited with status 3", "was killed by signal 11 (Segmentation fault)". */
struct orte_ending_text {
    char text[80];
};

struct orte_ending_text orte_describe_ending(int wait_status);
