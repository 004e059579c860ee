/* SPDX-License-Identifier: BSD-3-Clause */
/* Partitions arrive one by one, however the two sides cut the data. */
// run: ranks=1,2
#include "test/support/pattern.h"

static void transfer(int send_parts, int receive_parts, int size)
{
    int peer = size_of(MPI_COMM_WORLD) - 1 - rank_in(MPI_COMM_WORLD), flag;
    int half = send_parts / 2, last = receive_parts - 1, piece = size / receive_parts;
    char *out = allocate(size, 1), *in = allocate(size, 1);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Precv_init(in, receive_parts, piece, MPI_BYTE, peer, 7, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Psend_init(out, send_parts, size / send_parts, MPI_BYTE, peer, 7, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &requests[1]);
    for (unsigned round = 0; round < 3; round++) {
        fill_pattern(out, size, round);
        MPI_Startall(2, requests);
        MPI_Pready_range(half, send_parts - 1, requests[1]);
        do
            MPI_Parrived(requests[0], last, &flag);
        while (!flag);
        CHECK(!memcmp(in + size - piece, out + size - piece, piece));
        MPI_Parrived(requests[0], 0, &flag);
        CHECK(!flag);
        MPI_Barrier(MPI_COMM_WORLD);

        MPI_Pready_list(1, (int[]){0}, requests[1]);
        for (int part = half - 1; part > 0; part--)
            MPI_Pready(part, requests[1]);
        MPI_Waitall(2, requests, statuses);
        check_status(&statuses[0], peer, 7, size);
        check_pattern(in, size, round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(out);
    free(in);
}

/* As at the edges of a grid. */
static void without_peers(void)
{
    enum { EDGES = 4 };
    MPI_Request requests[EDGES];
    MPI_Status statuses[EDGES];
    char bytes[2];
    for (int i = 0; i < EDGES; i++)
        MPI_Precv_init(bytes, 2, 1, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[i]);
    MPI_Startall(EDGES, requests);
    MPI_Waitall(EDGES, requests, statuses);
    for (int i = 0; i < EDGES; i++) {
        check_status(&statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, 0);
        MPI_Request_free(&requests[i]);
    }
}

/* The buffer ends inside the second of four partitions. */
static void truncated(int part_size)
{
    int peer = size_of(MPI_COMM_WORLD) - 1 - rank_in(MPI_COMM_WORLD), room = part_size * 3 / 2;
    char *out = allocate(4, part_size), *in = allocate(room + 1, 1);
    MPI_Request send, receive;
    MPI_Status status;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Precv_init(in, 1, room, MPI_BYTE, peer, 8, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
    MPI_Psend_init(out, 4, part_size, MPI_BYTE, peer, 8, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
    for (unsigned round = 0; round < 2; round++) {
        fill_pattern(out, 4 * (size_t)part_size, round);
        MPI_Startall(2, (MPI_Request[]){receive, send});
        MPI_Pready_range(0, 3, send);
        CHECK_CLASS(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_CLASS(MPI_Wait(&receive, &status), MPI_ERR_TRUNCATE);
        check_status(&status, peer, 8, room);
        CHECK(!memcmp(in, out, room) && !in[room]);
    }
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
    free(out);
    free(in);
}

static void too_large(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Psend_init_c(&request, 16, (MPI_Count)1 << 58, MPI_INT, 0, 0, MPI_COMM_SELF,
                                 MPI_INFO_NULL, &request),
                MPI_ERR_COUNT);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    transfer(2, 2, 16);
    transfer(4, 6, 1200);
    transfer(1000, 2, 8000);
    transfer(2, 8, 1 << 21);
    without_peers();
    truncated(8);
    truncated(2 << 20);
    too_large();
    MPI_Finalize();
}
