/* SPDX-License-Identifier: BSD-3-Clause */
/* Tables, aligned for people or as JSON for scripts. */
#pragma once

#include "opal/util/compiler.h"

#include <stdio.h>

enum column_type {
    COLUMN_TEXT,    /* const char * */
    COLUMN_COUNT,   /* uint32_t, or an int32_t that is not negative */
    COLUMN_BYTES,   /* uint64_t */
    COLUMN_SECONDS, /* double */
    COLUMN_PERCENT, /* double */
};

struct column {
    const char *heading; /* NULL if it is only in the JSON */
    const char *key;
    enum column_type type;
    size_t offset; /* in a row */
};

struct table {
    const struct column *columns; /* ends with {0} */
    const void *rows;
    size_t row_size, row_count;
};

/* Lines are cut to width, unless that is 0. */
void table_print(FILE *out, const struct table *table, size_t width);

/* An array with an object for each row. */
void table_print_json(FILE *out, const struct table *table);
