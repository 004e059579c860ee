/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of this machine, and where in them this process is bound. The answers come from a
 * plugin, so that a program that never asks does not pay for loading hwloc.
 */
#pragma once

#include "opal/mca/base/mca.h"

#define OPAL_HARDWARE_VERSION 1

/* One kind of part, such as the cores. */
struct opal_hardware_level {
    const char *name; /* as hwloc spells it; NULL if there is no such kind */
    bool present;     /* in this machine */
    int first_cpu;    /* of the one part with all the CPUs that this process may use, or -1 */
};

struct opal_hardware_component {
    struct opal_component base;
    int (*find)(const char *kind, struct opal_hardware_level *level);
};

extern struct opal_framework opal_hardware_framework;

/* kind is any of hwloc's names for it, such as "numa" or "L3Cache". */
OPAL_MUST_CHECK int opal_hardware_find(const char *kind, struct opal_hardware_level *level);
