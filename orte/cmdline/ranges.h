/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists of numbers as people write them: "0,4-7". */
#pragma once

#include "opal/util/error.h"

#define ORTE_RANGE_END UINT32_MAX

struct orte_range {
    uint32_t first, last;
};

/* Read "4", "4-7" or "*" at *text and move past it. False if none is there. */
bool orte_range_read(const char **text, struct orte_range *range);

/* Read the next range of a list and its comma. False at the end, or where the list is not valid. */
bool orte_ranges_next(const char **text, struct orte_range *range);

OPAL_MUST_CHECK int orte_ranges_check(const char *text);
bool orte_ranges_contain(const char *text, uint32_t number);
