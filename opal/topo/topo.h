/* SPDX-License-Identifier: BSD-3-Clause */
/* Machine topology, from hwloc. */
#pragma once

#include "opal/util/error.h"

#include <hwloc.h>

/* This machine, without I/O devices: loaded on first use and kept. Discovery takes over a
 * millisecond, so ranks reach this only through the hardware framework. The parameter
 * topo_synthetic puts an invented machine in its place.
 */
OPAL_MUST_CHECK int opal_topo_get(hwloc_topology_t *topology);

/* The CPUs that this process may use: its inherited mask within its cpuset. */
OPAL_MUST_CHECK int opal_topo_allowed(hwloc_bitmap_t cpus);

/* What two processes of one node share. */
enum opal_locality {
    OPAL_SHARE_NODE = 1 << 0,
    OPAL_SHARE_PACKAGE = 1 << 1,
    OPAL_SHARE_NUMA = 1 << 2,
    OPAL_SHARE_L3 = 1 << 3,
    OPAL_SHARE_L2 = 1 << 4,
    OPAL_SHARE_L1 = 1 << 5,
    OPAL_SHARE_CORE = 1 << 6,
    OPAL_SHARE_HWTHREAD = 1 << 7,
};

/* The objects that cpus touch, in PMIx's form ("SK0:NM0:L30:L20-1:..."), for the caller to free. */
char *opal_locality_string(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);

/* The opal_locality bits of two such strings. NULL, for an unbound process, shares the node alone.
 */
unsigned opal_locality_compare(const char *a, const char *b);
