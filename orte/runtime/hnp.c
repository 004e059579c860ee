/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of the HNP itself. */
#include "orte/runtime/hnp.h"

#include "opal/event/loop.h"
#include "orte/cmdline/cmdline.h"
#include "orte/mca/iof/iof.h"
#include "orte/mca/plm/plm.h"
#include "orte/runtime/session.h"
#include "orte/util/comm/server.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After the grace period, how long a halt waits for daemons that do not answer. */
#define HALT_SECONDS 5.0

struct orte_hnp orte_hnp;

static struct orte_session session;
static struct event *halt_timer, *suspender;

static int list_stations(bool alone)
{
    const struct orte_allocation *allocation = orte_hnp.allocation;
    uint32_t count = alone ? 1 : allocation->node_count;
    if (!(orte_daemon.stations = calloc(count, sizeof *orte_daemon.stations)))
        return opal_fail_memory();
    orte_daemon.tree = (struct orte_tree){.size = count, .radix = 1};
    for (uint32_t i = 0; i < count; i++) {
        const struct orte_node *node = &allocation->nodes[i];
        struct orte_station *station = &orte_daemon.stations[i];
        *station = (struct orte_station){strdup(node->name), node->user ? strdup(node->user) : NULL,
                                         node->port};
        if (!station->host || (node->user && !station->user))
            return opal_fail_memory();
    }
    return count > 1 ? orte_plm_prepare() : OPAL_OK;
}

static void on_halt_overdue(evutil_socket_t fd, short what, void *arg)
{
    const char *report = orte_jobs ? orte_jobs->course.report : NULL;
    opal_error_set("%s%sgave up on a daemon that does not answer, or a rank that cannot be killed",
                   report ? report : "", report ? "\n" : "");
    orte_daemon_give_up();
}

/* A moment after SIGTSTP, when it is on its way to the ranks. */
static void suspend(evutil_socket_t fd, short what, void *arg)
{
    raise(SIGSTOP);
}

int orte_hnp_start(const struct orte_job_spec *spec, uint64_t family)
{
    int status = orte_daemon_open((struct opal_name){{family ? family : orte_new_family(), 0}, 0});
    if (status || (status = orte_ras_allocate(spec, &orte_hnp.allocation)) ||
        (status = list_stations(spec->do_not_launch)) || (status = orte_daemon_serve()) ||
        (status = orte_hnp_serve_jobs()) || (status = orte_names_serve()) ||
        (status = orte_util_comm_serve()))
        return status;
    halt_timer = evtimer_new(opal_loop_base(), on_halt_overdue, NULL);
    suspender = evtimer_new(opal_loop_base(), suspend, NULL);
    if (!halt_timer || !suspender)
        return opal_fail_memory();
    orte_signals_watch(orte_hnp_on_signal);
    if (orte_daemon.tree.size > 1)
        return orte_plm_launch();
    orte_hnp_settle(NULL);
    return OPAL_OK;
}

void orte_hnp_settle(const char *failure)
{
    if (orte_hnp.settled)
        return;
    if (failure && !(orte_hnp.failure = strdup(failure)))
        orte_daemon_give_up();
    orte_hnp.settled = true;
    orte_hnp_schedule();
}

static bool runs_below(const struct orte_job *job, uint32_t top)
{
    for (uint32_t node = top; job->map && node < job->map->node_limit; node++)
        if (orte_map_node_size(job->map, node) && orte_tree_contains(&orte_daemon.tree, top, node))
            return true;
    return false;
}

/* The daemons below it end too. Jobs on other nodes go on, and later ones keep to those. */
void orte_hnp_lose_daemon(uint32_t daemon, const char *report)
{
    struct orte_allocation *allocation = orte_hnp.allocation;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < allocation->listed_count; i++)
        if (!orte_tree_contains(&orte_daemon.tree, daemon, allocation->listed[i]))
            allocation->listed[kept++] = allocation->listed[i];
    allocation->listed_count = kept;
    for (struct orte_job *job = orte_jobs; job; job = job->hh.next)
        if (job->course.state < ORTE_JOB_WAITING && runs_below(job, daemon))
            orte_hnp_kill(job, SIGTERM, 1, report);
    for (uint32_t lost = daemon; lost < orte_daemon.tree.size; lost++)
        if (orte_tree_contains(&orte_daemon.tree, daemon, lost))
            orte_iof_peer_lost(orte_daemon_name(lost));
    orte_hnp_schedule();
}

int orte_hnp_advertise(void)
{
    char *path = NULL, *text = NULL;
    int status = orte_session_open(&session, orte_daemon.name.job);
    if (status)
        return status;
    if (asprintf(&path, "%s/" ORTE_CONTACT_FILE, session.job) < 0)
        return opal_fail_memory();
    if (asprintf(&text, "%d\n%s", getpid(), orte_daemon.contact) < 0) {
        status = opal_fail_memory();
    } else {
        status = orte_cmdline_report(path, text);
        free(text);
    }
    free(path);
    return status ? status : orte_session_sweep(NULL, NULL);
}

void orte_hnp_stop(void)
{
    orte_session_close(&session);
    orte_util_comm_unserve();
    orte_hnp_close_jobs();
    if (halt_timer)
        event_free(halt_timer);
    if (suspender)
        event_free(suspender);
    orte_daemon_close();
    orte_allocation_destroy(orte_hnp.allocation);
    free(orte_hnp.failure);
    orte_hnp = (struct orte_hnp){0};
}

void orte_hnp_check_finished(void)
{
    if (orte_hnp.halting && !orte_jobs)
        orte_daemon.finished = true;
}

void orte_hnp_halt(int signal, int status, const char *report)
{
    double grace = 0;
    orte_hnp.halting = true;
    for (struct orte_job *job = orte_jobs; job; job = job->hh.next) {
        grace = OPAL_MAX(grace, orte_job_grace(job, signal));
        if (!orte_job_is_spawned(job))
            orte_hnp_interrupt(job, signal, status, report);
    }
    struct timeval limit = opal_timeval(grace + HALT_SECONDS);
    evtimer_add(halt_timer, &limit);
    orte_hnp_check_finished();
}

bool orte_signal_is_fatal(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
           signal == SIGKILL;
}

void orte_hnp_on_signal(int signal)
{
    if (orte_signal_is_fatal(signal)) {
        orte_hnp_halt(orte_hnp.halting && signal == SIGINT ? SIGKILL : signal, 128 + signal, NULL);
        return;
    }
    for (struct orte_job *job = orte_jobs; job; job = job->hh.next)
        if (!orte_job_is_spawned(job))
            orte_hnp_signal(job, signal);
    if (signal == SIGTSTP)
        evtimer_add(suspender, &(struct timeval){.tv_usec = 50000});
    if (signal == SIGCONT)
        evtimer_del(suspender);
}
