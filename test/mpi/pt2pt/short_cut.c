/* SPDX-License-Identifier: BSD-3-Clause */
/* Blocking receives between ranks that have talked for a while, which take messages straight from
 * the transport, keep the rules of matching.
 */
// run: ranks=2
#include "test/support/pattern.h"

enum { ROUNDS = 300, ROOM = 2000 };

static const int sizes[] = {0, 8, 40, 41, ROOM};
static int rank, other;
static char out[ROOM], in[ROOM], earlier[ROOM];

static void send(int size, int tag, MPI_Comm comm)
{
    fill_pattern(out, size, tag);
    MPI_Send(out, size, MPI_BYTE, other, tag, comm);
}

static void receive(int size, int wanted_tag, int tag, MPI_Comm comm)
{
    MPI_Status status;
    MPI_Recv(in, ROOM, MPI_BYTE, other, wanted_tag, comm, &status);
    check_status(&status, other, tag, size);
    check_pattern(in, size, tag);
}

static void other_tags_and_communicators_are_passed_over(int size, MPI_Comm second)
{
    send(size, 1, second);
    send(size, 2, MPI_COMM_WORLD);
    send(size, 1, MPI_COMM_WORLD);
    send(size, 3, MPI_COMM_WORLD);
    receive(size, 1, 1, MPI_COMM_WORLD);
    receive(size, MPI_ANY_TAG, 2, MPI_COMM_WORLD);
    receive(size, MPI_ANY_TAG, 3, MPI_COMM_WORLD);
    receive(size, 1, 1, second);
}

static void an_earlier_receive_goes_first(int size)
{
    MPI_Request request;
    MPI_Irecv(earlier, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    send(size, 4, MPI_COMM_WORLD);
    send(size, 5, MPI_COMM_WORLD);
    receive(size, MPI_ANY_TAG, 5, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_pattern(earlier, size, 4);
}

static void truncation_is_reported(int size)
{
    send(size, 6, MPI_COMM_WORLD);
    in[size - 1] = 0;
    CHECK_CLASS(MPI_Recv(in, size - 1, MPI_BYTE, other, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_TRUNCATE);
    CHECK(in[size - 1] == 0);
}

/* With so many that their credit must come back, though nobody received them. */
static void messages_on_a_freed_communicator_give_back_their_credit(void)
{
    for (int round = 0; round < 100; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        for (int i = 0; i < 40; i++)
            send(ROOM, 7, comm);
        send(0, 8, comm);
        receive(0, 8, 8, comm);
        MPI_Comm_free(&comm);
    }
}

int main(void)
{
    MPI_Comm second;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = !rank;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &second);
    for (int round = 0; round < ROUNDS; round++) {
        int size = sizes[round % (sizeof sizes / sizeof *sizes)];
        other_tags_and_communicators_are_passed_over(size, second);
        an_earlier_receive_goes_first(size);
        if (size)
            truncation_is_reported(size);
    }
    messages_on_a_freed_communicator_give_back_their_credit();
    MPI_Comm_free(&second);
    MPI_Finalize();
    return 0;
}
