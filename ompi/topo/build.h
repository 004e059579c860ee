/* SPDX-License-Identifier: BSD-3-Clause */
/* What the three kinds of topology share. */
#pragma once

#include "ompi/communicator/identity.h"
#include "ompi/topo/topo.h"

/* With room for that many ints in its storage, or NULL. */
struct ompi_topo *ompi_topo_create(int kind, size_t ints);

/* Make a child of parent that has topo, from count of its ranks that begin at 0. Consumes topo,
 * and takes NULL as a lack of memory.
 */
OPAL_MUST_CHECK int ompi_topo_attach(const struct ompi_comm *parent, uint64_t id, int count,
                                     struct ompi_topo *topo, struct ompi_comm **comm);

/* The same, over any group. */
OPAL_MUST_CHECK int ompi_topo_attach_to_group(const struct ompi_comm *parent, uint64_t id,
                                              struct ompi_group *group, struct ompi_topo *topo,
                                              struct ompi_comm **comm);

/* Fails with error_class unless the caller's array has count values from 0 to limit - 1. */
OPAL_MUST_CHECK int ompi_topo_check_array(const char *name, const int *values, int count,
                                          int64_t limit, int error_class);

/* Returns the end of the copy. Either array may be anything if count is 0. */
static inline int *ompi_copy_ints(int *to, const int *from, int count)
{
    return count ? mempcpy(to, from, count * sizeof *to) : to;
}
