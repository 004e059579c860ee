/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a communicator under an identity that all its processes arrive at.
 *
 * An identity is a 64-bit hash. Where all of a parent's processes call, each derives it from the
 * parent's and from how many were made before, with no message. Elsewhere one process invents it.
 */
#pragma once

#include "ompi/communicator/communicator.h"

static inline uint64_t ompi_id_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint64_t ompi_id_mix(uint64_t id, uint64_t value)
{
    return ompi_id_scramble(ompi_id_scramble(id + 0x9e3779b97f4a7c15U) ^ value);
}

uint64_t ompi_id_mix_name(uint64_t id, struct opal_name name);
uint64_t ompi_id_mix_group(uint64_t id, const struct ompi_group *group);
uint64_t ompi_id_mix_text(uint64_t id, const char *text);

/* For a call that is collective over parent. Take it before anything that may fail in only some
 * processes, so that their counts stay alike.
 */
static inline uint64_t ompi_id_next(struct ompi_comm *parent)
{
    return ompi_id_mix(parent->endpoint.id, ++parent->creations);
}

/* The communicator with that identity, if the program still has its handle. Else NULL. */
struct ompi_comm *ompi_comm_find(uint64_t id);

/* One that no process has had before. */
uint64_t ompi_id_invent(void);

struct ompi_comm_plan {
    uint64_t id;
    struct ompi_group *group;  /* has this process */
    struct ompi_group *remote; /* NULL for an intracommunicator */
    struct ompi_session *session;
    struct ompi_errhandler *handler;
};

/* The plan of a communicator that inherits from parent. */
static inline struct ompi_comm_plan ompi_comm_child(const struct ompi_comm *parent, uint64_t id,
                                                    struct ompi_group *group,
                                                    struct ompi_group *remote)
{
    return (struct ompi_comm_plan){id, group, remote, parent->session, parent->errors.handler};
}

/* Takes its own references, and sends nothing. Fails if a live communicator has the identity. */
OPAL_MUST_CHECK int ompi_comm_make(struct ompi_comm_plan plan, struct ompi_comm **comm);

static inline bool ompi_comm_is_solitary(const struct ompi_comm *comm)
{
    return comm->size == 1 && !ompi_comm_is_inter(comm);
}

/* For the status of a step whose failure leaves the other processes of a call waiting, unless there
 * are none. Lack of memory is no fault of the program's, and strikes one process alone, which could
 * not even tell the others. So it ends the job, whatever the error handler.
 */
int ompi_comm_shared_step(bool alone, int status);

/* For a call that is collective over plan.group alone. Its members meet under plan.id, which may
 * have served before, and learn there the identity of the result.
 */
OPAL_MUST_CHECK int ompi_comm_make_agreed(struct ompi_comm_plan plan, struct ompi_comm **comm);

/* MPI_Comm_split with wide colours. A process with a negative one gets NULL. */
OPAL_MUST_CHECK int ompi_comm_split_wide(struct ompi_comm *comm, int64_t colour, int key,
                                         struct ompi_comm **part);
