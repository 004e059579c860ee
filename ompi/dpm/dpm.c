/* SPDX-License-Identifier: BSD-3-Clause */
/* Connecting and disconnecting, and the name service. */
#include "ompi/dpm/dpm.h"

#include "ompi/communicator/calls.h"
#include "ompi/dpm/socket.h"
#include "ompi/dpm/strangers.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/mca/base/param.h"
#include "opal/util/clock.h"
#include "opal/util/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double connect_timeout;

static const struct opal_param params[] = {
    OPAL_PARAM_TIME(
        "mpi_connect_timeout", &connect_timeout, "1h",
        "How long MPI_Comm_connect waits for the port's owner to accept; 0 is no limit"),
    {0},
};

OPAL_PARAM_GROUP("mpi", params)

static int read_deadline(enum ompi_port_role role, const struct ompi_info *hints, double *deadline)
{
    int status = opal_param_register(params);
    if (status)
        return status;
    const char *text = ompi_info_get(hints, "timeout");
    double seconds = role == OMPI_PORT_CALLER && connect_timeout ? connect_timeout : INFINITY;
    if (text && opal_parse_time(text, &seconds))
        return opal_fail(MPI_ERR_INFO_VALUE, "timeout: %s", opal_error_text());
    *deadline = opal_now() + seconds;
    return OPAL_OK;
}

static int reach(enum ompi_port_role role, const char *port, const struct ompi_info *hints, int *fd)
{
    if (!port)
        return opal_fail(MPI_ERR_PORT, "port_name is a null pointer");
    double deadline;
    int status = read_deadline(role, hints, &deadline);
    if (status)
        return status;
    return (role == OMPI_PORT_CALLER ? ompi_port_connect : ompi_port_accept)(port, deadline, fd);
}

int ompi_comm_meet(enum ompi_port_role role, const char *port, const struct ompi_info *hints,
                   int root, struct ompi_comm *comm, struct ompi_comm **inter)
{
    struct ompi_side side = {comm, root, ompi_socket_link(-1)};
    if (comm->rank == root)
        side.link_status = reach(role, port, hints, &side.link.fd);
    int status = ompi_side_join(&side, inter);
    if (side.link.fd >= 0)
        close(side.link.fd);
    return status;
}

int ompi_comm_join(int fd, struct ompi_comm **inter)
{
    if (!ompi_comm_self)
        return opal_fail(MPI_ERR_OTHER, "called before MPI_Init");
    return ompi_side_join(&(struct ompi_side){ompi_comm_self, 0, ompi_socket_link(fd)}, inter);
}

int ompi_comm_disconnect(struct ompi_comm *comm)
{
    int status =
        ompi_handle_is_predefined(comm->handle) ? OPAL_OK : ompi_barrier(comm, OMPI_BLOCKING);
    if (!status)
        status = ompi_comm_free(comm);
    ompi_strangers_forget();
    return status;
}

void ompi_dpm_close(void)
{
    ompi_port_close_all();
    ompi_strangers_forget();
}

/* The launcher's answer, with the class that the standard has for a refusal. */
static int as_class(int status, int error_class, const char *state, const char *service)
{
    bool refused = status == OPAL_ERR_NOT_FOUND || status == OPAL_ERR_EXISTS;
    return refused ? opal_fail(error_class, "the service \"%s\" %s", service, state) : status;
}

int ompi_publish_name(const char *service, const char *port)
{
    return as_class(ompi_rte_publish_name(service, port), MPI_ERR_SERVICE, "is published already",
                    service);
}

int ompi_unpublish_name(const char *service)
{
    return as_class(ompi_rte_unpublish_name(service), MPI_ERR_SERVICE, "is not published", service);
}

int ompi_lookup_name(const char *service, char *port)
{
    char *found;
    int status = ompi_rte_lookup_name(service, &found);
    if (status)
        return as_class(status, MPI_ERR_NAME, "is not published", service);
    snprintf(port, MPI_MAX_PORT_NAME, "%s", found);
    free(found);
    return OPAL_OK;
}
