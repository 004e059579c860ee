/* SPDX-License-Identifier: BSD-3-Clause */
/* What the option table, the parser and the help texts share. */
#pragma once

#include "orte/cmdline/cmdline.h"

struct orte_parser {
    enum orte_command command;
    struct orte_cmdline *cmdline;

    struct orte_app_spec app; /* the options since the last program */
    char *appfile;
    char **exports; /* NAME=VALUE for all programs */
    char **kept;    /* with keep_only: the names of the variables to pass on */
    bool keep_only;
    bool one_program_only;
    bool timeout_given;

    /* These wait for the parameters that they override. */
    char **map_by, **rank_by, **bind_to;
    char *rankfile;
};

struct orte_option {
    /* With blanks between, the usual one first. Each takes one or two dashes. NULL for a heading.
     */
    const char *names;
    /* "N", "KEY VALUE", "[=RANKS]" or NULL. An N is checked, and FILE and DIR are completed. */
    const char *values;
    unsigned commands;
    const char *help;
    /* NULL refuses the option, and help then says what to do instead. */
    int (*apply)(struct orte_parser *parser, const struct orte_option *option, char *const *values);
    /* For apply. */
    const char *text;
    size_t offset;
};

/* Ends with a row that has no help. */
extern const struct orte_option orte_options[];

/* The option of that name, without dashes, or NULL. */
const struct orte_option *orte_option_find(const char *name);

#define ORTE_OPTION_NAME_SIZE 40

/* Take the next of an option's names, with the dashes that it is usually written with. */
bool orte_option_next_name(const char **names, char name[ORTE_OPTION_NAME_SIZE]);

/* Complete the job from parameters and the environment, once all options have been applied. */
OPAL_MUST_CHECK int orte_parser_finish(struct orte_parser *parser);

/* Add "NAME=VALUE", or the variables that "NAME" or "PREFIX*" stand for, to an environment. */
OPAL_MUST_CHECK int orte_option_export(char ***env, const char *text);

const char *orte_command_name(enum orte_command command);

/* On stdout. form is NULL, "man" or "words", which is for shell completion. */
OPAL_MUST_CHECK int orte_print_help(enum orte_command command, const char *form);
