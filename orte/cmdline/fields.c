/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax that hostfiles, rankfiles and options share. */
#include "orte/cmdline/fields.h"

#include "opal/util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

struct reader {
    int (*visit)(char *line, void *arg);
    void *arg;
    bool in_comment;
};

static int visit_without_comments(char *line, void *arg)
{
    struct reader *reader = arg;

    for (char *c = line; *c; c++) {
        if (!strncmp(c, reader->in_comment ? "*/" : "/*", 2)) {
            reader->in_comment = !reader->in_comment;
            memset(c++, ' ', 2);
        } else if (reader->in_comment) {
            *c = ' ';
        } else if (!strncmp(c, "//", 2)) {
            *c = '\0';
            break;
        }
    }
    return line[strspn(line, BLANKS)] ? reader->visit(line, reader->arg) : OPAL_OK;
}

int orte_fields_read(const char *path, int (*visit)(char *line, void *arg), void *arg)
{
    struct reader reader = {visit, arg};
    int status = opal_read_lines(path, visit_without_comments, &reader);

    if (!status && reader.in_comment)
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s: a \"/*\" comment has no end", path);
    return status;
}

bool orte_fields_next(char **line, char **key, char **value)
{
    *key = *line + strspn(*line, BLANKS);
    if (!**key)
        return false;
    char *key_end = *key + strcspn(*key, BLANKS "=");
    *line = key_end + strspn(key_end, BLANKS);
    *value = NULL;
    if (**line == '=') {
        *value = *line + 1 + strspn(*line + 1, BLANKS);
        *line = *value + strcspn(*value, BLANKS);
        if (**line)
            *(*line)++ = '\0';
    }
    *key_end = '\0';
    return true;
}

bool orte_field_is(const char *word, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, " "), same = 0;
        while (same < length &&
               (word[same] == '_' ? '-' : tolower((unsigned char)word[same])) == names[same])
            same++;
        if (same == length && !word[same])
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

int orte_field_number(const char *key, const char *text, uint32_t min, uint32_t max,
                      uint32_t *number)
{
    long value;

    if (opal_parse_int(text, min, max, &value))
        return opal_fail(OPAL_ERR_BAD_INPUT, "%s must be a number from %u to %u, not \"%s\"", key,
                         min, max, text);
    *number = (uint32_t)value;
    return OPAL_OK;
}

int orte_field_set(char **field, const char *text)
{
    char *copy = strdup(text);

    if (!copy)
        return opal_fail_memory();
    free(*field);
    *field = copy;
    return OPAL_OK;
}
