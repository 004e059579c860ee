/* SPDX-License-Identifier: BSD-3-Clause */
/* All that mpirun does with a job before it starts a process, on an invented machine. */
#pragma once

#include "opal/util/strv.h"
#include "orte/cmdline/cmdline.h"
#include "orte/mca/rmaps/rmaps.h"
#include "test/fuzz/files.h"

#include <netdb.h>

enum { MOST_RANKS_DRAWN = 64 };

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    return EAI_NONAME;
}

/* Settings last as long as the process, so one input would spoil the next. See parameters.c. */
int opal_param_set(const char *name, const char *text, enum opal_param_source source)
{
    return OPAL_OK;
}

int opal_param_read_tune_file(const char *path, char ***exports)
{
    return OPAL_OK;
}

__attribute__((constructor)) static void invent_machine(void)
{
    clearenv();
    setenv("OMPI_MCA_topo_synthetic", "pack:2 [numa] l3:1 l2:2 core:1 pu:2", true);
}

/* The two ways of reading a map must agree. */
static inline void check_map(const struct orte_map *map)
{
    uint32_t ranks[MOST_RANKS_DRAWN], total = 0;
    REQUIRE(orte_map_node_size(map, orte_map_node_of(map, map->size - 1)));
    for (uint32_t node = 0; map->size <= MOST_RANKS_DRAWN && total < map->size; node++) {
        uint32_t count = orte_map_node_size(map, node);
        if (count)
            orte_map_node_ranks(map, node, ranks);
        for (uint32_t i = 0; i < count; i++, total++)
            REQUIRE(orte_map_node_of(map, ranks[i]) == node);
    }
}

static inline void place_on(struct orte_job_spec *spec, const struct orte_allocation *allocation)
{
    struct orte_map *map;
    char *drawing = NULL;
    if (explained(orte_rmaps_map(spec, allocation, false, &map)))
        return;
    check_map(map);
    spec->display_map = spec->display_allocation = true;
    if (map->size <= MOST_RANKS_DRAWN)
        explained(orte_rmaps_draw(spec, allocation, map, &drawing));
    free(drawing);
    orte_map_destroy(map);
}

static inline void place(struct orte_job_spec *spec)
{
    struct orte_allocation *allocation;
    if (!explained(orte_ras_allocate(spec, &allocation)))
        place_on(spec, allocation);
    orte_allocation_destroy(allocation);
}

static inline void place_command(enum orte_command command, char *const *argv)
{
    struct orte_cmdline cmdline;
    if (!explained(orte_cmdline_parse(command, argv, &cmdline)) && !cmdline.answered)
        place(cmdline.spec);
    orte_cmdline_clear(&cmdline);
}

#define PLACE(...) place_command(ORTE_COMMAND_MPIRUN, (char *[]){"mpirun", __VA_ARGS__, NULL})
