/* SPDX-License-Identifier: BSD-3-Clause */
/* Spawning. The root opens a port and has the launcher start a job, whose MPI_Init connects. */
#include "ompi/dpm/dpm.h"

#include "ompi/communicator/calls.h"
#include "ompi/communicator/identity.h"
#include "ompi/dpm/socket.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/rte.h"
#include "opal/util/strv.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t parent_id; /* of the communicator, or 0 */

int ompi_dpm_meet_parents(void)
{
    if (!ompi_rte.parent_port)
        return OPAL_OK;
    struct ompi_comm *parent;
    int status =
        ompi_comm_meet(OMPI_PORT_CALLER, ompi_rte.parent_port, NULL, 0, ompi_comm_world, &parent);
    if (status)
        return opal_fail(status, "cannot reach the parent job: %s", opal_error_text());
    ompi_comm_hand_out(parent);
    parent_id = parent->endpoint.id;
    return ompi_comm_set_name(parent, "MPI_COMM_PARENT");
}

int ompi_comm_get_parent(struct ompi_comm **parent)
{
    *parent = parent_id ? ompi_comm_find(parent_id) : NULL;
    return OPAL_OK;
}

static int read_hints(struct ompi_rte_program *program, const struct ompi_info *hints)
{
    program->wdir = ompi_info_get(hints, "wdir");
    program->path = ompi_info_get(hints, "path");
    program->hosts = ompi_info_get(hints, "host");
    program->hostfile = ompi_info_get(hints, "hostfile");
    const char *env = ompi_info_get(hints, "env");
    const char *handler = ompi_info_get(hints, "mpi_initial_errhandler");
    char ***list = (char ***)&program->env;
    int status = env ? opal_strv_add_split(list, env, "\n") : OPAL_OK;
    if (!status && handler)
        status = opal_env_set(list, "OMPI_MCA_mpi_initial_errhandler", "%s", handler);
    return status;
}

static int describe_program(struct ompi_rte_program *program, const char *command, char **argv,
                            int count, MPI_Info hints)
{
    if (!command)
        return opal_fail(MPI_ERR_ARG, "command is a null pointer");
    if (count < 1)
        return opal_fail(MPI_ERR_ARG, "maxprocs is %d, which is not positive", count);
    if (hints != MPI_INFO_NULL && !ompi_info_from(hints))
        return opal_fail(MPI_ERR_INFO, "info is not a valid info object");
    program->count = (uint32_t)count;
    int status = opal_strv_add((char ***)&program->argv, command);
    if (!status)
        status = opal_strv_add_all((char ***)&program->argv, argv);
    return status ? status : read_hints(program, ompi_info_from(hints));
}

static int launch(const struct ompi_rte_program *programs, size_t count, int *fd)
{
    char port[MPI_MAX_PORT_NAME];
    int status = ompi_port_open(port);
    if (status)
        return status;
    struct opal_jobid job;
    uint32_t size;
    int depth = ompi_lock_suspend();
    status = ompi_rte_spawn(programs, count, port, &job, &size) ? MPI_ERR_SPAWN : OPAL_OK;
    ompi_lock_resume(depth);
    if (!status)
        status = ompi_port_accept(port, INFINITY, fd);
    ompi_port_close(port);
    return status;
}

static int start_children(int count, const char *const *commands, char **const *argvs,
                          const int *maxprocs, const MPI_Info *hints, int *fd)
{
    if (count < 1 || !commands || !maxprocs || !hints)
        return opal_fail(MPI_ERR_ARG, "count is not positive, or an array is a null pointer");
    struct ompi_rte_program *programs = calloc((size_t)count, sizeof *programs);
    if (!programs)
        return opal_fail_memory();
    int status = OPAL_OK;
    for (int i = 0; !status && i < count; i++)
        status = describe_program(&programs[i], commands[i], argvs ? argvs[i] : NULL, maxprocs[i],
                                  hints[i]);
    if (!status)
        status = launch(programs, (size_t)count, fd);
    for (int i = 0; i < count; i++) {
        opal_strv_free((char **)programs[i].argv);
        opal_strv_free((char **)programs[i].env);
    }
    free(programs);
    return status;
}

int ompi_comm_spawn(int count, const char *const *commands, char **const *argvs,
                    const int *maxprocs, const MPI_Info *hints, int root, struct ompi_comm *comm,
                    struct ompi_comm **inter, int *codes)
{
    int64_t total = 0;
    for (int i = 0; comm->rank == root && maxprocs && i < count; i++)
        total += OPAL_MAX(maxprocs[i], 0);
    int status = ompi_bcast(&total, 1, MPI_INT64_T, root, comm, OMPI_BLOCKING);
    if (status)
        return ompi_comm_shared_step(ompi_comm_is_solitary(comm), status);

    struct ompi_side side = {comm, root, ompi_socket_link(-1)};
    if (comm->rank == root)
        side.link_status = start_children(count, commands, argvs, maxprocs, hints, &side.link.fd);
    status = ompi_side_join(&side, inter);
    if (side.link.fd >= 0)
        close(side.link.fd);
    for (int64_t i = 0; codes && i < total; i++)
        codes[i] = status ? MPI_ERR_SPAWN : MPI_SUCCESS;
    return status;
}
