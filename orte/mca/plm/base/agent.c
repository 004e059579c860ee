/* SPDX-License-Identifier: BSD-3-Clause */
/* Agents: the processes, such as ssh, through which daemons start. What one says before its daemons
 * have joined is kept for the report if it fails, and is otherwise taken for a login banner.
 */
#include "opal/event/loop.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/mca/plm/base/base.h"
#include "orte/runtime/child.h"
#include "orte/runtime/wording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum { KEPT_WORDS = 900, EXIT_SECONDS = 3, BACKGROUND_SECONDS = 5 };

struct agent {
    struct orte_child child;
    bool running;
    bool doomed;            /* it is not worth waiting for */
    uint32_t first, count;  /* its daemons */
    hwloc_bitmap_t awaited; /* those that have not joined */
    char *command;
    char words[KEPT_WORDS + 1];
    struct event *output, *timer;
    struct agent *next;
};

static struct agent *agents;
static bool stopping;
static _Atomic bool all_exited;

static bool has_joined(const struct agent *agent)
{
    return hwloc_bitmap_iszero(agent->awaited);
}

static bool read_words(struct agent *agent)
{
    char text[KEPT_WORDS];
    ssize_t size = read(event_get_fd(agent->output), text, sizeof text);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        event_del(agent->output);
    if (size <= 0)
        return false;
    if (has_joined(agent))
        return stopping || write(STDERR_FILENO, text, (size_t)size) > 0;
    size_t old = strlen(agent->words), kept = OPAL_MIN(old, KEPT_WORDS - (size_t)size);
    memmove(agent->words, agent->words + old - kept, kept);
    snprintf(agent->words + kept, sizeof agent->words - kept, "%.*s", (int)size, text);
    return true;
}

static void on_output(evutil_socket_t fd, short what, void *agent)
{
    read_words(agent);
}

static void report_failure(struct agent *agent, const char *what)
{
    uint32_t daemon = (uint32_t)hwloc_bitmap_first(agent->awaited);
    int others = hwloc_bitmap_weight(agent->awaited) - 1;
    for (int i = 0; i < 100 && read_words(agent); i++)
        continue;
    const char *words = opal_trim(agent->words);
    char more[32] = "";
    if (others)
        snprintf(more, sizeof more, " and %d more", others);
    evtimer_del(agent->timer);
    opal_error_set("the daemon on %s%s did not start. This command %s:\n  %.400s%s%s",
                   orte_daemon.stations[daemon].host, more, what, agent->command,
                   *words ? "\nIt said:\n" : "", words);
    orte_plm_report(daemon);
}

static void on_overdue(evutil_socket_t fd, short what, void *arg)
{
    struct agent *agent = arg;
    char text[96];
    snprintf(text, sizeof text, "brought no answer within %g s (plm_base_launch_timeout)",
             orte_plm_settings.timeout);
    report_failure(agent,
                   agent->running ? text : "exited with status 0, but no daemon called back");
}

static void note_if_all_exited(void)
{
    struct agent *running;
    LL_SEARCH_SCALAR(agents, running, running, true);
    all_exited = !running;
}

/* An agent that succeeds at once may have put its daemon in the background. */
static void on_exit_of_agent(struct orte_child *child, int wait_status)
{
    struct agent *agent = OPAL_CONTAINER_OF(child, struct agent, child);
    orte_keeper_guard(child->pid, false);
    agent->running = false;
    note_if_all_exited();
    if (has_joined(agent) || stopping)
        return;
    if (wait_status)
        report_failure(agent, orte_describe_ending(wait_status).text);
    else
        evtimer_add(agent->timer, &(struct timeval){.tv_sec = BACKGROUND_SECONDS});
}

static int daemon_command(char ***words)
{
    const struct orte_plm_settings *settings = &orte_plm_settings;
    if (*settings->launch_agent)
        return opal_split_words(settings->launch_agent, words);
    if (*settings->prefix)
        return opal_strv_addf(words, "%s/bin/orted", settings->prefix);
    return opal_strv_addf(words, "%s/orted", opal_install_dir(OPAL_DIR_BIN));
}

