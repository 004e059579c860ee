/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/runtime/job.h"

#include "opal/event/loop.h"
#include "orte/hang/hang.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/pmi/pmi.h"
#include "orte/orted/orted.h"
#include "orte/runtime/daemon.h"
#include "orte/runtime/settings.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

struct orte_job *orte_jobs;

struct orte_job *orte_job_create(struct opal_jobid id)
{
    struct orte_job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (struct orte_job){.id = id, .root = id, .parent = OPAL_NAME_INVALID};
    OPAL_HASH_ADD_OR_FREE(orte_jobs, id, sizeof id, job);
    return job;
}

void orte_job_destroy(struct orte_job *job)
{
    struct opal_name ranks = {job->id, OPAL_ID_WILDCARD};
    orte_grpcomm->forget(job->id);
    orte_pmi_job_end(job);
    orte_hang_cancel_stacks(job);
    orte_job_release_local(job);
    orte_iof_job_close(job->id);
    orte_grpcomm_purge_proc_attrs(ranks);
    orte_modex_give_up_on(ranks);
    HASH_DEL(orte_jobs, job);
    if (job->course.timeout)
        event_free(job->course.timeout);
    free(job->course.report);
    free(job->course.deserter);
    free(job->parent_port);
    orte_map_destroy(job->map);
    orte_job_spec_destroy(job->spec);
    free(job);
}

struct orte_job *orte_job_find(struct opal_jobid id)
{
    struct orte_job *job;
    HASH_FIND(hh, orte_jobs, &id, sizeof id, job);
    return job;
}

static int compare_rank(const void *rank, const void *proc)
{
    uint32_t a = *(const uint32_t *)rank, b = ((const struct orte_proc *)proc)->name.vpid;
    return (a > b) - (a < b);
}

struct orte_proc *orte_proc_find(struct opal_name name)
{
    const struct orte_job *job = orte_job_find(name.job);
    if (!job || !job->local.count)
        return NULL;
    return bsearch(&name.vpid, job->local.procs, job->local.count, sizeof(struct orte_proc),
                   compare_rank);
}

const char *orte_job_submitter(const struct orte_job *job)
{
    return *job->spec->submitter.name ? job->spec->submitter.name : program_invocation_short_name;
}

double orte_job_grace(const struct orte_job *job, int signal)
{
    double own = job->spec->submitter.grace;
    return signal == SIGKILL ? 0 : own > 0 ? own : orte_settings.grace;
}

void orte_job_codec(struct opal_dss *dss, struct orte_job *job)
{
    opal_dss_jobid(dss, &job->root);
    opal_dss_name(dss, &job->parent);
    opal_dss_string(dss, &job->parent_port);
    opal_dss_u32(dss, &job->universe_size);
    opal_dss_fixed(dss, job->key, sizeof job->key);
    orte_job_spec_codec(dss, &job->spec);
    orte_map_codec(dss, &job->map);
}

/* News climbs the tree hop by hop, so that each daemon passes on only the first of its kind. */
void orte_job_tell(struct orte_job *job, enum orte_news news, int status, const char *report)
{
    if (job->local.told & 1U << news)
        return;
    job->local.told |= 1U << news;
    struct opal_dss *message = opal_dss_create();
    opal_dss_jobid(message, &job->id);
    opal_dss_enum(message, &news, ORTE_NEWS_COUNT);
    opal_dss_i32(message, &status);
    opal_dss_string(message, (char **)&report);
    uint32_t self = orte_daemon.name.vpid;
    struct opal_name above = orte_daemon_name(self ? orte_tree_parent(&orte_daemon.tree, self) : 0);
    if (orte_rml_send(above, ORTE_TAG_JOB_NEWS, message))
        orte_daemon_give_up();
}

/* Any rank of the parent may ask about a spawned job once it has started, so for that gather all
 * daemons take part.
 */
void orte_job_gather(const struct orte_job *job, uint32_t tag, uint32_t serial,
                     struct opal_dss *payload)
{
    bool everyone = tag == ORTE_TAG_JOB_STARTED && orte_job_is_spawned(job);
    struct opal_name members[] = {{job->id, OPAL_ID_WILDCARD},
                                  orte_daemon_name(everyone ? OPAL_ID_WILDCARD : 0)};
    if (everyone || orte_daemon_is_hnp() || orte_map_node_size(job->map, orte_daemon.name.vpid))
        orte_grpcomm->gather(&(struct orte_gathering){tag, serial, OPAL_COUNT_OF(members), members},
                             payload);
    else
        opal_dss_destroy(payload);
}

struct orte_job *orte_job_of_gather(struct opal_dss *result, uint32_t *serial)
{
    struct orte_gathering gathering = {0};
    orte_gathering_codec(result, &gathering);
    struct orte_job *job = gathering.count ? orte_job_find(gathering.members[0].job) : NULL;
    if (serial)
        *serial = gathering.serial;
    free(gathering.members);
    return job;
}
