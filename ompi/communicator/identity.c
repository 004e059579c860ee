/* SPDX-License-Identifier: BSD-3-Clause */
/* Deriving identities, and agreeing on one within a group. */
#include "ompi/communicator/identity.h"

#include "ompi/runtime/rte.h"

#include <endian.h>

uint64_t ompi_id_mix_name(uint64_t id, struct opal_name name)
{
    return ompi_id_mix(ompi_id_mix(id, name.job.family),
                       (uint64_t)name.job.local << 32 | name.vpid);
}

uint64_t ompi_id_mix_group(uint64_t id, const struct ompi_group *group)
{
    for (int i = 0; i < group->range_count; i++) {
        const struct ompi_group_range *range = &group->ranges[i];
        id = ompi_id_mix_name(id, range->first);
        id = ompi_id_mix(id, (uint64_t)range->count << 32 | (uint32_t)range->stride);
    }
    return id;
}

uint64_t ompi_id_mix_text(uint64_t id, const char *text)
{
    do
        id = ompi_id_mix(id, (unsigned char)*text);
    while (*text++);
    return id;
}

uint64_t ompi_id_invent(void)
{
    static uint64_t count;
    return ompi_id_mix_name(++count, ompi_rte.name);
}

int ompi_comm_shared_step(bool alone, int status)
{
    if (alone || (status != OPAL_ERR_NO_MEMORY && status != MPI_ERR_NO_MEM))
        return status;
    opal_error_set("%s: out of memory, while other processes wait for this one (MPI_ERR_NO_MEM)",
                   ompi_current_call);
    ompi_rte_abort(MPI_ERR_NO_MEM, opal_error_text());
}

/* Pass rank 0's identity down a binomial tree. A broadcast would set up the collectives' state,
 * which a meeting neither needs nor may have twice under one identity.
 */
static int spread_id(struct ompi_comm *meeting, uint64_t *id)
{
    uint64_t wire = htole64(*id);
    struct ompi_cursor data = ompi_cursor_of_bytes(&wire, sizeof wire);
    int rank = meeting->rank;
    int64_t reach = rank ? rank & -rank : INT64_C(1) << 31;
    int status = OPAL_OK;
    if (rank)
        status = ompi_p2p_recv(meeting, OMPI_PLANE_SETUP, rank - (int)reach, 0, data, NULL);
    for (reach /= 2; reach && !status; reach /= 2) {
        if (rank + reach < meeting->size)
            status = ompi_p2p_send(meeting, OMPI_PLANE_SETUP, rank + (int)reach, 0, data);
    }
    *id = le64toh(wire);
    return status;
}

int ompi_comm_make_agreed(struct ompi_comm_plan plan, struct ompi_comm **comm)
{
    struct ompi_comm *meeting = NULL;
    plan.id = ompi_id_mix_group(plan.id, plan.group);
    int status = ompi_comm_make(plan, &meeting);
    plan.id = ompi_id_invent();
    if (!status)
        status = spread_id(meeting, &plan.id);
    ompi_comm_release(meeting);
    return status ? ompi_comm_shared_step(plan.group->size == 1, status)
                  : ompi_comm_make(plan, comm);
}
