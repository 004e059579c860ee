/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP's side of hangs: sweeping a job that has fallen quiet, and reporting on it. */
#include "orte/hang/hang.h"

#include "orte/hang/picture.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/hnp.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#define SURVEY_SECONDS 5.0

/* A report that is being written. */
struct report {
    FILE *out;
    char *text;
    size_t size;
    int status; /* to end the job with, or 0 to let it be */
};

static void end_job(struct orte_job *job, int status, const char *text)
{
    if (status == ORTE_TIMEOUT_STATUS)
        orte_hnp_interrupt(job, SIGTERM, status, text);
    else if (status)
        orte_hnp_kill(job, SIGTERM, status, text);
}

/* Without memory for it, the job gets its status and no more. */
static struct report *report_create(struct orte_job *job, int status)
{
    struct report *report = calloc(1, sizeof *report);
    if (!report || !(report->out = open_memstream(&report->text, &report->size))) {
        free(report);
        end_job(job, status, "the job hangs, and there is no memory to say more");
        return NULL;
    }
    report->status = status;
    if (!status)
        fprintf(report->out, "%s: ", orte_job_submitter(job));
    return report;
}

static void deliver(struct orte_job *job, const struct orte_proc_info *stacks, size_t count,
                    void *arg)
{
    struct report *report = arg;
    orte_picture_print_stacks(report->out, stacks, count);
    if (!report->status)
        fputc('\n', report->out);
    fclose(report->out);
    if (job->course.state != ORTE_JOB_DONE) {
        if (!report->status && report->text && !orte_job_open_streams(job))
            orte_iof_output((struct opal_name){job->id, OPAL_ID_WILDCARD}, ORTE_IOF_STDDIAG,
                            report->text);
        end_job(job, report->status, report->text);
    }
    free(report->text);
    free(report);
}

/* Stacks come last, since taking them disturbs the ranks. */
static void finish_report(struct orte_job *job, struct report *report)
{
    if (!job->spec->get_stack_traces ||
        orte_hnp_survey_as(ORTE_TAG_STACKS, job, ORTE_STACKS_SECONDS + SURVEY_SECONDS, deliver,
                           report))
        deliver(job, NULL, 0, report);
}

static void report_deadlock(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                            bool fatal)
{
    struct report *report = report_create(job, fatal ? ORTE_DEADLOCK_STATUS : 0);
    if (!report)
        return;
    job->hang.ending = fatal;
    fputs("deadlock", report->out);
    if (orte_job_is_spawned(job))
        fprintf(report->out, " in spawned job %u", job->id.local);
    fputs(": every rank is blocked or has ended, and no message is on its way", report->out);
    orte_picture_print(report->out, procs, count, true);
    finish_report(job, report);
}

static void sweep(struct orte_job *job);

static bool is_watched(const struct orte_job *job)
{
    return job->course.state <= ORTE_JOB_RUNNING && !job->hang.ending;
}

static void on_swept(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                     void *arg)
{
    struct orte_job_hang *hang = &job->hang;
    hang->sweeping = false;
    if (!is_watched(job))
        return;
    struct orte_tally tally = orte_tally_of(procs, count, job->map->size);
    bool deadlocked = orte_tallies_agree(&hang->latest, &tally);
    hang->latest = tally;
    if (deadlocked && !orte_tallies_agree(&hang->reported, &tally)) {
        hang->reported = tally;
        report_deadlock(job, procs, count, tally.fatal);
    }
    if (hang->due || (tally.stuck && !deadlocked))
        sweep(job);
}

static void sweep(struct orte_job *job)
{
    job->hang.due = job->hang.sweeping;
    if (!job->hang.sweeping && is_watched(job))
        job->hang.sweeping = !orte_hnp_survey_as(ORTE_TAG_SWEEP, job, INFINITY, on_swept, NULL);
}

/* A node is also quiet when its ranks have ended, which matters only if some rank is blocked. */
void orte_hang_on_quiet(const struct orte_rml_sender *from, struct opal_dss *message, void *arg)
{
    struct opal_jobid id = {0};
    bool blocked = false;
    opal_dss_jobid(message, &id);
    opal_dss_bool(message, &blocked);
    struct orte_job *job = orte_job_find(id);
    if (job && (job->hang.suspect |= blocked))
        sweep(job);
}

static void report_timeout(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                           void *arg)
{
    struct report *report = report_create(job, ORTE_TIMEOUT_STATUS);
    if (!report)
        return;
    fprintf(report->out, "the job did not end within its time limit of %g s", job->spec->timeout);
    orte_picture_print(report->out, procs, count, false);
    finish_report(job, report);
}

void orte_hang_time_out(struct orte_job *job)
{
    if (job->hang.ending && !job->course.failed)
        return; /* its stacks are being taken, for a report that says more */
    job->hang.ending = true;
    if (orte_hnp_survey(job, SURVEY_SECONDS, report_timeout, NULL))
        report_timeout(job, NULL, 0, NULL);
}
