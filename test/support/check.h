/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks and seeded random numbers for MPI test programs. */
#pragma once

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_EQ(got, want) \
    check_equal(__FILE__, __LINE__, #got, (long long)(got), (long long)(want))

/* For a call whose error handler is MPI_ERRORS_RETURN. */
#define CHECK_CLASS(call, want) check_equal(__FILE__, __LINE__, #call, class_of(call), (want))

_Noreturn static inline void check_failed(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, what);
    exit(1);
}

static inline void check_equal(const char *file, int line, const char *what, long long got,
                               long long want)
{
    if (got != want) {
        fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, got, want);
        exit(1);
    }
}

static inline int class_of(int code)
{
    int error_class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

/* Zeroed memory, or the end of the test. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    CHECK(memory);
    return memory;
}

/* A number from 0 to bound - 1. Ranks with the same seed draw the same numbers. */
static inline int draw(uint64_t *seed, int bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((*seed >> 33) % (uint64_t)bound);
}
