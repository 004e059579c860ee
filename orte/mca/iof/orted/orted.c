/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon on another node: it sends its ranks' output to the HNP, and feeds them its input. */
#include "orte/mca/iof/base/base.h"

const struct orte_iof_component mca_iof_orted_component = {
    .base = {OPAL_MCA_ABI, ORTE_IOF_VERSION, "orted", 50,
             "Carries a node's streams to and from the HNP"},
    .handlers =
        {
            [ORTE_IOF_OUTPUT_TAKEN] = orte_iof_on_output_taken,
            [ORTE_IOF_INPUT] = orte_iof_on_input,
        },
};
