/* SPDX-License-Identifier: BSD-3-Clause */
/* Processes of other jobs: getting to know them, and forgetting them. */
#pragma once

#include "ompi/communicator/join.h"

bool ompi_comm_has_strangers(const struct ompi_comm *comm);

/* Collective over both sides of a new intercommunicator: open the transports that they need, and
 * tell each process the addresses of the other side's. So it needs no launcher in common.
 */
OPAL_MUST_CHECK int ompi_strangers_introduce(const struct ompi_side *side,
                                             const struct ompi_comm *inter);

/* Free what is kept for processes that no communicator has any more. A transport keeps its part
 * until the process has ended, as that may come back through a port and must find it unchanged.
 */
void ompi_strangers_forget(void);

/* End the other jobs that have members in the communicator, where the launcher can. */
void ompi_strangers_abort(const struct ompi_comm *comm, int code);
