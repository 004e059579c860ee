/* SPDX-License-Identifier: BSD-3-Clause */
/* Buffers whose every byte depends on a key and its place. */
#pragma once

#include "test/support/check.h"

static inline unsigned char pattern_at(unsigned key, size_t at)
{
    return (unsigned char)(key * 131 + at * 7 + (at >> 8) * 13 + (at >> 16));
}

static inline void fill_pattern(void *buffer, size_t size, unsigned key)
{
    for (size_t at = 0; at < size; at++)
        ((unsigned char *)buffer)[at] = pattern_at(key, at);
}

static inline void check_pattern(const void *buffer, size_t size, unsigned key)
{
    for (size_t at = 0; at < size; at++)
        CHECK_EQ(((const unsigned char *)buffer)[at], pattern_at(key, at));
}

static inline void check_status(const MPI_Status *status, int source, int tag, MPI_Count bytes)
{
    MPI_Count count;
    MPI_Get_count_c(status, MPI_BYTE, &count);
    CHECK_EQ(status->MPI_SOURCE, source);
    CHECK_EQ(status->MPI_TAG, tag);
    CHECK_EQ(count, bytes);
}
