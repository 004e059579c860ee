/* SPDX-License-Identifier: BSD-3-Clause */
/* The PMI-1 wire format, for both ends of a connection. No I/O. */
#pragma once

#include "opal/util/error.h"

#include <event2/buffer.h>

enum {
    ORTE_PMI1_MAX_MESSAGE = 1 << 20,
    ORTE_PMI1_MAX_MAPPING = 670, /* MPICH 4 reads no longer value */
};

/* A line of KEY=VALUE words, or a block from "mcmd=" to "endcmd" with one pair on each line. */
struct orte_pmi1_message {
    char *text;          /* the pairs, each ended by a NUL */
    size_t size;         /* of text */
    const char *command; /* the value of the first pair */
};

/* Take the first message off input. OPAL_ERR_NOT_FOUND until all of it has arrived. After success
 * the caller frees message->text.
 */
OPAL_MUST_CHECK int orte_pmi1_decode(struct evbuffer *input, struct orte_pmi1_message *message);

/* The value of the key that the format spells, or NULL. */
OPAL_PRINTF(2, 3)
const char *orte_pmi1_value(const struct orte_pmi1_message *message, const char *format, ...);

/* The same as a number, or fallback if it is missing or is none. */
long orte_pmi1_number(const struct orte_pmi1_message *message, const char *key, long fallback);

/* Any bytes as a value that every launcher carries, at most three times as long. The caller frees
 * it; NULL without memory.
 */
char *orte_pmi1_escape(const void *bytes, size_t size);

/* Undo that in place, and return the size. A NUL follows the bytes. */
size_t orte_pmi1_unescape(char *value);

/* PMI_process_mapping, for ranks whose nodes are numbered from 0. OPAL_ERR_NO_RESOURCE if it is too
 * long.
 */
OPAL_MUST_CHECK int orte_pmi1_format_mapping(const uint32_t *nodes, uint32_t size,
                                             char text[ORTE_PMI1_MAX_MAPPING + 1]);
OPAL_MUST_CHECK int orte_pmi1_parse_mapping(const char *text, uint32_t *nodes, uint32_t size);
