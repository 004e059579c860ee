/* SPDX-License-Identifier: BSD-3-Clause */
/* What ranks and daemons send each other. The first byte tells which message the rest is. */
#include "ompi/group/group.h"
#include "orte/mca/grpcomm/collective.h"
#include "orte/mca/grpcomm/modex.h"
#include "orte/runtime/survey.h"
#include "test/fuzz/codecs.h"
#include "test/fuzz/placing.h"

static void map_codec(struct opal_dss *dss, struct orte_map **map)
{
    orte_map_codec(dss, map);
    if (!opal_dss_status(dss))
        check_map(*map);
}

static void group_codec(struct opal_dss *dss, struct ompi_group **group)
{
    ompi_group_codec(dss, NULL, group);
}

DEFINE_COPY(copy_job, struct orte_job, orte_job_codec,
            (free(value.parent_port), orte_job_spec_destroy(value.spec),
             orte_map_destroy(value.map)))
DEFINE_COPY(copy_map, struct orte_map *, map_codec, orte_map_destroy(value))
DEFINE_COPY(copy_identity, struct orte_identity, orte_identity_codec, orte_identity_clear(&value))
DEFINE_COPY(copy_abort, struct orte_abort, orte_abort_codec, free(value.reason))
DEFINE_COPY(copy_spawn, struct orte_spawn, orte_spawn_codec,
            (free(value.parent_port), orte_job_spec_destroy(value.spec)))
DEFINE_COPY(copy_entry, struct orte_name_entry, orte_name_entry_codec,
            orte_name_entry_clear(&value))
DEFINE_COPY(copy_proc, struct orte_proc_info, orte_proc_info_codec, orte_proc_info_clear(&value))
DEFINE_COPY(copy_gathering, struct orte_gathering, orte_gathering_codec, free(value.members))
DEFINE_COPY(copy_fetch, struct orte_fetch, orte_fetch_codec, free(value.key))
DEFINE_COPY(copy_group, struct ompi_group *, group_codec, if (value) ompi_group_release(value))

/* The next two only unpack. */

static void merge_values(struct opal_dss *from, struct opal_dss *to)
{
    while (orte_dss_has_more(from) && !explained(orte_modex_merge(from)))
        continue;
    orte_grpcomm_purge_proc_attrs(OPAL_NAME_WILDCARD);
}

static void learn_machine(struct opal_dss *from, struct opal_dss *to)
{
    char *argv[] = {"mpirun", "-H", "a:*", "--map-by", "numa", "--bind-to", "core", "app", NULL};
    struct orte_allocation *allocation;
    struct orte_cmdline cmdline;
    if (!orte_dss_has_more(from))
        return;
    REQUIRE(!orte_cmdline_parse(ORTE_COMMAND_MPIRUN, argv, &cmdline) &&
            !orte_ras_allocate(cmdline.spec, &allocation));
    if (!explained(orte_allocation_learn(allocation, 1, from)))
        place_on(cmdline.spec, allocation);
    orte_allocation_destroy(allocation);
    orte_cmdline_clear(&cmdline);
}

static void fuzz(char *input, size_t size)
{
    static copy_fn *const kinds[] = {copy_job,   copy_map,   copy_identity, copy_abort,
                                     copy_spawn, copy_entry, copy_proc,     copy_gathering,
                                     copy_fetch, copy_group, merge_values,  learn_machine};
    if (size)
        check_codec(kinds[(uint8_t)*input % OPAL_COUNT_OF(kinds)], input + 1, size - 1);
}
