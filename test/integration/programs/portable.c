/* SPDX-License-Identifier: BSD-3-Clause */
/* A program for any MPI. It prints the size of a communicator and a sum over it; its argument says
 * how it comes by that communicator, or what goes wrong.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void report(MPI_Comm comm)
{
    int rank, size, sum;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 0)
        printf("size %d sum %d\n", size, sum);
    fflush(stdout);
}

#ifdef MPI_SESSION_NULL
static void in_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int psets = 0;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &psets);
    if (psets < 2)
        exit(9);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "portable", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    report(comm);
    MPI_Barrier(comm);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}
#endif

#ifdef WITH_SPAWN
/* The parents find a name of their own again, and then merge with two children. */
static void with_children(char *program, int rank)
{
    MPI_Comm inter, all;
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm_get_parent(&inter);
    if (inter == MPI_COMM_NULL) {
        if (rank == 0)
            MPI_Publish_name("portable", MPI_INFO_NULL, "harbour");
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Lookup_name("portable", MPI_INFO_NULL, port);
        if (strcmp(port, "harbour") != 0)
            exit(9);
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &inter, MPI_ERRCODES_IGNORE);
    }
    MPI_Intercomm_merge(inter, !*port, &all);
    report(all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
}
#endif

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int rank;
#ifdef MPI_SESSION_NULL
    if (!strcmp(mode, "session")) {
        in_session();
        return 0;
    }
#endif
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef WITH_SPAWN
    if (!strcmp(mode, "spawn"))
        with_children(argv[0], rank);
    else
#endif
        report(MPI_COMM_WORLD);
    if (rank == 0 && !strcmp(mode, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == 0 && !strcmp(mode, "error"))
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (rank == 0 && !strcmp(mode, "vanish"))
        return 0;
    if (rank == 0 && !strcmp(mode, "child") && system(argv[0])) // NOLINT(cert-env33-c)
        return 9;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#ifdef MPI_SESSION_NULL
    if (!strcmp(mode, "again"))
        in_session();
#endif
    return 0;
}
