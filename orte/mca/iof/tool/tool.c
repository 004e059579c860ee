/* SPDX-License-Identifier: BSD-3-Clause */
/* A tool: it pulls from the HNP's jobs, and may push their input. */
#include "orte/mca/iof/base/base.h"

static void peer_lost(struct opal_name peer)
{
    if (opal_name_equal(peer, orte_iof_hub_name()))
        orte_iof_sinks_orphan();
}

const struct orte_iof_component mca_iof_tool_component = {
    .base = {OPAL_MCA_ABI, ORTE_IOF_VERSION, "tool", 10, "Attaches a tool to a job's streams"},
    .handlers =
        {
            [ORTE_IOF_DELIVER] = orte_iof_on_deliver,
            [ORTE_IOF_MISSED] = orte_iof_on_missed,
            [ORTE_IOF_CLOSED] = orte_iof_on_closed,
            [ORTE_IOF_WANTED] = orte_iof_on_wanted,
            [ORTE_IOF_RETURNED] = orte_iof_on_returned,
        },
    .peer_lost = peer_lost,
};
