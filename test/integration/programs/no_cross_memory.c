/* SPDX-License-Identifier: BSD-3-Clause */
/* Exchanges messages of all sizes in a process that is denied cross-memory calls. */
#include "test/support/pattern.h"
#include "test/support/sandbox.h"

int main(void)
{
    enum { LARGEST = 4 << 20 };
    forbid_cross_memory();
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    char *bytes = allocate(LARGEST, 1);
    for (int size = 1; size <= LARGEST; size *= 4) {
        fill_pattern(bytes, size, rank);
        MPI_Sendrecv_replace(bytes, size, MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_ANY_SOURCE,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check_pattern(bytes, size, (rank + 1) % ranks);
        MPI_Bcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
        check_pattern(bytes, size, 1 % ranks);
    }
    free(bytes);
    MPI_Finalize();
}
