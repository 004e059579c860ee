/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/hang/verdict.h"

#include "orte/runtime/survey.h"

static bool is_blocked(const struct orte_proc_info *proc)
{
    return proc->wait.delays && proc->run_state != 'T' && proc->run_state != 't';
}

struct orte_tally orte_tally_of(const struct orte_proc_info *procs, size_t count, uint32_t size)
{
    struct orte_tally tally = {.stuck = true, .fatal = true};
    uint32_t fenced = 0, delays = ORTE_MOST_DELAYS;
    for (const struct orte_proc_info *proc = procs; proc < procs + count; proc++) {
        if (proc->state == ORTE_PROC_EXITED) {
            tally.ended++;
            continue;
        }
        if (!is_blocked(proc))
            return (struct orte_tally){0};
        tally.fatal &= proc->wait.fatal;
        tally.changes += proc->wait.changes;
        tally.sent += proc->wait.sent;
        tally.arrived += proc->wait.arrived;
        fenced += proc->wait.fence;
        delays = OPAL_MIN(delays, proc->wait.delays);
    }
    /* Packets to and from a rank that has ended never balance, so a longer silence must do. */
    bool delivered = tally.ended ? delays == ORTE_MOST_DELAYS : tally.sent == tally.arrived;
    bool stuck = count == size && tally.ended < size && fenced < size && delivered;
    return stuck ? tally : (struct orte_tally){0};
}

bool orte_tallies_agree(const struct orte_tally *first, const struct orte_tally *second)
{
    return first->stuck && second->stuck && first->ended == second->ended &&
           first->changes == second->changes && first->sent == second->sent &&
           first->arrived == second->arrived;
}
