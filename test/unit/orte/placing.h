/* SPDX-License-Identifier: BSD-3-Clause */
/* Invented nodes and jobs for the tests of placement. */
#pragma once

#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/cmdline/cmdline.h"
#include "orte/mca/rmaps/rmaps.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static inline void assert_ok(int status)
{
    if (status)
        fail_msg("%s", opal_error_text());
}

/* What is to be destroyed when the tests are over, the latest first. */
static struct possession {
    void (*destroy)(void *object);
    void *object;
    struct possession *next;
} * possessions;

#define KEEP(destroy, object) ((__typeof__(object))keep((void (*)(void *))(destroy), object))

static inline void *keep(void (*destroy)(void *object), void *object)
{
    struct possession *kept = malloc(sizeof *kept);

    *kept = (struct possession){destroy, object, possessions};
    possessions = kept;
    return object;
}

static inline int destroy_kept(void **state)
{
    for (struct possession *kept; (kept = possessions); free(kept)) {
        possessions = kept->next;
        kept->destroy(kept->object);
    }
    return 0;
}

/* The job of an mpirun command line. */
static inline struct orte_job_spec *job_of(const char *line)
{
    struct orte_cmdline cmdline;
    char **argv = NULL;

    assert_ok(opal_strv_add(&argv, "mpirun") || opal_split_words(line, &argv));
    assert_ok(orte_cmdline_parse(ORTE_COMMAND_MPIRUN, argv, &cmdline));
    opal_strv_free(argv);
    return KEEP(orte_job_spec_destroy, cmdline.spec);
}

/* What a daemon would report from a machine in hwloc's notation, of which it may use cpus. */
static inline struct opal_dss *report_of(const char *shape, const char *cpus)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    struct opal_dss *report = opal_dss_create();
    hwloc_topology_t topology;
    char *description;

    assert_ok(hwloc_topology_init(&topology) || hwloc_topology_set_synthetic(topology, shape) ||
              hwloc_topology_load(topology) || hwloc_bitmap_list_sscanf(allowed, cpus));
    assert_ok(orte_machine_describe(topology, allowed, &description));
    struct orte_machine *machine = orte_machine_create(description);
    assert_ok(orte_machine_pack(machine, report));
    orte_machine_destroy(machine);
    hwloc_topology_destroy(topology);
    hwloc_bitmap_free(allowed);
    return KEEP(opal_dss_destroy, report);
}

static inline void learn(struct orte_allocation *allocation, uint32_t node, struct opal_dss *report)
{
    opal_dss_rewind(report);
    assert_ok(orte_allocation_learn(allocation, node, report));
}

static inline struct orte_map *map_of(const struct orte_job_spec *spec,
                                      const struct orte_allocation *allocation)
{
    struct orte_map *map;

    assert_ok(orte_rmaps_map(spec, allocation, false, &map));
    return KEEP(orte_map_destroy, map);
}
