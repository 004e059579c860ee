/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/pmi/base/wire.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* A blank ends a value only if a key follows, since the text of an abort has blanks of its own. */
static void split_line(char *text)
{
    for (char *next = text; *next; next++) {
        if (*next == '\\' && next[1]) {
            next++;
        } else if (*next == ' ') {
            size_t blanks = strspn(next, " ");
            const char *word = next + blanks;
            if (!*word || word[strcspn(word, " =")] == '=')
                memset(next, '\0', blanks);
            next += blanks - 1;
        }
    }
}

static void split_block(char *text)
{
    for (char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'))
        *end = '\0';
}

int orte_pmi1_decode(struct evbuffer *input, struct orte_pmi1_message *message)
{
    char head[sizeof "mcmd="] = "";
    evbuffer_copyout(input, head, sizeof head - 1);
    bool block = !strcmp(head, "mcmd=");
    const char *ending = block ? "\nendcmd\n" : "\n";
    ev_ssize_t end = evbuffer_search(input, ending, strlen(ending), NULL).pos;
    size_t size = end < 0 ? evbuffer_get_length(input) : (size_t)end;
    if (size > ORTE_PMI1_MAX_MESSAGE)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "a PMI-1 message is longer than %d bytes",
                         ORTE_PMI1_MAX_MESSAGE);
    if (end < 0)
        return OPAL_ERR_NOT_FOUND;
    if (!block && !starts_with(head, "cmd="))
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "a PMI-1 message does not start with cmd=");
    char *text = calloc(1, size + 1);
    if (!text)
        return opal_fail_memory();
    evbuffer_remove(input, text, size);
    evbuffer_drain(input, strlen(ending));
    (block ? split_block : split_line)(text);
    *message = (struct orte_pmi1_message){text, size + 1, strchr(text, '=') + 1};
    return OPAL_OK;
}

const char *orte_pmi1_value(const struct orte_pmi1_message *message, const char *format, ...)
{
    char key[64];
    va_list args;
    va_start(args, format);
    vsnprintf(key, sizeof key, format, args);
    va_end(args);
    const char *end = message->text + message->size;
    for (const char *pair = message->text; pair < end; pair += strlen(pair) + 1)
        if (starts_with(pair, key) && pair[strlen(key)] == '=')
            return pair + strlen(key) + 1;
    return NULL;
}

long orte_pmi1_number(const struct orte_pmi1_message *message, const char *key, long fallback)
{
    const char *text = orte_pmi1_value(message, "%s", key);
    char *end;
    long number = text ? strtol(text, &end, 10) : 0;
    return text && end != text && !*end ? number : fallback;
}

char *orte_pmi1_escape(const void *bytes, size_t size)
{
    char *value = malloc(3 * size + 1), *out = value;
    if (!value)
        return NULL;
    for (const unsigned char *byte = bytes; size--; byte++) {
        if (*byte > ' ' && *byte <= '~' && !strchr("%=;\\", *byte))
            *out++ = (char)*byte;
        else
            out += snprintf(out, sizeof "%00", "%%%02x", *byte);
    }
    *out = '\0';
    return value;
}

size_t orte_pmi1_unescape(char *value)
{
    char *out = value;
    for (const char *in = value; *in; out++) {
        bool escaped =
            *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(escaped ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        in += escaped ? 3 : 1;
    }
    *out = '\0';
    return (size_t)(out - value);
}

/* A mapping repeats until it has covered all ranks, so one round of a cyclic layout is enough. */
static uint32_t period_of(const uint32_t *nodes, uint32_t size)
{
    uint32_t period = 1;
    while (period < size && (nodes[period] != nodes[0] || nodes[period - 1] == nodes[0]))
        period++;
    return memcmp(nodes, nodes + period, (size - period) * sizeof *nodes) ? size : period;
}

static uint32_t run_at(const uint32_t *nodes, uint32_t rank, uint32_t size)
{
    uint32_t length = 1;
    while (rank + length < size && nodes[rank + length] == nodes[rank])
        length++;
    return length;
}

int orte_pmi1_format_mapping(const uint32_t *nodes, uint32_t size,
                             char text[ORTE_PMI1_MAX_MAPPING + 1])
{
    size = period_of(nodes, size);
    int length = snprintf(text, ORTE_PMI1_MAX_MAPPING, "(vector");
    for (uint32_t rank = 0; rank < size;) {
        uint32_t first = nodes[rank], each = run_at(nodes, rank, size), count = 0;
        for (; rank < size && nodes[rank] == first + count && run_at(nodes, rank, size) == each;
             rank += each)
            count++;
        length += snprintf(text + length, (size_t)(ORTE_PMI1_MAX_MAPPING - length), ",(%u,%u,%u)",
                           first, count, each);
        if (length >= ORTE_PMI1_MAX_MAPPING)
            return opal_fail(OPAL_ERR_NO_RESOURCE, "the mapping is too long for PMI-1");
    }
    memcpy(text + length, ")", sizeof ")");
    return OPAL_OK;
}

struct mapping_parser {
    const char *next;
    uint32_t *nodes;
    uint32_t size, filled;
};

static bool take(struct mapping_parser *parser, const char *word)
{
    bool found = starts_with(parser->next, word);
    parser->next += found ? strlen(word) : 0;
    return found;
}

static bool take_number(struct mapping_parser *parser, uint32_t *number)
{
    size_t digits = strspn(parser->next, "0123456789");
    *number = (uint32_t)strtoul(parser->next, NULL, 10);
    parser->next += digits;
    return digits > 0 && digits < 10;
}

/* Until the ranks from start on have been given times times in all. */
static void repeat(struct mapping_parser *parser, uint32_t start, uint32_t times)
{
    uint32_t period = parser->filled - start;
    uint64_t end = OPAL_MIN(start + (uint64_t)period * times, (uint64_t)parser->size);
    for (; parser->filled < end; parser->filled++)
        parser->nodes[parser->filled] = parser->nodes[parser->filled - period];
}

/* A node, or "(first node,nodes,ranks on each)". */
static bool take_block(struct mapping_parser *parser)
{
    uint32_t first, count = 1, each = 1;
    bool triple = take(parser, "(");
    if (!take_number(parser, &first) ||
        (triple && !(take(parser, ",") && take_number(parser, &count) && take(parser, ",") &&
                     take_number(parser, &each) && take(parser, ")"))))
        return false;
    for (uint64_t i = 0; i < (uint64_t)count * each && parser->filled < parser->size; i++)
        parser->nodes[parser->filled++] = first + (uint32_t)(i / each);
    return true;
}

/* Blocks and "[list]xN", with commas between. */
static bool take_list(struct mapping_parser *parser, int depth) // NOLINT(misc-no-recursion): depth
{
    do {
        uint32_t start = parser->filled, times = 1;
        if (depth < 8 && take(parser, "[") ? !(take_list(parser, depth + 1) && take(parser, "]x") &&
                                               take_number(parser, &times))
                                           : !take_block(parser))
            return false;
        repeat(parser, start, times);
    } while (take(parser, ","));
    return true;
}

int orte_pmi1_parse_mapping(const char *text, uint32_t *nodes, uint32_t size)
{
    struct mapping_parser parser = {text, NULL, size};
    parser.nodes = nodes;
    if (!take(&parser, "(vector,") || !take_list(&parser, 0) || !take(&parser, ")") ||
        !parser.filled)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "\"%.80s\" is no PMI_process_mapping", text);
    repeat(&parser, 0, size);
    return OPAL_OK;
}
