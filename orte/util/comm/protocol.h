/* SPDX-License-Identifier: BSD-3-Clause */
/* What tools and the HNP say to each other. */
#pragma once

#include "orte/mca/rml/tags.h"
#include "orte/util/comm/comm.h"

/* Each request is a struct orte_util_request. The comments give the replies. */
enum {
    ORTE_TAG_TOOL_JOBS = ORTE_TAG_FIRST_TOOL, /* job infos, up to the end of the message */
    ORTE_TAG_TOOL_NODES,                      /* node infos */
    ORTE_TAG_TOOL_PROCS,                      /* proc infos, in any order */
    ORTE_TAG_TOOL_RESERVE,                    /* a job number */
    ORTE_TAG_TOOL_SUBMIT,                     /* the job's description follows the request */
    ORTE_TAG_TOOL_WAIT,                       /* a struct orte_util_ending */
    ORTE_TAG_TOOL_SIGNAL,
    ORTE_TAG_TOOL_RELEASE,
    ORTE_TAG_TOOL_HALT,
    /* Not a request: a struct orte_util_ending, to the tool that a job is attached to. */
    ORTE_TAG_TOOL_ENDED,
};

/* Each request uses the fields that it needs. */
struct orte_util_request {
    uint32_t job;
    const char *ranks; /* "" for all */
    int32_t signal_number;
    double seconds;
    bool detached;
};

struct orte_util_ending {
    uint32_t job;
    int32_t status;
    bool abandoned; /* the job was cut short, so stalled output is not worth waiting for */
};

/* Unpacked strings point into the buffer. NULL is packed as "". */
void orte_util_request_codec(struct opal_dss *dss, struct orte_util_request *request);
void orte_util_ending_codec(struct opal_dss *dss, struct orte_util_ending *ending);

typedef void orte_util_item_codec_fn(struct opal_dss *dss, void *item);
orte_util_item_codec_fn orte_util_hnp_codec, orte_util_job_codec, orte_util_node_codec,
    orte_util_proc_codec;

/* Turn the items that fill a buffer into a list for orte_util_comm_free(). Consumes the buffer. */
OPAL_MUST_CHECK int orte_util_unpack_list(struct opal_dss *dss, orte_util_item_codec_fn *codec,
                                          size_t item_size, void **list, uint32_t *count);
