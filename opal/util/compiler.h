/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiler hints and small generic macros. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OPAL_LIKELY(x) __builtin_expect(!!(x), 1)
#define OPAL_UNLIKELY(x) __builtin_expect(!!(x), 0)

#define OPAL_MUST_CHECK __attribute__((warn_unused_result))
#define OPAL_COLD __attribute__((cold, noinline))
#define OPAL_NOINLINE __attribute__((noinline))
#define OPAL_ALWAYS_INLINE inline __attribute__((always_inline))
#define OPAL_PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))

#define OPAL_CACHE_LINE 64

#define OPAL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define OPAL_CONTAINER_OF(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#define OPAL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define OPAL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define OPAL_ROUND_UP(n, unit) (((n) + (unit)-1) / (unit) * (unit))
