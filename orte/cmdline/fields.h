/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax that hostfiles, rankfiles and options share. */
#pragma once

#include "opal/util/error.h"

/* Like opal_read_lines(), for a file that may have C's two kinds of comment as well. */
OPAL_MUST_CHECK int orte_fields_read(const char *path, int (*visit)(char *line, void *arg),
                                     void *arg);

/* Cut the next "word" or "key = value" off *line. A word has a NULL value. False at the end. */
bool orte_fields_next(char **line, char **key, char **value);

/* Whether word is one of names, which have blanks between. Case is ignored, and "_" is "-". */
bool orte_field_is(const char *word, const char *names);

OPAL_MUST_CHECK int orte_field_number(const char *key, const char *text, uint32_t min, uint32_t max,
                                      uint32_t *number);

/* Replace an owned string with a copy of text. */
OPAL_MUST_CHECK int orte_field_set(char **field, const char *text);
