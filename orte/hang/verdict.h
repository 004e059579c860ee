/* SPDX-License-Identifier: BSD-3-Clause */
/* Deciding whether a job is deadlocked. No I/O.
 *
 * A sweep asks each rank at a slightly different time, so one alone proves nothing. If the next
 * finds that no rank has done anything since, there was a moment between the two at which all were
 * blocked. Each has looked for work after that moment, and no packet is on its way.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct orte_proc_info;

/* What one sweep has found. Each rank's numbers only rise, so equal sums mean equal terms. */
struct orte_tally {
    bool stuck; /* at a first look; if not, the rest is zero */
    bool fatal;
    uint32_t ended;
    uint64_t changes, sent, arrived;
};

/* procs are the count answers that came from a job of size ranks. */
struct orte_tally orte_tally_of(const struct orte_proc_info *procs, size_t count, uint32_t size);

/* Whether two sweeps, one after the other, prove a deadlock. */
bool orte_tallies_agree(const struct orte_tally *first, const struct orte_tally *second);
