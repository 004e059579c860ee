/* SPDX-License-Identifier: BSD-3-Clause */
/* Cutting a byte stream at line ends, so that the lines of different ranks never mix. No I/O. */
#pragma once

#include "opal/util/compiler.h"

/* A longer line is passed on in pieces. */
enum { ORTE_IOF_LINE_LIMIT = 1 << 20 };

struct orte_iof_lines {
    /* Takes whole lines, or the start of one that could wait no longer. */
    void (*emit)(struct orte_iof_lines *lines, const char *bytes, size_t size);
    bool whole_characters; /* never cut inside a UTF-8 sequence */

    char *held; /* the unfinished last line */
    size_t size, capacity;
    bool has_return; /* it holds a "\r", as a progress bar does */
};

void orte_iof_lines_add(struct orte_iof_lines *lines, const char *bytes, size_t size);

/* Emit the unfinished line. */
void orte_iof_lines_flush(struct orte_iof_lines *lines);

/* Emit every byte that is held, and free the memory. */
void orte_iof_lines_end(struct orte_iof_lines *lines);