static int execute(struct agent *agent, const struct orte_plm_command *command)
{
    int boot, output[2];
    int status = orte_plm_write_boot(agent->first, agent->count, &boot);
    if (status)
        return status;
    if (pipe2(output, O_CLOEXEC)) {
        close(boot);
        return opal_fail_errno("cannot make a pipe");
    }
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    agent->output = event_new(opal_loop_base(), output[0], EV_READ | EV_PERSIST, on_output, agent);
    if (!agent->output || event_add(agent->output, NULL))
        status = opal_fail_memory();
    else
        status = orte_child_start(&agent->child, &(struct orte_exec){
                                                     .path = command->argv[0],
                                                     .argv = command->argv,
                                                     .env = command->env ? command->env : environ,
                                                     .stdio = {boot, output[1], output[1]},
                                                     .extra_fd = -1,
                                                     .own_session = true,
                                                 });
    agent->running = !status;
    close(boot);
    close(output[1]);
    return status;
}

static int run(struct agent *agent)
{
    struct orte_plm_command command = {0};
    char **daemon = NULL;
    int status = daemon_command(&daemon);
    if (!status)
        status =
            orte_plm->command(&orte_daemon.stations[agent->first], agent->count, daemon, &command);
    if (!status && !(agent->command = opal_strv_join(command.argv, " ")))
        status = opal_fail_memory();
    if (!status) {
        opal_verbose(&orte_plm_framework, 1, "%s", agent->command);
        status = execute(agent, &command);
    }
    opal_strv_free(daemon);
    opal_strv_free(command.argv);
    opal_strv_free(command.env);
    return status;
}

int orte_plm_start_agent(uint32_t first, uint32_t count)
{
    struct agent *agent = malloc(sizeof *agent);
    if (!agent)
        return opal_fail_memory();
    *agent = (struct agent){.child.exited = on_exit_of_agent,
                            .first = first,
                            .count = count,
                            .awaited = hwloc_bitmap_alloc(),
                            .timer = evtimer_new(opal_loop_base(), on_overdue, agent)};
    LL_PREPEND(agents, agent);
    struct timeval limit = opal_timeval(orte_plm_settings.timeout);
    if (!agent->awaited || !agent->timer || evtimer_add(agent->timer, &limit) ||
        hwloc_bitmap_set_range(agent->awaited, first, (int)(first + count - 1)))
        return opal_fail_memory();
    int status = run(agent);
    return status ? opal_fail(status, "the daemon on %s did not start: %s",
                              orte_daemon.stations[first].host, opal_error_text())
                  : OPAL_OK;
}

static struct agent *agent_of(uint32_t daemon)
{
    struct agent *agent = agents;
    while (agent && daemon - agent->first >= agent->count)
        agent = agent->next;
    return agent;
}

void orte_plm_agent_joined(uint32_t daemon)
{
    struct agent *agent = agent_of(daemon);
    if (!agent)
        return;
    for (int i = 0; i < 100 && !has_joined(agent) && read_words(agent); i++)
        continue;
    hwloc_bitmap_clr(agent->awaited, daemon);
    if (has_joined(agent))
        evtimer_del(agent->timer);
}

void orte_plm_agent_lost(uint32_t daemon)
{
    struct agent *agent = agent_of(daemon);
    if (agent)
        agent->doomed = true;
}

static void stop(struct agent *agent)
{
    if (agent->running)
        orte_child_kill(&agent->child);
    agent->running = false;
}

static void agent_destroy(struct agent *agent)
{
    LL_DELETE(agents, agent);
    stop(agent);
    if (agent->output) {
        int fd = event_get_fd(agent->output);
        event_free(agent->output);
        close(fd);
    }
    if (agent->timer)
        event_free(agent->timer);
    hwloc_bitmap_free(agent->awaited);
    free(agent->command);
    free(agent);
}

void orte_plm_stop_agents(void)
{
    stopping = true;
    for (struct agent *agent = agents; agent; agent = agent->next)
        if (agent->running && (agent->doomed || !has_joined(agent)))
            stop(agent);
    note_if_all_exited();
    if (!all_exited && opal_loop_wait(&all_exited, EXIT_SECONDS))
        opal_verbose(&orte_plm_framework, 1, "killing the agents that have not exited");
    while (agents)
        agent_destroy(agents);
}
