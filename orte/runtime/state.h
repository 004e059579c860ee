/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's life cycle in the HNP. Code posts events, and only the table changes the state. */
#pragma once

#include "orte/runtime/job.h"

enum orte_job_event {
    ORTE_EVENT_MAPPED,
    ORTE_EVENT_ALL_STARTED,
    ORTE_EVENT_ENDED_EARLY, /* by a failure, a signal or a timeout */
    ORTE_EVENT_ALL_EXITED,
    ORTE_EVENT_NO_OFFSPRING,
    ORTE_EVENT_DRAINED,
    ORTE_EVENT_COUNT,
};

/* An event for which the job's state has no row is ignored. */
void orte_job_post(struct orte_job *job, enum orte_job_event event);

/* Where an event leads, or state itself if it is ignored. */
enum orte_job_state orte_job_next_state(enum orte_job_state state, enum orte_job_event event);

/* Broadcast a job's id and a number under tag. */
void orte_job_command(const struct orte_job *job, uint32_t tag, int32_t number);
