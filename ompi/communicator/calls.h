/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls on communicators. */
#pragma once

#include "ompi/communicator/communicator.h"
#include "ompi/info/info.h"

int ompi_comm_dup(struct ompi_comm *comm, const struct ompi_info *hints, struct ompi_comm **copy);
int ompi_comm_idup(struct ompi_comm *comm, const struct ompi_info *hints, struct ompi_comm **copy,
                   struct ompi_request **request);
int ompi_comm_create(struct ompi_comm *comm, struct ompi_group *group, struct ompi_comm **part);
int ompi_comm_create_group(struct ompi_comm *comm, struct ompi_group *group, int tag,
                           struct ompi_comm **part);
int ompi_comm_create_from_group(struct ompi_group *group, const char *tag,
                                const struct ompi_info *hints, struct ompi_errhandler *handler,
                                struct ompi_comm **comm);
int ompi_comm_split(struct ompi_comm *comm, int colour, int key, struct ompi_comm **part);
int ompi_comm_split_type(struct ompi_comm *comm, int type, int key, struct ompi_info *hints,
                         struct ompi_comm **part);
int ompi_comm_free(struct ompi_comm *comm);

/* bridge and remote_group are NULL if their handles are not valid, which matters at the leader. */
int ompi_intercomm_create(struct ompi_comm *local, int leader, struct ompi_comm *bridge,
                          int remote_leader, int tag, struct ompi_comm **inter);
int ompi_intercomm_create_from_groups(struct ompi_group *group, int leader,
                                      const struct ompi_group *remote_group, int remote_leader,
                                      const char *tag, const struct ompi_info *hints,
                                      struct ompi_errhandler *handler, struct ompi_comm **inter);
int ompi_intercomm_merge(struct ompi_comm *inter, bool high, struct ompi_comm **merged);

int ompi_comm_relation(const struct ompi_comm *a, const struct ompi_comm *b);
int ompi_comm_share_group(struct ompi_group *group, struct ompi_group **shared);
int ompi_comm_set_name(struct ompi_comm *comm, const char *name);
int ompi_comm_get_name(const struct ompi_comm *comm, char *name, int *length);
int ompi_comm_set_info(struct ompi_comm *comm, const struct ompi_info *hints);
int ompi_comm_get_info(const struct ompi_comm *comm, struct ompi_info **hints);
int ompi_get_hw_resource_info(struct ompi_info **info);

/* These two also know the predefined keys. */
int ompi_comm_find_attribute(struct ompi_comm *comm, int key, struct ompi_attribute_value **value);
int ompi_comm_get_attribute(struct ompi_comm *comm, int key, void *value, int *flag);

int ompi_comm_set_attribute(struct ompi_comm *comm, int key, void *value);
int ompi_comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                            MPI_Comm_delete_attr_function *discard, int *key, void *extra_state);

static inline struct ompi_attribute_owner ompi_comm_as_owner(struct ompi_comm *comm)
{
    return (struct ompi_attribute_owner){OMPI_ATTRIBUTE_COMM, comm->handle, &comm->attributes};
}

/* For a call that makes a communicator: give *comm, unless NULL, its hints. Passes status on. */
static inline int ompi_comm_with_hints(int status, struct ompi_comm **comm,
                                       const struct ompi_info *hints)
{
    return status || !*comm || !hints ? status : ompi_comm_set_info(*comm, hints);
}
