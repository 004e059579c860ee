/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's side of the tool API. Loop thread only. */
#pragma once

#include "orte/runtime/job.h"
#include "orte/util/comm/protocol.h"

OPAL_MUST_CHECK int orte_util_comm_serve(void);

/* Gives tools a moment to take their last messages. Takes any state. */
void orte_util_comm_unserve(void);

/* Between the server's files */

/* Unpack a request, or answer that it is malformed and return false. */
bool orte_util_take_request(const struct orte_rml_sender *from, struct opal_dss *message,
                            struct orte_util_request *request);

/* A job that has not ended, or else NULL and the status that it ended with. */
OPAL_MUST_CHECK int orte_util_find_job(uint32_t number, struct orte_job **job, int32_t *status);

orte_rml_buffer_fn orte_util_on_jobs, orte_util_on_nodes, orte_util_on_procs;
