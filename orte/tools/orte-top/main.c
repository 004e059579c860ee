/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-top: a live view of each rank's CPU, memory, state and wait. */
#include "opal/util/clock.h"
#include "opal/util/text.h"
#include "orte/tools/common/command.h"
#include "orte/tools/common/table.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

/* CPU use is the difference of two samples; the first two are this far apart. */
static const double FIRST_INTERVAL = 0.25;

struct row {
    struct orte_util_proc_info proc;
    double cpu_percent;
};

struct sample {
    struct orte_util_proc_info *procs;
    uint32_t count;
    double time;
};

#define ROW(field) offsetof(struct row, field)

static const struct column columns[] = {
    {"JOB", "job", COLUMN_COUNT, ROW(proc.job)},
    {"RANK", "rank", COLUMN_COUNT, ROW(proc.rank)},
    {"NODE", "host", COLUMN_TEXT, ROW(proc.host)},
    {"PID", "pid", COLUMN_COUNT, ROW(proc.pid)},
    {"%CPU", "cpu_percent", COLUMN_PERCENT, ROW(cpu_percent)},
    {"TIME", "cpu_seconds", COLUMN_SECONDS, ROW(proc.cpu_seconds)},
    {"MEMORY", "resident_bytes", COLUMN_BYTES, ROW(proc.resident)},
    {"THREADS", "threads", COLUMN_COUNT, ROW(proc.threads)},
    {"STATE", "state", COLUMN_TEXT, ROW(proc.state)},
    {"WAIT", "wait", COLUMN_TEXT, ROW(proc.wait)},
    {0},
};

static const char *job_text, *ranks, *interval_text = "1";
static bool once;
static uint32_t job;
static double interval;

static int take_sample(struct sample *sample)
{
    *sample = (struct sample){.time = opal_now()};
    return orte_util_comm_query_proc_info(job, ranks, &sample->procs, &sample->count);
}

static uint64_t order(const struct orte_util_proc_info *proc)
{
    return (uint64_t)proc->job << 32 | proc->rank;
}

static void fill_rows(struct row *rows, const struct sample *old, const struct sample *new)
{
    for (uint32_t i = 0, j = 0; i < new->count; i++) {
        const struct orte_util_proc_info *proc = &new->procs[i];
        while (j < old->count && order(&old->procs[j]) < order(proc))
            j++;
        bool seen = j < old->count && order(&old->procs[j]) == order(proc);
        double used = proc->cpu_seconds - (seen ? old->procs[j].cpu_seconds : 0);
        rows[i] = (struct row){*proc, 100 * OPAL_MAX(used, 0) / (new->time - old->time)};
    }
}

static void draw_screen(struct table table)
{
    struct winsize screen = {0};
    size_t all = table.row_count;

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
    if (screen.ws_row > 3 && all > screen.ws_row - 2u)
        table.row_count = screen.ws_row - 3u;
    fputs(CLEAR_SCREEN, stdout);
    table_print(stdout, &table, screen.ws_col);
    if (table.row_count < all)
        printf("(%zu more; choose with --job and --ranks)\n", all - table.row_count);
    fflush(stdout);
}

static int show(const struct sample *old, const struct sample *new)
{
    struct row *rows = calloc(new->count + 1ul, sizeof *rows);
    struct table table = {columns, rows, sizeof *rows, new->count};

    if (!rows)
        return opal_fail_memory();
    fill_rows(rows, old, new);
    if (command_json) {
        fputs("{\"ranks\":", stdout);
        table_print_json(stdout, &table);
        fputs("}\n", stdout);
    } else if (once) {
        table_print(stdout, &table, 0);
    } else {
        draw_screen(table);
    }
    free(rows);
    return OPAL_OK;
}

static int run(void)
{
    struct sample old, new;

    int status = take_sample(&old);
    for (bool first = true; status == OPAL_OK && (first || !once); first = false) {
        poll(NULL, 0, (int)(1000 * (first ? FIRST_INTERVAL : interval)));
        status = take_sample(&new);
        if (status == OPAL_OK)
            status = show(&old, &new);
        orte_util_comm_free(old.procs);
        old = new;
    }
    orte_util_comm_free(old.procs);
    /* A live view lasts as long as the launcher. */
    return status == OPAL_ERR_UNREACHABLE && !once ? OPAL_OK : status;
}

static int prepare(char **operands)
{
    once |= command_json || !isatty(STDOUT_FILENO);
    if (!once)
        setvbuf(stdout, NULL, _IOFBF, 0); /* so that a screen does not flicker */
    if (opal_parse_time(interval_text, &interval) != OPAL_OK || interval < 0.01 || interval > 86400)
        return opal_fail(OPAL_ERR_BAD_INPUT, "--update-rate: \"%s\" is not a time from 10ms to 24h",
                         interval_text);
    return command_parse_job(job_text, &job);
}

static const struct command_option options[] = {
    {"job", 'j', "JOB", &job_text, "Show only that job."},
    {"ranks", 'r', "LIST", &ranks, "Show only those ranks, like 0-3,7."},
    {"update-rate", 'u', "TIME", &interval_text, "Draw the table this often. The default is 1s."},
    {"once", '1', NULL, &once, "Print one table, as when there is no terminal."},
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .help = "Show each rank's CPU use, memory, state and wait, until Ctrl-C.",
        .options = options,
        .prepare = prepare,
        .run = run,
    };
    return command_main(&command, argc, argv);
}
