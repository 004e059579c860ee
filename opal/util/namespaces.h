/* SPDX-License-Identifier: BSD-3-Clause */
/* Telling whether two processes of a machine are in the same container. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* In a rank's environment, its launcher's number, in decimal. */
#define OPAL_ENV_NAMESPACES "STARLING_NAMESPACES"

/* A number that processes share if they have the same pid namespace and user namespace. */
static inline uint64_t opal_namespaces(void)
{
    struct stat pids, users;
    if (stat("/proc/self/ns/pid", &pids) || stat("/proc/self/ns/user", &users))
        return 0;
    return (uint64_t)pids.st_ino << 32 ^ users.st_ino;
}
