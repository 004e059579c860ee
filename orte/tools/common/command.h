/* SPDX-License-Identifier: BSD-3-Clause */
/* What the small commands share: their options, the connection, and the exit status. */
#pragma once

#include "orte/util/comm/comm.h"

struct command_option {
    const char *name;
    char letter;
    const char *value_name; /* NULL for a flag */
    void *value;            /* a const char *, or for a flag a bool */
    const char *help;
};

struct command {
    const char *operands; /* for the usage line; NULL if it takes none */
    const char *help;
    const struct command_option *options; /* ends with {0} */
    bool offline;                         /* it needs no HNP */
    /* Optional: check the operands and options, before connecting. */
    int (*prepare)(char **operands);
    int (*run)(void);
};

/* --json was given. */
extern bool command_json;

/* What to exit with when run succeeds. */
extern int command_exit_status;

int command_main(const struct command *command, int argc, char **argv);

/* NULL is ORTE_UTIL_ANY_JOB. */
OPAL_MUST_CHECK int command_parse_job(const char *text, uint32_t *job);

/* Replace ORTE_UTIL_ANY_JOB with the only job, or explain how to name one. */
OPAL_MUST_CHECK int command_choose_job(uint32_t *job);
