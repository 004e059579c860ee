/* SPDX-License-Identifier: BSD-3-Clause */
/* Send-receives, matched probes and buffered sends. */
// run: ranks=1,3
#include "test/support/pattern.h"

enum { LONG = 1200000 }; /* more than any transport sends before the receive is posted */

static int rank, next, previous;
static char out[LONG], in[LONG];

static void send_receive(int size)
{
    MPI_Status status;
    MPI_Request request;
    fill_pattern(out, size, rank);
    MPI_Sendrecv(out, size, MPI_BYTE, next, 1, in, LONG, MPI_BYTE, MPI_ANY_SOURCE, 1,
                 MPI_COMM_WORLD, &status);
    check_status(&status, previous, 1, size);
    check_pattern(in, size, previous);

    MPI_Sendrecv_replace(out, size, MPI_BYTE, next, 2, previous, 2, MPI_COMM_WORLD, &status);
    check_pattern(out, size, previous);
    MPI_Isendrecv_replace(out, size, MPI_BYTE, previous, 3, next, 3, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    check_status(&status, next, 3, size);
    check_pattern(out, size, rank);

    MPI_Isendrecv(out, size, MPI_BYTE, MPI_PROC_NULL, 0, in, size, MPI_BYTE, MPI_PROC_NULL, 0,
                  MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void matched_probe(int size)
{
    MPI_Request requests[3];
    MPI_Message first, second;
    MPI_Status status;
    int flag;
    fill_pattern(out, size, rank);
    MPI_Isend(out, size, MPI_BYTE, next, 4, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1, MPI_BYTE, next, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Mprobe(previous, 4, MPI_COMM_WORLD, &first, &status);
    check_status(&status, previous, 4, size);
    do
        MPI_Improbe(previous, 4, MPI_COMM_WORLD, &flag, &second, &status);
    while (!flag);
    MPI_Mrecv(in, LONG, MPI_BYTE, &second, &status);
    check_status(&status, previous, 4, 1);
    MPI_Imrecv(in, LONG, MPI_BYTE, &first, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    check_pattern(in, size, previous);
    CHECK(first == MPI_MESSAGE_NULL && second == MPI_MESSAGE_NULL);

    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &first, &status);
    CHECK(first == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 1, MPI_BYTE, &first, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void buffered(void)
{
    static char space[LONG + MPI_BSEND_OVERHEAD];
    MPI_Comm comm;
    MPI_Request flush;
    void *address;
    int size, flag;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Bsend(out, 1, MPI_BYTE, next, 5, comm), MPI_ERR_BUFFER);
    MPI_Comm_attach_buffer(comm, space, sizeof space);
    CHECK_CLASS(MPI_Comm_attach_buffer(comm, space, sizeof space), MPI_ERR_BUFFER);

    fill_pattern(out, LONG, rank);
    CHECK_CLASS(MPI_Bsend(out, LONG, MPI_BYTE, next, 5, comm), MPI_SUCCESS);
    memset(out, 0, LONG);
    CHECK_CLASS(MPI_Bsend(out, LONG, MPI_BYTE, next, 5, comm), MPI_ERR_BUFFER);
    MPI_Comm_iflush_buffer(comm, &flush);
    MPI_Test(&flush, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(comm);

    MPI_Recv(in, LONG, MPI_BYTE, previous, 5, comm, MPI_STATUS_IGNORE);
    check_pattern(in, LONG, previous);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(comm, &address, &size);
    CHECK(address == space && size == sizeof space);
    MPI_Comm_free(&comm);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int ranks = size_of(MPI_COMM_WORLD);
    rank = rank_in(MPI_COMM_WORLD);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    for (int size = 6; size <= LONG; size *= 10) {
        send_receive(size);
        matched_probe(size);
    }
    buffered();
    MPI_Finalize();
}
