/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of text.h that reads single values. */
#include "opal/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct word {
    const char *spellings; /* each between two bars */
    double value;
};

static const struct word truths[] = {
    {"|1|true|t|yes|y|on|enabled|", true},
    {"|0|false|f|no|n|off|disabled|", false},
    {0},
};

static const struct word size_units[] = {
    {"||b|", 1},
    {"|k|kb|kib|", 0x1p10},
    {"|m|mb|mib|", 0x1p20},
    {"|g|gb|gib|", 0x1p30},
    {"|t|tb|tib|", 0x1p40},
    {0},
};

static const struct word time_units[] = {
    {"|ns|", 1e-9},  {"|us|", 1e-6}, {"|ms|", 1e-3}, {"||s|sec|", 1},
    {"|m|min|", 60}, {"|h|", 3600},  {"|d|", 86400}, {0},
};

static const struct word *find_word(const struct word *table, const char *text)
{
    char key[16];
    if (snprintf(key, sizeof key, "|%s|", text + (*text == ' ')) >= (int)sizeof key ||
        strchr(text, '|'))
        return NULL;
    for (; table->spellings; table++) {
        if (strcasestr(table->spellings, key))
            return table;
    }
    return NULL;
}

int opal_parse_int(const char *text, long min, long max, long *value)
{
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (end == text || *end)
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not a whole number", text);
    if (errno || number < min || number > max)
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not between %ld and %ld", text, min, max);
    *value = number;
    return OPAL_OK;
}

int opal_parse_bool(const char *text, bool *value)
{
    const struct word *truth = find_word(truths, text);
    if (!truth)
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is neither true nor false", text);
    *value = truth->value != 0;
    return OPAL_OK;
}

int opal_parse_size(const char *text, size_t *bytes)
{
    char *end;
    errno = 0;
    unsigned long long count = strtoull(text, &end, 10);
    bool overflow = errno != 0;
    const struct word *unit = find_word(size_units, end);
    if (!isdigit((unsigned char)*text) || !unit)
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not a size, such as 512, 8k, 4m or 1g", text);
    if (overflow || count > SIZE_MAX / (size_t)unit->value)
        return opal_fail(OPAL_ERR_BAD_INPUT, "the size '%s' is too large", text);
    *bytes = count * (size_t)unit->value;
    return OPAL_OK;
}

int opal_parse_time(const char *text, double *seconds)
{
    /* The program's own locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return opal_fail_memory();
    char *end;
    double count = strtod_l(text, &end, plain);
    freelocale(plain);

    const struct word *unit = find_word(time_units, end);
    if (end == text || !unit || count < 0 || !isfinite(count * unit->value))
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not a time, such as 30, 100ms, 2m or 1h",
                         text);
    *seconds = count * unit->value;
    return OPAL_OK;
}

unsigned opal_edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 255 };
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length > LONGEST || b_length > LONGEST)
        return strcmp(a, b) ? OPAL_MAX(a_length, b_length) : 0;

    /* row[j] is the distance between the first i letters of a and the first j of b. */
    unsigned row[LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned replace = diagonal + (a[i - 1] != b[j - 1]);
            diagonal = row[j];
            row[j] = OPAL_MIN(replace, OPAL_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}
