/* SPDX-License-Identifier: BSD-3-Clause */
/* Presenting output as plain or tagged text, XML or JSON lines. */
#include "orte/mca/iof/base/format.h"

#include "opal/util/text.h"

#include <stdarg.h>
#include <string.h>

/* What all lines of a chunk share. */
struct page {
    FILE *out;
    const struct orte_iof_style *style;
    const struct orte_iof_chunk *chunk;
    const char *stream;
    char time[48];
    char prefix[160];
    size_t prefix_size;
};

const char *orte_iof_stream_name(enum orte_iof_stream stream)
{
    static const char *const names[] = {"stdin", "stdout", "stderr", "stddiag"};
    return names[stream];
}

OPAL_PRINTF(2, 3) static void add_to_prefix(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    page->prefix_size +=
        (size_t)vsnprintf(page->prefix + page->prefix_size, sizeof page->prefix - page->prefix_size,
                          format, arguments);
    va_end(arguments);
}

static void text_prefix(struct page *page, uint32_t job, int rank)
{
    if (page->style->timestamp)
        add_to_prefix(page, "%s ", page->time);
    if (page->style->tag)
        add_to_prefix(page, "[%u,%d]<%s>:", job, rank, page->stream);
    else if (page->style->label)
        add_to_prefix(page, "[%d] ", rank);
}

static void text_line(const struct page *page, const char *bytes, size_t size)
{
    fwrite_unlocked(bytes, 1, size, page->out);
}

static void xml_prefix(struct page *page, uint32_t job, int rank)
{
    add_to_prefix(page, "<%s job=\"%u\" rank=\"%d\"", page->stream, job, rank);
    if (page->style->timestamp)
        add_to_prefix(page, " time=\"%s\"", page->time);
    add_to_prefix(page, ">");
}

/* What stands for a character in XML 1.0, or NULL if it can stand for itself. */
static const char *xml_escape(const char *bytes, size_t length)
{
    static const char *const entities[] = {['\t'] = "\t",   ['\n'] = "&#010;", ['\r'] = "&#013;",
                                           ['&'] = "&amp;", ['<'] = "&lt;",    ['>'] = "&gt;"};
    unsigned char first = (unsigned char)bytes[0];

    if (first < OPAL_COUNT_OF(entities) && entities[first])
        return entities[first];
    bool reserved =
        length == 3 && (!memcmp(bytes, "\xef\xbf\xbe", 3) || !memcmp(bytes, "\xef\xbf\xbf", 3));
    return length == 0 || first < ' ' || reserved ? "\ufffd" : NULL;
}

static void xml_line(const struct page *page, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        size_t length = opal_utf8_length(bytes, (size_t)(end - bytes));
        const char *escape = xml_escape(bytes, length);
        if (escape)
            fputs_unlocked(escape, page->out);
        else
            fwrite_unlocked(bytes, 1, length, page->out);
        bytes += OPAL_MAX(length, 1);
    }
    fprintf(page->out, "</%s>\n", page->stream);
}

static void json_prefix(struct page *page, uint32_t job, int rank)
{
    add_to_prefix(page, "{\"job\":%u,\"rank\":%d,\"stream\":\"%s\",", job, rank, page->stream);
    if (page->style->timestamp)
        add_to_prefix(page, "\"time\":\"%s\",", page->time);
    add_to_prefix(page, "\"text\":");
}

static void json_line(const struct page *page, const char *bytes, size_t size)
{
    opal_put_json_string(page->out, bytes, size);
    fputs_unlocked("}\n", page->out);
}

static const struct format {
    const char *header, *footer;
    void (*make_prefix)(struct page *page, uint32_t job, int rank);
    void (*put_line)(const struct page *page, const char *bytes, size_t size);
} formats[] = {
    [ORTE_IOF_TEXT] = {"", "", text_prefix, text_line},
    [ORTE_IOF_XML] = {"<mpirun>\n", "</mpirun>\n", xml_prefix, xml_line},
    [ORTE_IOF_JSON] = {"", "", json_prefix, json_line},
};

/* RFC 3339 in local time, to the millisecond. */
static void print_time(struct page *page, struct timespec now)
{
    struct tm local;
    char date[24], zone[8];

    localtime_r(&now.tv_sec, &local);
    strftime(date, sizeof date, "%FT%T", &local);
    strftime(zone, sizeof zone, "%z", &local);
    snprintf(page->time, sizeof page->time, "%s.%03d%.3s:%.2s", date, (int)(now.tv_nsec / 1000000),
             zone, zone + 3);
}

static void put_lines(const struct page *page, const struct format *format, bool continued)
{
    const char *bytes = page->chunk->bytes;
    const char *end = bytes + page->chunk->size;

    for (const char *next; bytes < end; bytes = next, continued = false) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        next = newline ? newline + 1 : end;
        if (!continued)
            fwrite_unlocked(page->prefix, 1, page->prefix_size, page->out);
        format->put_line(page, bytes, (size_t)(next - bytes));
    }
}

static bool is_from_runtime(const struct orte_iof_chunk *chunk)
{
    return chunk->stream == ORTE_IOF_STDDIAG || chunk->source.vpid == OPAL_ID_WILDCARD;
}

bool orte_iof_is_verbatim(const struct orte_iof_style *style, const struct orte_iof_chunk *chunk)
{
    return style->format == ORTE_IOF_TEXT && !style->tag && !style->label && !style->timestamp &&
           !is_from_runtime(chunk);
}

void orte_iof_format(FILE *out, struct orte_iof_open_line *line, const struct orte_iof_style *style,
                     const struct orte_iof_chunk *chunk, struct timespec now)
{
    struct page page = {out, style, chunk, orte_iof_stream_name(chunk->stream)};
    const struct format *format = &formats[style->format];
    bool from_runtime = is_from_runtime(chunk);
    bool continued =
        line->open && line->stream == chunk->stream && opal_name_equal(line->source, chunk->source);

    if (style->timestamp)
        print_time(&page, now);
    if (!from_runtime || style->format != ORTE_IOF_TEXT)
        format->make_prefix(&page, chunk->source.job.local, (int)chunk->source.vpid);
    /* Plain output may be binary, so nothing is put into it. */
    if (line->open && !continued && (page.prefix_size > 0 || from_runtime))
        putc_unlocked('\n', out);
    if (page.prefix_size > 0)
        put_lines(&page, format, continued);
    else
        fwrite_unlocked(chunk->bytes, 1, chunk->size, out);

    bool open = style->format == ORTE_IOF_TEXT && chunk->bytes[chunk->size - 1] != '\n';
    *line = (struct orte_iof_open_line){open, chunk->source, chunk->stream};
}

const char *orte_iof_format_header(const struct orte_iof_style *style)
{
    return formats[style->format].header;
}

const char *orte_iof_format_footer(const struct orte_iof_style *style)
{
    return formats[style->format].footer;
}
