/* SPDX-License-Identifier: BSD-3-Clause */
/* The world and sessions end apart: each delivers its own messages, and waits for no others. */
// run: ranks=2
#include "test/support/pattern.h"

enum { LONG = 2 << 20 }; /* too long to leave before its receive */

static char bytes[LONG];

static void send_and_forget(MPI_Comm comm)
{
    MPI_Request request;
    if (rank_in(comm) != 0)
        return;
    fill_pattern(bytes, LONG, 1);
    MPI_Bsend(bytes, LONG, MPI_BYTE, 1, 0, comm);
    MPI_Isend(bytes, LONG, MPI_BYTE, 1, 0, comm, &request);
    MPI_Request_free(&request);
}

static void receive_both(MPI_Comm comm)
{
    for (int i = 0; rank_in(comm) == 1 && i < 2; i++) {
        memset(bytes, 0, LONG);
        MPI_Recv(bytes, LONG, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        check_pattern(bytes, LONG, 1);
    }
}

/* As a library might, between two calls of the program. */
static void pass_through_session(void)
{
    MPI_Session session;
    send_and_forget(MPI_COMM_WORLD);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
    MPI_Barrier(MPI_COMM_WORLD);
    receive_both(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Init(NULL, NULL);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    pass_through_session();
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    send_and_forget(comm);
    MPI_Finalize();

    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, 2);
    receive_both(comm);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
