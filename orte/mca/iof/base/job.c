/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon's jobs: making their ranks' streams, and knowing when those have drained. */
#include "orte/mca/iof/base/base.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* For a helper of a rank, like the tee in "app > >(tee log)", to pass on its last words. */
static const double GRACE_SECONDS = 0.25;

static struct orte_iof_job *jobs;

struct orte_iof_job *orte_iof_job_find(struct opal_jobid id)
{
    struct orte_iof_job *job;

    HASH_FIND(hh, jobs, &id, sizeof id, job);
    return job;
}

static void job_destroy(struct orte_iof_job *job)
{
    orte_iof_sources_destroy(job);
    orte_iof_feeds_destroy(job);
    if (job->attention)
        event_free(job->attention);
    if (job->grace)
        event_free(job->grace);
    free(job->error_text);
    free(job);
}

/* Either callback may close the job, so a turn makes only one. */
static void on_attention(evutil_socket_t fd, short what, void *arg)
{
    struct orte_iof_job *job = arg;
    void (*drained)(void *) = job->drained;
    int error_number = job->error_number;

    if (error_number) {
        char *text = job->error_text;
        job->error_number = 0;
        job->error_text = NULL;
        orte_iof_job_attend(job);
        job->setup.sink_failed(job->setup.arg, error_number, text ? text : strerror(error_number));
        free(text);
    } else if (drained && LIST_EMPTY(&job->sources) &&
               (!orte_iof_hub() || orte_iof_hub()->job_flushed(job))) {
        job->drained = NULL;
        drained(job->drained_arg);
    }
}

void orte_iof_job_attend(struct orte_iof_job *job)
{
    if (job->drained || job->error_number)
        event_active(job->attention, EV_TIMEOUT, 0);
}

void orte_iof_job_sink_failed(struct orte_iof_job *job, int error_number, const char *text)
{
    if (job->error_number || !job->setup.sink_failed)
        return;
    job->error_number = error_number;
    job->error_text = text ? strdup(text) : NULL;
    orte_iof_job_attend(job);
}

static void on_grace_over(evutil_socket_t fd, short what, void *job)
{
    orte_iof_sources_cut_off(job);
}

int orte_iof_job_open(const struct orte_iof_job_setup *setup)
{
    struct orte_iof_job *job = malloc(sizeof *job);

    if (!job)
        return opal_fail_memory();
    *job = (struct orte_iof_job){*setup, *setup->options};
    job->options.directory = NULL;
    job->setup.options = &job->options;
    for (size_t i = 0; i < OPAL_COUNT_OF(job->flows); i++)
        TAILQ_INIT(&job->flows[i].paused);
    job->attention = evtimer_new(opal_loop_base(), on_attention, job);
    job->grace = evtimer_new(opal_loop_base(), on_grace_over, job);

    int status = job->attention && job->grace ? OPAL_OK : opal_fail_memory();
    if (status == OPAL_OK && orte_iof_hub())
        status = orte_iof_hub()->job_open(job, setup->options->directory);
    if (status) {
        job_destroy(job);
        return status;
    }
    if (OPAL_HASH_ADD(jobs, setup.job, sizeof setup->job, job))
        return OPAL_OK;
    if (orte_iof_hub())
        orte_iof_hub()->job_close(job);
    job_destroy(job);
    return opal_fail_memory();
}

void orte_iof_job_started(struct opal_jobid job, const uint32_t *daemons, uint32_t count)
{
    if (orte_iof_hub())
        orte_iof_hub()->job_started(job, daemons, count);
}

void orte_iof_job_drain(struct opal_jobid id, void (*done)(void *arg), void *arg)
{
    struct orte_iof_job *job = orte_iof_job_find(id);

    if (!job) {
        if (opal_loop_post(done, arg) != OPAL_OK)
            done(arg);
        return;
    }
    job->drained = done;
    job->drained_arg = arg;
    orte_iof_feeds_destroy(job);
    if (orte_iof_hub())
        orte_iof_hub()->job_exited(id);
    if (!LIST_EMPTY(&job->sources)) {
        struct timeval grace = opal_timeval(GRACE_SECONDS);
        evtimer_add(job->grace, &grace);
    }
    orte_iof_job_attend(job);
}

