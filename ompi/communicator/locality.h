/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the ranks of a communicator are. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/runtime/rte.h"

/* Whether the launcher knows all the ranks of its own group to be on this node. */
static inline bool ompi_comm_is_on_this_node(const struct ompi_comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (rank != comm->rank && !ompi_rte_is_local(ompi_group_name(comm->group, rank)))
            return false;
    return true;
}
