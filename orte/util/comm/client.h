/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of the tool library share. */
#pragma once

#include "orte/mca/rml/rml.h"
#include "orte/util/comm/protocol.h"

struct orte_util_connection {
    bool open;
    struct opal_name hnp;
    double timeout;
    _Atomic bool lost; /* set on the loop */
    bool attentive;    /* while its jobs run, the program is always in a call */
};

extern struct orte_util_connection orte_util_connection;

/* The URI that orte_util_comm_connect() is to use, for the caller to free. */
OPAL_MUST_CHECK int orte_util_choose_hnp(const char *uri, pid_t pid, char **chosen);

OPAL_MUST_CHECK int orte_util_check_connected(void);

/* A request to the HNP, with the usual time limit plus its own seconds. reply may be NULL. */
OPAL_MUST_CHECK int orte_util_ask(uint32_t tag, struct orte_util_request request,
                                  struct opal_dss **reply);

static inline struct opal_jobid orte_util_jobid(uint32_t job)
{
    return (struct opal_jobid){orte_util_connection.hnp.job.family, job};
}

/* Take on the IOF's tool role, with a thread that keeps output flowing between calls if need be. */
OPAL_MUST_CHECK int orte_util_open_streams(void);

/* On the loop. */
orte_rml_buffer_fn orte_util_on_ended;
void orte_util_submissions_lost(void);
void orte_util_submissions_clear(void);
void orte_util_attachments_clear(void);
