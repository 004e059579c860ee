/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096, BATCHES_WANTED = 10, BATCH_LIMIT = 64 };

__attribute__((weak)) int bench_thread_level = MPI_THREAD_SINGLE;

void bench_fail(const char *what)
{
    fprintf(stderr, "failure: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void bench_missing(void)
{
    bench_fail("needs a function that this MPI lacks");
}

void bench_write(char *buffer, size_t bytes, double seed)
{
    long line = 0;
    if (bytes < sizeof seed)
        memset(buffer, (unsigned char)(long)seed, bytes);
    for (size_t at = 0; at + sizeof seed <= bytes; at += BENCH_LINE) {
        double value = seed + (double)line++;
        memcpy(buffer + at, &value, sizeof value);
    }
}

static void check_lines(const char *buffer, size_t bytes, double seed, long slope)
{
    int wrong = bytes && bytes < sizeof seed && buffer[bytes - 1] != (char)(long)seed;
    long expected = (long)seed;
    for (size_t at = 0; at + sizeof seed <= bytes; at += BENCH_LINE, expected += slope) {
        double value;
        memcpy(&value, buffer + at, sizeof value);
        wrong |= value != (double)expected;
    }
    if (wrong)
        bench_fail("WRONG DATA");
}

void bench_check(const char *buffer, size_t bytes, double seed)
{
    check_lines(buffer, bytes, seed, 1);
}

void bench_check_sum(const struct bench *b, const char *buffer, size_t bytes, double extra)
{
    double mean = (bench_seed(b, 0) + bench_seed(b, b->size - 1)) / 2;
    check_lines(buffer, bytes, (mean + extra) * b->size, b->size);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Batches grow until each takes a fair share of the time, however slow the MPI is. The result is
 * the median of the full-grown ones, or else the last. The first never counts. A batch lasts from
 * the first rank's start to the last one's end, by the clock of the one machine that all are on:
 * ranks that share a core may run their batches one after another.
 */
static double seconds_per_step(const struct bench_case *c, struct bench *b)
{
    double samples[BATCH_LIMIT], latest = 0, begin = 0;
    int count = 0;
    for (long steps = 1, batch = 0; count < BATCH_LIMIT; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = now();
        for (long i = 0; i < steps; i++, b->turn++)
            c->step(b);
        double end = now();
        begin = batch == 0 ? end : begin;
        double mine[3] = {-start, end, end - begin}, most[3];
        MPI_Allreduce(mine, most, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);

        double span = most[0] + most[1];
        latest = span / (double)steps;
        if (span < b->seconds / BATCHES_WANTED / 2) {
            steps *= 2;
            count = 0;
        } else if (batch > 0) {
            samples[count++] = latest;
        }
        if (most[2] > b->seconds)
            break;
    }
    qsort(samples, count, sizeof *samples, ascending);
    return count ? samples[count / 2] : latest;
}

static char *allocate(size_t bytes)
{
    size_t size = (bytes / PAGE + 1) * PAGE;
    char *memory = aligned_alloc(PAGE, size);
    if (!memory)
        bench_fail("out of memory");
    return memset(memory, 0, size);
}

static const struct bench_case *find_case(const char *name, size_t length)
{
    for (const struct bench_case *c = bench_cases; c->name; c++) {
        if (strlen(c->name) == length && strncmp(c->name, name, length) == 0)
            return c;
    }
    bench_fail("no such case");
}

static double run_case(const char *text, struct bench b)
{
    char *rest = strchr(text, ':');
    const struct bench_case *c = find_case(text, rest ? (size_t)(rest - text) : 0);
    b.bytes = (int)strtol(rest + 1, &rest, 10);
    size_t offset = *rest ? strtoul(rest + 1, NULL, 10) : 0;
    size_t size = (size_t)b.bytes * (c->blocks ? c->blocks : b.size) + offset;
    char *out = allocate(size), *in = allocate(size);
    b.out = out + offset;
    b.in = in + offset;

    if (c->setup)
        c->setup(&b);
    double value = c->measure ? c->measure(&b)
                              : seconds_per_step(c, &b) * 1e6 / (c->operations ? c->operations : 1);
    if (c->teardown)
        c->teardown(&b);
    free(out);
    free(in);
    return value;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, bench_thread_level, &provided);
    if (provided < bench_thread_level)
        bench_fail("needs a thread level that this MPI lacks");
    struct bench b = {.seconds = argc > 1 ? strtod(argv[1], NULL) : 0};
    MPI_Comm_rank(MPI_COMM_WORLD, &b.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &b.size);
    b.next = (b.rank + 1) % b.size;
    b.previous = (b.rank + b.size - 1) % b.size;
    for (int i = 2; i < argc; i++) {
        double value = run_case(argv[i], b);
        if (b.rank == 0) {
            printf("result %s %.6g\n", argv[i], value);
            fflush(stdout);
        }
    }
    MPI_Finalize();
    return 0;
}
