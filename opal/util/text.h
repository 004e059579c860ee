/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading what people write, and quoting it for other programs. */
#pragma once

#include "opal/util/error.h"

#include <stdio.h>

/* Call visit for each line of a settings file that holds more than blanks and a "#" comment. The
 * line comes without a byte order mark, line end, comment or outer blanks, and visit may change it.
 * Stops at the first failure, and puts "path:line: " before its explanation. A file that is not
 * text, or is too large, is refused; one that does not exist gives OPAL_ERR_NOT_FOUND.
 */
OPAL_MUST_CHECK int opal_read_lines(const char *path, int (*visit)(char *line, void *arg),
                                    void *arg);

/* Add the words of line to a list (strv.h), with the quoting of a shell and no expansion. */
OPAL_MUST_CHECK int opal_split_words(const char *line, char ***words);

/* Each takes the whole text, or explains what is wrong with it. */
OPAL_MUST_CHECK int opal_parse_int(const char *text, long min, long max, long *value);
OPAL_MUST_CHECK int opal_parse_bool(const char *text, bool *value);
OPAL_MUST_CHECK int opal_parse_size(const char *text, size_t *bytes);   /* 512, 8k, 4m, 1g */
OPAL_MUST_CHECK int opal_parse_time(const char *text, double *seconds); /* 30, 100ms, 2m, 1h */

/* The edits that turn a into b, for "did you mean". */
unsigned opal_edit_distance(const char *a, const char *b);

/* Write text as one shell word. */
void opal_put_shell_word(FILE *out, const char *text);

/* Write bytes as a JSON string with its quotes. Bad UTF-8 becomes U+FFFD. */
void opal_put_json_string(FILE *out, const char *bytes, size_t length);

/* Cut the blanks off both ends of text, in place. */
char *opal_trim(char *text);

/* The size of the UTF-8 character that starts the length > 0 bytes, or 0 if there is none. */
size_t opal_utf8_length(const char *bytes, size_t length);
