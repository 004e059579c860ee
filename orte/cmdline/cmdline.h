/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line of mpirun, orte-submit and orte-dvm. */
#pragma once

#include "orte/cmdline/spec.h"

enum orte_command {
    ORTE_COMMAND_MPIRUN = 1 << 0,
    ORTE_COMMAND_SUBMIT = 1 << 1,
    ORTE_COMMAND_DVM = 1 << 2,
};

struct orte_cmdline {
    /* orte-dvm's has one app without argv, which holds its hosts. */
    struct orte_job_spec *spec;
    bool answered; /* --help or --version was printed: exit with 0 */
    bool quiet;    /* leave out the report on a failed job */

    char *report_pid, *report_uri; /* see orte_cmdline_report() */
    bool daemonize;

    /* The HNP to submit to. mpirun without these two starts its own. */
    char *hnp; /* a URI or "file:PATH" */
    uint32_t pid;
    bool detach;
};

/* Parse argv. Call before anything registers parameters: --mca, --tune and the flags that stand for
 * a parameter are applied to this process, as well as put into the job's environment. The caller
 * clears cmdline whatever the outcome.
 */
OPAL_MUST_CHECK int orte_cmdline_parse(enum orte_command command, char *const *argv,
                                       struct orte_cmdline *cmdline);
void orte_cmdline_clear(struct orte_cmdline *cmdline);

/* Write a line where --report-pid or --report-uri asks: "-" is stdout, "+" is stderr, NULL is
 * nowhere, and a file appears whole or not at all.
 */
OPAL_MUST_CHECK int orte_cmdline_report(const char *where, const char *line);
