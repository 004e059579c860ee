/* SPDX-License-Identifier: BSD-3-Clause */
/* Session directories: <tmp>/starling.<host>.<uid>/<family>.<job>/<rank>.
 *
 * Each user of a job's directory holds a shared lock on it, which the kernel drops when that
 * process dies. A directory that nobody holds is dead, and anyone may remove it.
 */
#pragma once

#include "opal/util/name.h"

/* In the directory of job 0: the HNP's pid and its contact, a line each. */
#define ORTE_CONTACT_FILE "contact.txt"

/* Zero is a closed one. */
struct orte_session {
    char *top, *job;
    int fd;
};

/* The path of this user's top directory, which may not exist, for the caller to free. */
OPAL_MUST_CHECK int orte_session_top(char **path);

/* Make and hold a job's directory. */
OPAL_MUST_CHECK int orte_session_open(struct orte_session *session, struct opal_jobid job);

/* The last holder removes the directory, except for output-* files that are not empty. */
void orte_session_close(struct orte_session *session);

/* Remove what dead processes left, and call visit, unless NULL, for each job directory. */
OPAL_MUST_CHECK int orte_session_sweep(void (*visit)(const char *path, bool alive, void *arg),
                                       void *arg);
