/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/topo/topo.h"

#include "opal/util/strv.h"

#include <stdlib.h>
#include <string.h>

enum { TAG_LENGTH = 2 };

static const struct level {
    char tag[TAG_LENGTH + 1];
    hwloc_obj_type_t type;
    enum opal_locality shared;
} levels[] = {
    {"SK", HWLOC_OBJ_PACKAGE, OPAL_SHARE_PACKAGE}, {"NM", HWLOC_OBJ_NUMANODE, OPAL_SHARE_NUMA},
    {"L3", HWLOC_OBJ_L3CACHE, OPAL_SHARE_L3},      {"L2", HWLOC_OBJ_L2CACHE, OPAL_SHARE_L2},
    {"L1", HWLOC_OBJ_L1CACHE, OPAL_SHARE_L1},      {"CR", HWLOC_OBJ_CORE, OPAL_SHARE_CORE},
    {"HT", HWLOC_OBJ_PU, OPAL_SHARE_HWTHREAD},
};

static int add_level(char ***parts, const struct level *level, hwloc_topology_t topology,
                     hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t touched = hwloc_bitmap_alloc();
    if (!touched)
        return opal_fail_memory();
    hwloc_obj_t object = NULL;
    while (
        (object = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, level->type, object)))
        hwloc_bitmap_set(touched, object->logical_index);

    char *list = NULL;
    int status = hwloc_bitmap_list_asprintf(&list, touched) < 0 ? opal_fail_memory() : OPAL_OK;
    if (!status && !hwloc_bitmap_iszero(touched))
        status = opal_strv_addf(parts, "%s%s", level->tag, list);
    free(list);
    hwloc_bitmap_free(touched);
    return status;
}

char *opal_locality_string(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    char **parts = NULL;
    int status = OPAL_OK;
    for (size_t i = 0; i < OPAL_COUNT_OF(levels) && !status; i++)
        status = add_level(&parts, &levels[i], topology, cpus);
    char *text = status ? NULL : opal_strv_join(parts, ":");
    opal_strv_free(parts);
    return text;
}

/* The objects of one level that a locality string lists, or NULL. */
static hwloc_bitmap_t read_level(const char *locality, const struct level *level)
{
    const char *part = strstr(locality, level->tag);
    if (!part)
        return NULL;
    part += TAG_LENGTH;
    char *list = strndup(part, strcspn(part, ":"));
    hwloc_bitmap_t objects = list ? hwloc_bitmap_alloc() : NULL;
    if (objects)
        hwloc_bitmap_list_sscanf(objects, list);
    free(list);
    return objects;
}

unsigned opal_locality_compare(const char *a, const char *b)
{
    unsigned shared = OPAL_SHARE_NODE;
    for (size_t i = 0; a && b && i < OPAL_COUNT_OF(levels); i++) {
        hwloc_bitmap_t of_a = read_level(a, &levels[i]);
        hwloc_bitmap_t of_b = read_level(b, &levels[i]);
        if (of_a && of_b && hwloc_bitmap_intersects(of_a, of_b))
            shared |= levels[i].shared;
        hwloc_bitmap_free(of_a);
        hwloc_bitmap_free(of_b);
    }
    return shared;
}
