/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/tools/common/mpir.h"

#include "opal/event/loop.h"
#include "opal/util/log.h"
#include "orte/runtime/hnp.h"
#include "orte/runtime/survey.h"
#include "orte/util/comm/comm.h"

#include <stdlib.h>
#include <string.h>

/* These names and types are the interface. */

typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_NULL, MPIR_DEBUG_SPAWNED };

MPIR_PROCDESC *volatile MPIR_proctable;
volatile int MPIR_proctable_size;
volatile int MPIR_being_debugged;
volatile int MPIR_debug_state;
int MPIR_i_am_starter;      /* by existing: the launcher is no rank */
int MPIR_partial_attach_ok; /* by existing: ranks go on although the debugger has not attached */

void MPIR_Breakpoint(void);
OPAL_NOINLINE void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory"); /* so that the call stays */
}

/* Until a rank calls MPI, its pid may be that of a wrapper. So the table is renewed, ever more
 * rarely. A debugger waits for the ranks until the pause has grown to the last of these.
 */
#define FIRST_PAUSE 0.5
#define FIRST_DEBUGGED_PAUSE 0.02
#define LAST_DEBUGGED_PAUSE 5.0

#define SURVEY_SECONDS 10.0

static double pause_seconds;
static bool debugger_waits;

static void begin(struct orte_job_spec *spec)
{
    debugger_waits = spec->debugged = MPIR_being_debugged;
    pause_seconds = debugger_waits ? FIRST_DEBUGGED_PAUSE : FIRST_PAUSE;
}

static void free_table(MPIR_PROCDESC *table, size_t size)
{
    for (size_t i = 0; table && i < size; i++) {
        free(table[i].host_name);
        free(table[i].executable_name);
    }
    free(table);
}

static MPIR_PROCDESC entry_of(const char *host, const char *program, int pid)
{
    return (MPIR_PROCDESC){strdup(host), strdup(program ? program : ""), pid};
}

/* Takes over the table, and returns whether it is whole and has been put in place. */
static bool publish(MPIR_PROCDESC *table, size_t size)
{
    bool whole = table && size;
    for (size_t i = 0; whole && i < size; i++)
        whole = table[i].host_name && table[i].executable_name && table[i].pid;
    if (!whole) {
        free_table(table, size);
        return false;
    }
    MPIR_PROCDESC *old = MPIR_proctable;
    size_t old_size = (size_t)MPIR_proctable_size;
    MPIR_proctable = table;
    MPIR_proctable_size = (int)size;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    pause_seconds *= 2;
    free_table(old, old_size);
    return true;
}

/* Returns whether the debugger has just had its turn, so that the ranks are to be released. */
static bool stop_for_debugger(bool all_in_mpi)
{
    if (!debugger_waits || (!all_in_mpi && pause_seconds < LAST_DEBUGGED_PAUSE))
        return false;
    debugger_waits = false;
    MPIR_Breakpoint();
    return true;
}

/* In an HNP */

static struct opal_jobid followed;
static struct event *timer;

static void look_later(void)
{
    struct timeval limit = opal_timeval(pause_seconds);
    if (timer)
        evtimer_add(timer, &limit);
}

static void on_surveyed(struct orte_job *job, const struct orte_proc_info *procs, size_t count,
                        void *arg)
{
    MPIR_PROCDESC *table = count ? calloc(count, sizeof *table) : NULL;
    bool all_in_mpi = true;
    for (size_t i = 0; table && i < count; i++) {
        table[i] = entry_of(procs[i].host, procs[i].program, procs[i].pid);
        all_in_mpi &= procs[i].state > ORTE_PROC_STARTED;
    }
    bool published = publish(table, count);
    if (published && stop_for_debugger(all_in_mpi))
        orte_hnp_release(job);
    if (!published || !all_in_mpi)
        look_later();
}

static void on_timer(evutil_socket_t fd, short what, void *arg)
{
    struct orte_job *job = orte_job_find(followed);
    if (!job || job->course.state > ORTE_JOB_RUNNING)
        return;
    if (!job->course.started || orte_hnp_survey(job, SURVEY_SECONDS, on_surveyed, NULL))
        look_later();
}

int mpir_follow(struct orte_job *job)
{
    begin(job->spec);
    followed = job->id;
    timer = evtimer_new(opal_loop_base(), on_timer, NULL);
    look_later();
    return timer ? OPAL_OK : opal_fail_memory();
}

void mpir_unfollow(void)
{
    if (timer)
        event_free(timer);
    timer = NULL;
}

/* As a tool */

static double look_as_tool(uint32_t job)
{
    struct orte_util_proc_info *procs;
    uint32_t count;
    if (orte_util_comm_query_proc_info(job, NULL, &procs, &count))
        return pause_seconds;
    MPIR_PROCDESC *table = count ? calloc(count, sizeof *table) : NULL;
    bool all_held = true;
    for (uint32_t i = 0; table && i < count; i++) {
        table[i] = entry_of(procs[i].host, procs[i].program, procs[i].pid);
        all_held &= !strcmp(procs[i].state, "held");
    }
    orte_util_comm_free(procs);
    if (publish(table, count) && stop_for_debugger(all_held) && orte_util_comm_release_job(job))
        opal_warn("%s", opal_error_text());
    return pause_seconds;
}

int mpir_submit(const struct orte_cmdline *cmdline)
{
    if (!cmdline->detach)
        begin(cmdline->spec);
    return orte_submit_main(cmdline, &(struct orte_submit_watch){pause_seconds, look_as_tool});
}
