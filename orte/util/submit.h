/* SPDX-License-Identifier: BSD-3-Clause */
/* Running a command line's job under another process's HNP: orte-submit, and mpirun --hnp. */
#pragma once

#include "orte/cmdline/cmdline.h"

/* Prints its own errors, and returns the exit status. */
int orte_submit_main(const struct orte_cmdline *cmdline);
