/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of text.h that reads files and splits lines. */
#include "opal/util/memory.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BLANKS " \t\r\n\f\v"
#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { USUAL_LINE = 128, LINE_LIMIT = 1 << 20, FILE_LIMIT_MIB = 256 };

static bool is_blank(char c)
{
    return c && strchr(BLANKS, c);
}

char *opal_trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

static int refuse_binary(const char *start, size_t length)
{
    bool marked = length >= 2 && (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2));
    return opal_fail(OPAL_ERR_BAD_INPUT, "the file is %s; save it as UTF-8 text",
                     marked ? "in UTF-16 or UTF-32" : "binary or in UTF-16");
}

/* A line ends with LF, CRLF or CR. *line has room for *room bytes, and grows. */
static int read_line(FILE *file, char **line, size_t *room)
{
    size_t length = 0;
    int c;
    while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return refuse_binary(*line, length);
        if (length == LINE_LIMIT)
            return opal_fail(OPAL_ERR_BAD_INPUT, "the line is longer than %d bytes", LINE_LIMIT);
        if (length + 1 == *room) {
            char *longer = opal_reallocate(*line, *room *= 2);
            if (!longer)
                return OPAL_ERR_NO_MEMORY;
            *line = longer;
        }
        (*line)[length++] = (char)c;
    }
    (*line)[length] = '\0';
    if (c == '\r' && (c = getc_unlocked(file)) != '\n')
        ungetc(c, file);
    return ferror(file) ? opal_fail_errno("cannot read") : OPAL_OK;
}

/* A "#" starts a comment unless it is quoted or escaped. A quote with no partner is plain text. */
static void cut_comment(char *line)
{
    for (char *at = line; (at = strpbrk(at, "#\\\"'")); at++) {
        if (*at == '#') {
            *at = '\0';
            return;
        }
        char *partner = *at == '\\' ? at + 1 : strchr(at + 1, *at);
        if (partner && *partner)
            at = partner;
    }
}

/* Text copied from a web page has no-break spaces where its author typed plain ones. */
static void restore_spaces(char *line)
{
    const char *from = line;
    for (; *from; line++) {
        bool no_break = strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0;
        *line = no_break ? ' ' : *from;
        from += no_break ? strlen(NO_BREAK_SPACE) : 1;
    }
    *line = '\0';
}

static char *clean(char *line)
{
    if (strncmp(line, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        line += strlen(UTF8_MARK);
    restore_spaces(line);
    cut_comment(line);
    return opal_trim(line);
}

static int check_size(const char *path, size_t size)
{
    if (size <= (size_t)FILE_LIMIT_MIB << 20)
        return OPAL_OK;
    return opal_fail(OPAL_ERR_BAD_INPUT, "%s is larger than %d MiB", path, FILE_LIMIT_MIB);
}

/* The size is counted as well, since a pipe does not tell it. */
static int visit_lines(FILE *file, const char *path, int (*visit)(char *line, void *arg), void *arg)
{
    size_t room = USUAL_LINE;
    char *buffer = malloc(room);
    int status = buffer ? OPAL_OK : opal_fail_memory();
    for (size_t number = 1, size = 0; !status && !feof(file); number++) {
        if (!(status = read_line(file, &buffer, &room))) {
            size += strlen(buffer) + !feof(file);
            char *line = clean(buffer);
            status = *line ? visit(line, arg) : OPAL_OK;
        }
        status = status ? opal_fail(status, "%s:%zu: %s", path, number, opal_error_text())
                        : check_size(path, size);
    }
    free(buffer);
    return status;
}

int opal_read_lines(const char *path, int (*visit)(char *line, void *arg), void *arg)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        opal_error_set_errno("cannot read %s", path);
        if (errno == ENOENT || errno == ENOTDIR)
            return OPAL_ERR_NOT_FOUND;
        return errno == EACCES ? OPAL_ERR_DENIED : OPAL_ERR_SYSTEM;
    }
    struct stat about;
    int status = fstat(fileno(file), &about) ? OPAL_OK : check_size(path, (size_t)about.st_size);
    if (!status)
        status = visit_lines(file, path, visit, arg);
    fclose(file);
    return status;
}

/* Copy one word without its quoting, and step over it. */
static int read_word(const char **cursor, char *word)
{
    const char *at = *cursor;
    char quote = 0;
    for (; *at && (quote || !is_blank(*at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            *word++ = *++at;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            *word++ = *at;
    }
    if (quote)
        return opal_fail(OPAL_ERR_BAD_INPUT, "no closing quote in: %s", *cursor);
    *word = '\0';
    *cursor = at;
    return OPAL_OK;
}

int opal_split_words(const char *line, char ***words)
{
    char *word = malloc(strlen(line) + 1);
    size_t count = opal_strv_count(*words);
    int status = word ? OPAL_OK : opal_fail_memory();
    while (!status && *(line += strspn(line, BLANKS))) {
        status = read_word(&line, word);
        if (!status)
            status = opal_strv_push(words, &count, word);
    }
    free(word);
    return status;
}
