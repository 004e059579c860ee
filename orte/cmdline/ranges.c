/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists of numbers as people write them. */
#include "orte/cmdline/ranges.h"

#include <ctype.h>
#include <stdlib.h>

static bool read_number(const char **text, uint32_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    unsigned long long value = strtoull(*text, &end, 10);
    *text = end;
    *number = (uint32_t)value;
    return value < ORTE_RANGE_END;
}

bool orte_range_read(const char **text, struct orte_range *range)
{
    if (**text == '*') {
        *range = (struct orte_range){0, ORTE_RANGE_END};
        ++*text;
        return true;
    }
    if (!read_number(text, &range->first))
        return false;
    range->last = range->first;
    if (**text != '-')
        return true;
    ++*text;
    return read_number(text, &range->last) && range->first <= range->last;
}

bool orte_ranges_next(const char **text, struct orte_range *range)
{
    const char *next = *text;

    if (!orte_range_read(&next, range) || (*next && (*next++ != ',' || !*next)))
        return false;
    *text = next;
    return true;
}

int orte_ranges_check(const char *text)
{
    const char *rest = text;
    struct orte_range range;

    while (orte_ranges_next(&rest, &range))
        continue;
    if (*rest || rest == text)
        return opal_fail(OPAL_ERR_BAD_INPUT, "\"%s\" is not a list such as 0,4-7", text);
    return OPAL_OK;
}

bool orte_ranges_contain(const char *text, uint32_t number)
{
    struct orte_range range;

    while (orte_ranges_next(&text, &range))
        if (range.first <= number && number <= range.last)
            return true;
    return false;
}
