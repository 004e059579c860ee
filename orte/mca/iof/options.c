/* SPDX-License-Identifier: BSD-3-Clause */
/* What a user can say about a job's standard streams. */
#include "orte/mca/iof/options.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void orte_iof_options_find_terminal(struct orte_iof_options *options)
{
    struct orte_iof_terminal *terminal = &options->terminal;
    struct winsize size = {0};

    /* Colours and cursor movements belong on a screen, not in records or files. */
    if (options->style.format != ORTE_IOF_TEXT || options->directory_only)
        return;
    terminal->on_stdout = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    terminal->on_stderr = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
    terminal->rows = size.ws_row;
    terminal->columns = size.ws_col;
}

void orte_iof_options_codec(struct opal_dss *dss, struct orte_iof_options *options)
{
    opal_dss_enum(dss, &options->style.format, ORTE_IOF_FORMAT_COUNT);
    opal_dss_bool(dss, &options->style.tag);
    opal_dss_bool(dss, &options->style.label);
    opal_dss_bool(dss, &options->style.timestamp);
    opal_dss_bool(dss, &options->raw);
    opal_dss_bool(dss, &options->merge);
    opal_dss_string(dss, &options->directory);
    opal_dss_bool(dss, &options->directory_only);
    opal_dss_u32(dss, &options->stdin_rank);
    opal_dss_bool(dss, &options->terminal.on_stdout);
    opal_dss_bool(dss, &options->terminal.on_stderr);
    opal_dss_u16(dss, &options->terminal.rows);
    opal_dss_u16(dss, &options->terminal.columns);
}

void orte_iof_options_clear(struct orte_iof_options *options)
{
    free(options->directory);
    options->directory = NULL;
}
