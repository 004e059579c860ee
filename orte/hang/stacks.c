/* SPDX-License-Identifier: BSD-3-Clause */
/* Stack traces of this node's ranks, which gdb takes: it knows line numbers and inlined calls, and
 * needs no help from a rank that is stuck.
 */
#include "orte/hang/hang.h"

#include "opal/event/loop.h"
#include "orte/runtime/survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_AT_ONCE = 8 };

struct gdb {
    struct orte_child child;
    struct orte_proc *proc; /* NULL while it does not run */
    FILE *output;
};

struct orte_stacks {
    uint32_t serial;
    uint32_t next; /* a local rank */
    struct event *timer;
    struct gdb gdbs[MOST_AT_ONCE];
};

static void set_no_stack(struct orte_proc *proc, const char *reason)
{
    if (asprintf(&proc->stack, "\n    none: %s", reason) < 0)
        proc->stack = NULL;
}

/* Keep the frames alone, which are the same for ranks that are in the same place. */
static void read_stack(struct orte_proc *proc, FILE *output)
{
    char *line = NULL, complaint[256] = "gdb printed nothing";
    size_t room = 0, size = 0;
    unsigned threads = 0;
    FILE *out = open_memstream(&proc->stack, &size);
    if (!out)
        return;
    rewind(output);
    for (unsigned count = 0; getline(&line, &room, output) > 0; count++) {
        line[strcspn(line, "\n")] = '\0';
        if (!strncmp(line, "#0 ", 3) && threads++)
            fprintf(out, "\n    thread %u:", threads);
        if (line[0] == '#')
            fprintf(out, "\n    %s", line);
        else if (!count || !strncmp(line, "ptrace", 6))
            snprintf(complaint, sizeof complaint, "%s", line);
    }
    if (!threads)
        fprintf(out, "\n    none: %s", complaint);
    fclose(out);
    free(line);
}

static void advance(struct orte_job *job);

static void on_gdb_exited(struct orte_child *child, int wait_status)
{
    struct gdb *gdb = OPAL_CONTAINER_OF(child, struct gdb, child);
    struct orte_proc *proc = gdb->proc;
    orte_keeper_guard(child->pid, false);
    read_stack(proc, gdb->output);
    fclose(gdb->output);
    gdb->proc = NULL;
    advance(proc->job);
}

static int run_gdb(struct gdb *gdb, const struct orte_proc *proc, int input)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", orte_proc_pid(proc));
    char *argv[] = {
        "env",
        "-u",
        "DEBUGINFOD_URLS",
        "gdb",
        "-nx",
        "-batch",
        "-iex",
        "set auto-load off",
        "-ex",
        "set print address off",
        "-ex",
        "set print frame-arguments presence",
        "-ex",
        "thread apply all -ascending -c backtrace 100",
        "-p",
        pid,
        NULL,
    };
    int output = fileno(gdb->output);
    char **env = proc->job->local.apps[proc->app].env;
    gdb->child = (struct orte_child){.exited = on_gdb_exited};
    return orte_child_start(&gdb->child, &(struct orte_exec){.path = "/usr/bin/env",
                                                             .argv = argv,
                                                             .env = env ? env : environ,
                                                             .stdio = {input, output, output},
                                                             .extra_fd = -1,
                                                             .own_session = true});
}

static void start_gdb(struct gdb *gdb, struct orte_proc *proc)
{
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = memfd_create("stack", MFD_CLOEXEC);
    gdb->output = output < 0 ? NULL : fdopen(output, "r");
    int status =
        input >= 0 && gdb->output ? run_gdb(gdb, proc, input) : opal_fail_errno("cannot start gdb");
    if (input >= 0)
        close(input);
    if (!status) {
        gdb->proc = proc;
        return;
    }
    set_no_stack(proc, opal_error_text());
    if (gdb->output)
        fclose(gdb->output);
    else if (output >= 0)
        close(output);
}

static bool has_stack(const struct orte_proc *proc)
{
    return proc->state != ORTE_PROC_EXITED && orte_proc_pid(proc);
}

static void answer(struct orte_job *job)
{
    for (uint32_t i = 0; i < job->local.count; i++)
        if (has_stack(&job->local.procs[i]) && !job->local.procs[i].stack)
            set_no_stack(&job->local.procs[i], "gdb did not get to it in time");
    orte_survey_answer(job, (int32_t)job->hang.stacks->serial);
    orte_hang_cancel_stacks(job);
}

static void advance(struct orte_job *job)
{
    struct orte_stacks *stacks = job->hang.stacks;
    bool running = false;
    for (struct gdb *gdb = stacks->gdbs; gdb < stacks->gdbs + MOST_AT_ONCE; gdb++) {
        for (; !gdb->proc && stacks->next < job->local.count; stacks->next++)
            if (has_stack(&job->local.procs[stacks->next]))
                start_gdb(gdb, &job->local.procs[stacks->next]);
        running |= gdb->proc != NULL;
    }
    if (!running)
        answer(job);
}

static void on_overdue(evutil_socket_t fd, short what, void *job)
{
    answer(job);
}

void orte_hang_answer_stacks(struct orte_job *job, int32_t serial)
{
    if (job->hang.stacks)
        answer(job);
    struct orte_stacks *stacks = job->hang.stacks = calloc(1, sizeof *stacks);
    if (!stacks || !(stacks->timer = evtimer_new(opal_loop_base(), on_overdue, job))) {
        orte_hang_cancel_stacks(job);
        orte_survey_answer(job, serial);
        return;
    }
    stacks->serial = (uint32_t)serial;
    struct timeval limit = opal_timeval(ORTE_STACKS_SECONDS);
    evtimer_add(stacks->timer, &limit);
    advance(job);
}

void orte_hang_cancel_stacks(struct orte_job *job)
{
    struct orte_stacks *stacks = job->hang.stacks;
    if (!stacks)
        return;
    for (struct gdb *gdb = stacks->gdbs; gdb < stacks->gdbs + MOST_AT_ONCE; gdb++) {
        if (gdb->proc) {
            orte_child_kill(&gdb->child);
            orte_keeper_guard(gdb->child.pid, false);
            fclose(gdb->output);
        }
    }
    for (uint32_t i = 0; i < job->local.count; i++) {
        free(job->local.procs[i].stack);
        job->local.procs[i].stack = NULL;
    }
    if (stacks->timer)
        event_free(stacks->timer);
    free(stacks);
    job->hang.stacks = NULL;
}
