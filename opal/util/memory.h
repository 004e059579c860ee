/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing memory, and running out of it. */
#pragma once

#include "opal/util/error.h"

#include <stdio.h>

/* From now on, opal_fail_memory() and a failure inside libevent end the process with a message. For
 * launchers and daemons, where one message that is not sent would leave others waiting for ever.
 */
void opal_memory_make_vital(void);

/* realloc() that explains a failure, for libraries that take an allocator. */
void *opal_reallocate(void *old, size_t size);

/* Fail unless size bytes could be had now. For a call into a library that would crash without. */
OPAL_MUST_CHECK int opal_memory_check(size_t size);

/* Make room for one item after the count that an array from malloc() has, in constant time on
 * average. Gives the array's new place, or NULL, which leaves it as it was.
 */
void *opal_grow(void *items, size_t count, size_t item_size);

/* Close a stream from open_memstream(text, ...). If that or status is a failure, *text is NULL. */
OPAL_MUST_CHECK int opal_memstream_close(FILE *stream, char **text, int status);
