/* SPDX-License-Identifier: BSD-3-Clause */
/* The benchmark's harness. It is plain MPI, and builds with any implementation.
 *
 * A family is one file that defines bench_cases[]. Its program is run as
 *
 *     family SECONDS NAME:BYTES:OFFSET...
 *
 * and prints "result NAME:BYTES:OFFSET VALUE" for each case. Any wrong datum aborts it.
 */
#pragma once

#include <mpi.h>
#include <stddef.h>

enum { BENCH_LINE = 64 };

struct bench {
    int rank, size;
    int next, previous; /* on a ring */
    int bytes;          /* the case's size */
    char *out, *in;     /* zeroed, OFFSET bytes past a page */
    long turn;          /* counts the steps */
    double seconds;     /* the time to spend */
};

struct bench_case {
    const char *name;
    void (*step)(struct bench *b); /* all ranks call it equally often */
    int operations;                /* in a step, if not 1; the result is microseconds for each */
    int blocks;                    /* a buffer holds bytes times this, or times the ranks if 0 */
    void (*setup)(struct bench *b), (*teardown)(struct bench *b); /* optional */
    double (*measure)(struct bench *b); /* in place of step, for what is not a time */
};

/* Ends with {0}. */
extern const struct bench_case bench_cases[];

/* A family defines this if it needs more than MPI_THREAD_SINGLE. */
extern int bench_thread_level;

/* What a rank sends in this turn: a whole number, small enough to be summed exactly. */
static inline double bench_seed(const struct bench *b, int sender)
{
    return (double)((b->turn & 0xffffff) * 7 + sender);
}

/* Start each cache line of a buffer with the double seed + the line's number. */
void bench_write(char *buffer, size_t bytes, double seed);

/* Read each cache line, and abort unless it is as written with that seed. */
void bench_check(const char *buffer, size_t bytes, double seed);

/* The same for a sum over all ranks of what they wrote in this turn, plus extra each. */
void bench_check_sum(const struct bench *b, const char *buffer, size_t bytes, double extra);

_Noreturn void bench_fail(const char *what);

/* The driver links this in place of any function that the MPI lacks. */
_Noreturn void bench_missing(void);
