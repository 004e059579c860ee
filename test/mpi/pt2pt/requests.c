/* SPDX-License-Identifier: BSD-3-Clause */
/* The wait and test families, persistent and generalized requests, and cancelling. */
// run: ranks=1,2
#include "test/support/pattern.h"

static int peer;

static void null_requests(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status status;
    int index, flag, count, indices[2];
    MPI_Recv_init(NULL, 0, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Wait(&requests[1], &status);
    check_status(&status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    MPI_Waitany(2, requests, &index, &status);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testany(2, requests, &index, &flag, &status);
    CHECK(flag && index == MPI_UNDEFINED);
    MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK_EQ(count, MPI_UNDEFINED);
    MPI_Request_free(&requests[1]);

    MPI_Irecv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Test(&requests[0], &flag, &status);
    CHECK(flag && requests[0] == MPI_REQUEST_NULL);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void one_of_three(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int values[3], index, flag, count, indices[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, peer, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Testsome(3, requests, &count, indices, statuses);
    CHECK_EQ(count, 0);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Send(&(int){41}, 1, MPI_INT, peer, 1, MPI_COMM_WORLD);
    do
        MPI_Request_get_status_any(3, requests, &index, &flag, statuses);
    while (!flag);
    CHECK(index == 1 && requests[1] != MPI_REQUEST_NULL);
    MPI_Testall(3, requests, &flag, statuses);
    CHECK(!flag && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitsome(3, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 1 && values[1] == 41 && requests[1] == MPI_REQUEST_NULL);
    check_status(statuses, peer, 1, sizeof(int));
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Send(&(int){42}, 1, MPI_INT, peer, 2, MPI_COMM_WORLD);
    MPI_Waitany(3, requests, &index, statuses);
    CHECK(index == 2 && values[2] == 42);
    MPI_Cancel(&requests[0]);
    MPI_Waitall(3, requests, statuses);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(flag);
}

/* The requests outlive their datatype and communicator. */
static void persistent(void)
{
    enum { COUNT = 40000 };
    static int out[2 * COUNT], in[COUNT];
    MPI_Request requests[2];
    MPI_Datatype every_other;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Ssend_init(out, 1, every_other, peer, 3, comm, &requests[0]);
    MPI_Recv_init(in, COUNT, MPI_INT, MPI_ANY_SOURCE, 3, comm, &requests[1]);
    MPI_Type_free(&every_other);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 2 * COUNT; i++)
            out[i] = i + round;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(in[i], 2 * i + round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void synchronous_sends_wait_and_can_be_cancelled(int size)
{
    char *bytes = allocate(size, 1);
    MPI_Request send;
    MPI_Status status;
    int flag;
    MPI_Issend(bytes, size, MPI_BYTE, peer, 4, MPI_COMM_WORLD, &send);
    MPI_Probe(peer, 4, MPI_COMM_WORLD, &status);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Test(&send, &flag, &status);
    CHECK(!flag);
    MPI_Cancel(&send);
    MPI_Wait(&send, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iprobe(peer, 4, MPI_COMM_WORLD, &flag, &status);
    CHECK(!flag);
    MPI_Barrier(MPI_COMM_WORLD);
    free(bytes);
}

static int on_query(void *calls, MPI_Status *status)
{
    *(int *)calls += 1;
    MPI_Status_set_source(status, 5);
    MPI_Status_set_tag(status, 6);
    return MPI_Status_set_elements(status, MPI_BYTE, 7);
}

static int on_free(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int on_cancel(void *calls, int complete)
{
    *(int *)calls += complete ? 1000 : 100;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    MPI_Request request, copy;
    MPI_Status status;
    int calls = 0, flag;
    MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request);
    MPI_Test(&request, &flag, &status);
    MPI_Cancel(&request);
    CHECK(!flag && calls == 100);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    check_status(&status, 5, 6, 7);
    CHECK_EQ(calls, 111);

    MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK_EQ(calls, 111);
    MPI_Grequest_complete(copy);
    CHECK_EQ(calls, 121);
}

static void freed_send_still_arrives(void)
{
    static char out[1 << 20], in[1 << 20];
    MPI_Request send;
    fill_pattern(out, sizeof out, 9);
    MPI_Isend(out, sizeof out, MPI_BYTE, peer, 5, MPI_COMM_WORLD, &send);
    MPI_Request_free(&send);
    MPI_Recv(in, sizeof in, MPI_BYTE, peer, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_pattern(in, sizeof in, 9);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    peer = size_of(MPI_COMM_WORLD) - 1 - rank_in(MPI_COMM_WORLD);
    null_requests();
    one_of_three();
    persistent();
    synchronous_sends_wait_and_can_be_cancelled(8);
    synchronous_sends_wait_and_can_be_cancelled(1 << 20);
    generalized();
    freed_send_still_arrives();
    MPI_Finalize();
}
