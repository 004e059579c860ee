/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying a few bytes without a call, and getting ready to. */
#pragma once

#include "opal/util/compiler.h"

#include <string.h>

/* Two pieces of a fixed size, which overlap as need be. */
static OPAL_ALWAYS_INLINE void opal_copy_ends(char *to, const char *from, size_t size, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + size - piece, from + size - piece, piece);
}

/* Like memcpy, for sizes that are mostly small. With a size of 0, the pointers may be NULL. */
static OPAL_ALWAYS_INLINE void opal_copy_small(void *to, const void *from, size_t size)
{
    if (size > 32)
        memcpy(to, from, size);
    else if (size > 16)
        opal_copy_ends(to, from, size, 16);
    else if (size >= 8)
        opal_copy_ends(to, from, size, 8);
    else if (size >= 4)
        opal_copy_ends(to, from, size, 4);
    else
        for (size_t i = 0; i < size; i++)
            ((char *)to)[i] = ((const char *)from)[i];
}

/* Have the processor fetch these lines for writing. On x86 the built-in fetches them for reading.
 */
static inline void opal_prefetch_to_write(const void *lines, size_t size)
{
    for (size_t at = 0; at < size; at += OPAL_CACHE_LINE) {
#if defined(__x86_64__)
        __asm__("prefetchw (%0)" : : "r"((const char *)lines + at));
#else
        __builtin_prefetch((const char *)lines + at, 1);
#endif
    }
}
