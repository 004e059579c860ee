/* SPDX-License-Identifier: BSD-3-Clause */
/* The monotonic clock. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t opal_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* In seconds. */
static inline double opal_now(void)
{
    return (double)opal_now_ns() * 1e-9;
}
