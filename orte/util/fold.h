/* SPDX-License-Identifier: BSD-3-Clause */
/* Folding ranks of which the same thing is said: "ranks 0-510: MPI_Barrier; rank 511: running". */
#pragma once

#include "opal/util/error.h"

struct orte_fold;

/* Add to *fold, which starts as NULL. Ranks come in rising order. The text is copied. */
OPAL_MUST_CHECK int orte_fold_add(struct orte_fold **fold, uint32_t rank, const char *text);

/* ranks is like "0-3,7". */
typedef void orte_fold_visit_fn(const char *ranks, uint32_t count, const char *text, void *arg);

/* Visit each text, in the order of their lowest ranks, and free the fold. visit may be NULL. */
OPAL_MUST_CHECK int orte_fold_finish(struct orte_fold **fold, orte_fold_visit_fn *visit, void *arg);