void orte_iof_job_hurry(struct opal_jobid job, double seconds)
{
    if (orte_iof_hub())
        orte_iof_hub()->job_hurry(job, seconds);
}

void orte_iof_job_close(struct opal_jobid id)
{
    struct orte_iof_job *job = orte_iof_job_find(id);

    if (!job)
        return;
    orte_iof_sources_destroy(job);
    if (orte_iof_hub())
        orte_iof_hub()->job_close(job);
    HASH_DEL(jobs, job);
    job_destroy(job);
}

void orte_iof_jobs_close(void)
{
    while (jobs)
        orte_iof_job_close(jobs->setup.job);
}

/* A pseudo-terminal that passes bytes unchanged: ends[0] to read and ends[1] to write. */
static bool open_terminal(const struct orte_iof_terminal *terminal, int ends[2])
{
    struct winsize size = {terminal->rows, terminal->columns};
    struct termios modes;

    if ((ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return false;
    if (unlockpt(ends[0]) == 0 && tcgetattr(ends[0], &modes) == 0) {
        modes.c_oflag &= ~(tcflag_t)OPOST;
        if (tcsetattr(ends[0], TCSANOW, &modes) == 0 && ioctl(ends[0], TIOCSWINSZ, &size) == 0 &&
            (ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) >= 0)
            return true;
    }
    close(ends[0]);
    return false;
}

/* Terminals are few; when they run out, a rank gets a pipe. */
static int make_output(struct orte_iof_job *job, uint32_t rank, enum orte_iof_stream stream,
                       bool terminal, int *fd)
{
    int ends[2];

    if (!(terminal && open_terminal(&job->options.terminal, ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return opal_fail_errno("cannot make a pipe for the output of rank %u", rank);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *fd = ends[1];
    return orte_iof_source_open(job, rank, stream, ends[0]);
}

static int make_input(struct orte_iof_job *job, uint32_t rank, int *fd)
{
    uint32_t reader = job->options.stdin_rank;
    bool reads = reader == rank || reader == ORTE_IOF_STDIN_ALL;
    bool alone = reader == rank || job->setup.size == 1;
    int ends[2];

    if (!reads) {
        *fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        return *fd < 0 ? opal_fail_errno("cannot open /dev/null for rank %u", rank) : OPAL_OK;
    }
    if (alone && orte_iof_hub() && (*fd = orte_iof_hub()->take_stdin(job->setup.job)) >= 0)
        return OPAL_OK;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return opal_fail_errno("cannot make a pipe for the input of rank %u", rank);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *fd = ends[0];
    return orte_iof_feed_open(job, ends[1]);
}

static int make_stdio(struct orte_iof_job *job, uint32_t rank, int fds[3])
{
    const struct orte_iof_terminal *terminal = &job->options.terminal;

    int status = make_input(job, rank, &fds[0]);
    if (status == OPAL_OK)
        status = make_output(job, rank, ORTE_IOF_STDOUT, terminal->on_stdout, &fds[1]);
    if (status)
        return status;
    if (!job->options.merge)
        return make_output(job, rank, ORTE_IOF_STDERR, terminal->on_stderr, &fds[2]);
    fds[2] = fcntl(fds[1], F_DUPFD_CLOEXEC, 0);
    return fds[2] < 0 ? opal_fail_errno("cannot merge the output of rank %u", rank) : OPAL_OK;
}

int orte_iof_stdio_create(struct opal_name rank, int fds[3])
{
    struct orte_iof_job *job = orte_iof_job_find(rank.job);

    fds[0] = fds[1] = fds[2] = -1;
    if (!job)
        return opal_fail(OPAL_ERR_NOT_FOUND, "job %u has no streams here", rank.job.local);
    int status = make_stdio(job, rank.vpid, fds);
    if (status)
        orte_iof_stdio_release(fds);
    return status;
}

void orte_iof_stdio_release(int fds[3])
{
    for (int i = 0; i < 3; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        fds[i] = -1;
    }
}
