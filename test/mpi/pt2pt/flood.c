/* SPDX-License-Identifier: BSD-3-Clause */
/* A sender that floods a receiver is slowed, the receiver's memory stays bounded, and a million
 * messages can still be received last to first.
 */
// run: ranks=2 limit=300
#include "test/support/check.h"

#include <sys/resource.h>

enum { BLOCK = 32 << 10, BLOCKS = 16384, MILLION = 1000000 };

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

/* Half a gigabyte is sent before the message that the receiver waits for. */
static void flood(int rank)
{
    static char block[BLOCK];
    static MPI_Request sends[BLOCKS];
    long before = peak_megabytes();
    if (rank == 0) {
        for (int i = 0; i < BLOCKS; i++)
            MPI_Isend(block, BLOCK, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &sends[i]);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
        MPI_Waitall(BLOCKS, sends, MPI_STATUSES_IGNORE);
        return;
    }
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(peak_megabytes() - before < 64);
    for (int i = 0; i < BLOCKS; i++)
        MPI_Recv(block, BLOCK, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void last_to_first(int rank)
{
    int *values = allocate(MILLION, sizeof *values);
    MPI_Request *requests = allocate(MILLION, sizeof(MPI_Request));
    if (rank == 0) {
        for (int i = 0; i < MILLION; i++) {
            values[i] = i;
            MPI_Isend(&values[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
        }
    } else {
        MPI_Probe(0, MILLION - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = MILLION - 1; i >= 0; i--)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(MILLION, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MILLION; i++)
        CHECK_EQ(values[i], i);
    free(values);
    free(requests);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    flood(rank_in(MPI_COMM_WORLD));
    last_to_first(rank_in(MPI_COMM_WORLD));
    MPI_Finalize();
}
