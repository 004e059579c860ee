/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the base share: the way from a program's arguments to a schedule. */
#pragma once

#include "ompi/mca/coll/base/component.h"

/* Begin a call that has no data yet. Fails only when memory runs out. */
OPAL_MUST_CHECK int ompi_coll_begin(struct ompi_coll_call *call, enum ompi_coll_kind kind,
                                    struct ompi_comm *comm, struct ompi_coll_form form);

/* Plan the call. One whose arguments were refused does not count, so the program may repeat it. */
void ompi_coll_accept(const struct ompi_coll_call *call);

/* The same, and submit its schedule. */
int ompi_coll_finish(const struct ompi_coll_call *call);

/* The same call, by the local group of its intercommunicator. False when memory has run out. */
bool ompi_coll_localise(const struct ompi_coll_call *call, struct ompi_coll_call *local);

void ompi_coll_plan_inter(const struct ompi_coll_call *call);
