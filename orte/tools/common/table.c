/* SPDX-License-Identifier: BSD-3-Clause */
/* Tables, aligned for people or as JSON for scripts. */
#include "orte/tools/common/table.h"

#include "opal/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_COLUMNS = 16, NUMBER_SIZE = 32, GAP = 2 };

static const void *cell(const struct table *table, size_t row, const struct column *column)
{
    return (const char *)table->rows + row * table->row_size + column->offset;
}

static const char *cell_text(const void *value, enum column_type type, char text[NUMBER_SIZE])
{
    if (type == COLUMN_TEXT)
        return **(const char *const *)value ? *(const char *const *)value : "-";
    if (type == COLUMN_COUNT) {
        snprintf(text, NUMBER_SIZE, "%u", *(const uint32_t *)value);
    } else if (type == COLUMN_BYTES) {
        snprintf(text, NUMBER_SIZE, "%.1fM", (double)*(const uint64_t *)value / (1 << 20));
    } else if (type == COLUMN_SECONDS) {
        unsigned all = (unsigned)*(const double *)value;
        snprintf(text, NUMBER_SIZE, "%u:%02u:%02u", all / 3600, all / 60 % 60, all % 60);
    } else {
        snprintf(text, NUMBER_SIZE, "%.1f", *(const double *)value);
    }
    return text;
}

/* Row 0 is the headings. */
static const char *line_text(const struct table *table, size_t line, const struct column *column,
                             char text[NUMBER_SIZE])
{
    return line ? cell_text(cell(table, line - 1, column), column->type, text) : column->heading;
}

/* A command's arguments may hold anything, and must not steer the terminal. */
static void put_at(FILE *out, size_t *position, size_t start, const char *text, size_t width)
{
    for (; *text && *position < width; ++*position) {
        char next = *position < start ? ' ' : *text++;
        putc(iscntrl((unsigned char)next) ? '?' : next, out);
    }
}

void table_print(FILE *out, const struct table *table, size_t width)
{
    const struct column *columns = table->columns;
    size_t widths[MOST_COLUMNS] = {0};
    char number[NUMBER_SIZE];

    for (size_t line = 0; line <= table->row_count; line++)
        for (size_t i = 0; columns[i].key; i++)
            if (columns[i].heading)
                widths[i] =
                    OPAL_MAX(widths[i], strlen(line_text(table, line, &columns[i], number)));
    for (size_t line = 0; line <= table->row_count; line++) {
        for (size_t i = 0, start = 0, position = 0; columns[i].key; i++) {
            if (!columns[i].heading)
                continue;
            const char *text = line_text(table, line, &columns[i], number);
            size_t indent = columns[i].type == COLUMN_TEXT ? 0 : widths[i] - strlen(text);
            put_at(out, &position, start + indent, text, width ? width : SIZE_MAX);
            start += widths[i] + GAP;
        }
        putc('\n', out);
    }
}

static void put_json_value(FILE *out, const void *value, enum column_type type)
{
    if (type == COLUMN_TEXT)
        opal_put_json_string(out, *(const char *const *)value, strlen(*(const char *const *)value));
    else if (type == COLUMN_COUNT)
        fprintf(out, "%u", *(const uint32_t *)value);
    else if (type == COLUMN_BYTES)
        fprintf(out, "%" PRIu64, *(const uint64_t *)value);
    else
        fprintf(out, "%.3f", *(const double *)value);
}

void table_print_json(FILE *out, const struct table *table)
{
    putc('[', out);
    for (size_t row = 0; row < table->row_count; row++) {
        fputs(row ? ",{" : "{", out);
        for (const struct column *column = table->columns; column->key; column++) {
            fprintf(out, "%s\"%s\":", column == table->columns ? "" : ",", column->key);
            put_json_value(out, cell(table, row, column), column->type);
        }
        putc('}', out);
    }
    putc(']', out);
}
