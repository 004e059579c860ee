/* SPDX-License-Identifier: BSD-3-Clause */
/* Inherited descriptors are shared with other programs, so they cannot be made non-blocking, and
 * files block whatever their flags. Threads do the waiting for them, and touch no other state.
 */
#pragma once

#include "opal/util/error.h"

#include <stdio.h>

/* Write all of bytes, however long that takes. False with errno set. Not for the loop's thread. */
bool orte_iof_write_fully(int fd, const char *bytes, size_t size);

enum { ORTE_IOF_BULK = 32 << 10, ORTE_IOF_WIDE_PIPE = 256 << 10 };

/* Enlarge fd if it is a small pipe. Where transfers are bulky, that saves most context switches. */
void orte_iof_widen_pipe(int fd, int wanted);

/* Return a non-blocking pipe that yields what fd does, until it is closed. A terminal is read only
 * while this process is in its foreground.
 */
OPAL_MUST_CHECK int orte_iof_pump_start(int fd, int *pipe_end);

/* A writer stores one batch of bytes on its thread while the loop fills the next. */
struct orte_iof_writer;

struct orte_iof_store {
    /* On the thread. A failure leaves errno and an explanation. */
    int (*put)(struct orte_iof_store *store, const char *bytes, size_t size);
    void (*destroy)(struct orte_iof_store *store);
};

/* On the loop: a batch was stored, or error_number and opal_error_text() say why not. */
typedef void orte_iof_stored_fn(void *arg, int error_number);

/* Takes the store, whatever the outcome. */
OPAL_MUST_CHECK int orte_iof_writer_create(struct orte_iof_store *store, orte_iof_stored_fn *stored,
                                           void *arg, struct orte_iof_writer **writer);

/* Does not wait for a batch that is under way. */
void orte_iof_writer_destroy(struct orte_iof_writer *writer);

/* The batch that is being filled. */
FILE *orte_iof_writer_batch(const struct orte_iof_writer *writer);

/* Start on that batch, unless the last is still under way; then return false. */
bool orte_iof_writer_start(struct orte_iof_writer *writer);
