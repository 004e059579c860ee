/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of pmi/pmix that needs OpenPMIx. It is a library of its own, which a daemon loads only
 * when a client calls. Loop thread only.
 */
#pragma once

#include "orte/mca/pmi/base/services.h"

#include <netinet/in.h>
#include <sched.h>

#define ORTE_PMIX_HOST_LIBRARY "libstarling-pmix.so"

/* The server's namespace. Its rank is the daemon's. */
#define ORTE_PMIX_SERVER_NAME "starling-daemons"

struct orte_pmix_host {
    /* Start OpenPMIx's server, and learn where it listens. */
    int (*start)(struct sockaddr_in *address);
    void (*stop)(void);

    /* Make the job known to the server, and with it all the jobs that share its root. */
    int (*admit)(struct orte_job *job);

    /* As in pmi.h. These two concern only the jobs that have been admitted, and their children. */
    int (*job_start)(struct orte_job *job);
    void (*job_end)(struct orte_job *job);
    void (*job_release)(struct orte_job *job);

    /* Answer another daemon with what one of this node's ranks has committed. */
    int (*fetch)(const struct orte_rml_sender *from, struct orte_proc *proc);
};

extern const struct orte_pmix_host orte_pmix_host;

/* Whether the job has more ranks here than there are CPUs, so that waiting ranks should yield. */
static inline bool orte_pmix_is_crowded(const struct orte_job *job)
{
    cpu_set_t allowed;
    return !sched_getaffinity(0, sizeof allowed, &allowed) &&
           job->local.count > (uint32_t)CPU_COUNT(&allowed);
}
