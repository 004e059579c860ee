/* SPDX-License-Identifier: BSD-3-Clause */
/* Presenting output as plain or tagged text, XML or JSON lines. Writes only to the given stream. */
#pragma once

#include "orte/mca/iof/iof.h"

#include <stdio.h>
#include <time.h>

/* Some of one stream of one process: whole lines, except perhaps for the first and the last. */
struct orte_iof_chunk {
    struct opal_name source;
    enum orte_iof_stream stream;
    const char *bytes;
    size_t size;
};

/* Whose unfinished line a file ends with. A zeroed struct is at the start of a line. */
struct orte_iof_open_line {
    bool open;
    struct opal_name source;
    enum orte_iof_stream stream;
};

/* "stdout" and so on. */
const char *orte_iof_stream_name(enum orte_iof_stream stream);

void orte_iof_format(FILE *out, struct orte_iof_open_line *line, const struct orte_iof_style *style,
                     const struct orte_iof_chunk *chunk, struct timespec now);

/* What goes before the first chunk and after the last; often "". */
const char *orte_iof_format_header(const struct orte_iof_style *style);
const char *orte_iof_format_footer(const struct orte_iof_style *style);

/* Whether orte_iof_format() would only copy the chunk. */
bool orte_iof_is_verbatim(const struct orte_iof_style *style, const struct orte_iof_chunk *chunk);
