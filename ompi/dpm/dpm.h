/* SPDX-License-Identifier: BSD-3-Clause */
/* Dynamic processes: the MPI calls. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/dpm/port.h"
#include "ompi/info/info.h"

/* For MPI_Init, once there is a world: in a spawned job, connect to the parents. */
OPAL_MUST_CHECK int ompi_dpm_meet_parents(void);

void ompi_dpm_close(void);

enum ompi_port_role { OMPI_PORT_OWNER, OMPI_PORT_CALLER };

int ompi_comm_meet(enum ompi_port_role role, const char *port, const struct ompi_info *hints,
                   int root, struct ompi_comm *comm, struct ompi_comm **inter);
int ompi_comm_join(int fd, struct ompi_comm **inter);
int ompi_comm_disconnect(struct ompi_comm *comm);

/* The arrays matter at the root. argvs, each argv and codes may be NULL. */
int ompi_comm_spawn(int count, const char *const *commands, char **const *argvs,
                    const int *maxprocs, const MPI_Info *hints, int root, struct ompi_comm *comm,
                    struct ompi_comm **inter, int *codes);
int ompi_comm_get_parent(struct ompi_comm **parent);

int ompi_publish_name(const char *service, const char *port);
int ompi_unpublish_name(const char *service);
int ompi_lookup_name(const char *service, char *port);
