/* SPDX-License-Identifier: BSD-3-Clause */
/* Running a command line's job under another process's HNP: orte-submit, and mpirun --hnp. */
#pragma once

#include "orte/cmdline/cmdline.h"

/* For a caller that keeps an eye on a job that it is attached to. */
struct orte_submit_watch {
    double seconds;               /* until the first look */
    double (*look)(uint32_t job); /* returns those until the next */
};

/* Prints its own errors, and returns the exit status. */
int orte_submit_main(const struct orte_cmdline *cmdline, const struct orte_submit_watch *watch);
