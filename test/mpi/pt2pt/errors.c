/* SPDX-License-Identifier: BSD-3-Clause */
/* Faults give the right class, to the right handler, with a message that names them. */
// run: ranks=1,2
#include "test/support/pattern.h"

enum { LONG = 400000 };

static MPI_Comm comm;
static int peer;
static char out[LONG], in[LONG];

static void check_text(int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    if (!strstr(text, part))
        check_failed(__FILE__, __LINE__, text);
}

static void truncation(int size, int room)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    char want[200];
    fill_pattern(out, size, size);
    in[room] = '#';
    MPI_Isend(out, size, MPI_BYTE, peer, 9, comm, &requests[0]);
    MPI_Irecv(in, room, MPI_BYTE, peer, 9, comm, &requests[1]);
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    snprintf(want, sizeof want,
             "from rank %d with tag 9 on halo has %d bytes, but the buffer has room for %d", peer,
             size, room);
    check_text(statuses[1].MPI_ERROR, want);
    check_pattern(in, room, size);

    int code =
        MPI_Sendrecv(out, size, MPI_BYTE, peer, 9, in, room, MPI_BYTE, peer, 9, comm, statuses);
    CHECK_CLASS(code, MPI_ERR_TRUNCATE);
    check_text(code, want);
    CHECK_EQ(in[room], '#');
}

static void arguments(void)
{
    MPI_Request request;
    CHECK_CLASS(MPI_Send(out, -1, MPI_INT, peer, 0, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, peer, 0, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Send(out, 1, MPI_INT, peer, MPI_ANY_TAG, comm), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Recv(in, 1, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    check_text(MPI_Send(out, 1, MPI_INT, 77, 0, comm), "MPI_Send: dest is 77");

    MPI_Irecv(in, 1, MPI_INT, peer, 1, comm, &request);
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_REQUEST);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, "halo");
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    peer = size_of(comm) - 1 - rank_in(comm);
    for (int size = 4; size <= LONG; size *= 10) {
        truncation(size, 0);
        truncation(size, size - 1);
    }
    arguments();
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
