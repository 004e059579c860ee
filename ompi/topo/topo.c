/* SPDX-License-Identifier: BSD-3-Clause */
/* What the three kinds of topology share. */
#include "ompi/group/ranges.h"
#include "ompi/topo/build.h"

#include <stdlib.h>

struct ompi_topo *ompi_topo_create(int kind, size_t ints)
{
    struct ompi_topo *topo = malloc(sizeof *topo + ints * sizeof(int));
    if (topo)
        *topo = (struct ompi_topo){.kind = kind, .refs = 1};
    return topo;
}

struct ompi_topo *ompi_topo_retain(struct ompi_topo *topo)
{
    if (topo)
        topo->refs++;
    return topo;
}

void ompi_topo_release(struct ompi_topo *topo)
{
    if (topo && --topo->refs == 0)
        free(topo);
}

int ompi_topo_attach_to_group(const struct ompi_comm *parent, uint64_t id, struct ompi_group *group,
                              struct ompi_topo *topo, struct ompi_comm **comm)
{
    if (!topo)
        return opal_fail_memory();
    int status = ompi_comm_make(ompi_comm_child(parent, id, group, NULL), comm);
    if (status)
        ompi_topo_release(topo);
    else
        (*comm)->topo = topo;
    return status;
}

int ompi_topo_attach(const struct ompi_comm *parent, uint64_t id, int count, struct ompi_topo *topo,
                     struct ompi_comm **comm)
{
    struct ompi_group_builder builder = {0};
    struct ompi_group *group = NULL;
    ompi_group_append_ranks(&builder, parent->group, 0, 1, count);
    int status = ompi_group_build(&builder, parent->session, &group);
    if (status)
        ompi_topo_release(topo);
    else
        status = ompi_topo_attach_to_group(parent, id, group, topo, comm);
    ompi_group_release(group);
    return status;
}

int ompi_topo_check_array(const char *name, const int *values, int count, int64_t limit,
                          int error_class)
{
    if (count && !values)
        return opal_fail(MPI_ERR_ARG, "%s is a null pointer", name);
    for (int i = 0; i < count; i++) {
        if (values[i] < 0 || values[i] >= limit)
            return opal_fail(error_class, "%s[%d] is %d, which is not between 0 and %lld", name, i,
                             values[i], (long long)limit - 1);
    }
    return OPAL_OK;
}
