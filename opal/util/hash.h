/* SPDX-License-Identifier: BSD-3-Clause */
/* uthash, with running out of memory as an error. Left to itself, it would call exit(). */
#pragma once

#include "opal/util/error.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Add item under the size bytes of its member key. False if there was no memory for that. */
#define OPAL_HASH_ADD(table, key, size, item) \
    ({                                        \
        HASH_ADD(hh, table, key, size, item); \
        if (!(item)->hh.tbl)                  \
            opal_error_set_no_memory();       \
        (item)->hh.tbl != NULL;               \
    })

/* The same for a new item that owns nothing yet. After a failure it is freed, and NULL. */
#define OPAL_HASH_ADD_OR_FREE(table, key, size, item) \
    ({                                                \
        if (!OPAL_HASH_ADD(table, key, size, item)) { \
            free(item);                               \
            (item) = NULL;                            \
        }                                             \
        (item) != NULL;                               \
    })
