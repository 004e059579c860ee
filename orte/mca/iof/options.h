/* SPDX-License-Identifier: BSD-3-Clause */
/* What a user can say about a job's standard streams. A zeroed struct is the default. */
#pragma once

#include "opal/dss/dss.h"

#define ORTE_IOF_STDIN_ALL OPAL_ID_WILDCARD
#define ORTE_IOF_STDIN_NONE OPAL_ID_INVALID

enum orte_iof_format { ORTE_IOF_TEXT, ORTE_IOF_XML, ORTE_IOF_JSON, ORTE_IOF_FORMAT_COUNT };

/* How a sink presents output. */
struct orte_iof_style {
    enum orte_iof_format format;
    bool tag;       /* text: "[job,rank]<stdout>:" before each line */
    bool label;     /* text: "[rank] " before each line, as MPICH's -l */
    bool timestamp; /* the time before each line */
};

/* The submitter's terminal, which the ranks' pseudo-terminals copy. */
struct orte_iof_terminal {
    bool on_stdout, on_stderr;
    uint16_t rows, columns;
};

struct orte_iof_options {
    struct orte_iof_style style;
    bool raw;            /* pass bytes on as they come, without waiting for whole lines */
    bool merge;          /* the ranks' stderr is their stdout */
    char *directory;     /* absolute, or NULL: also write <directory>/<job>/rank.<N>/stdout */
    bool directory_only; /* and nothing to the submitter's streams */
    uint32_t stdin_rank; /* or ORTE_IOF_STDIN_ALL or ORTE_IOF_STDIN_NONE */
    struct orte_iof_terminal terminal;
};

/* Fill in terminal from this process's stdout and stderr. For a submitter, after its options. */
void orte_iof_options_find_terminal(struct orte_iof_options *options);

void orte_iof_options_codec(struct opal_dss *dss, struct orte_iof_options *options);

/* Free what the struct points to. */
void orte_iof_options_clear(struct orte_iof_options *options);
