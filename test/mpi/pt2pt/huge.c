/* SPDX-License-Identifier: BSD-3-Clause */
/* A message of 3 GiB. */
// run: ranks=2 limit=100
#include "test/support/folded.h"
#include "test/support/pattern.h"

enum { WINDOW = 32 << 20, WINDOWS = 96, KEPT_EVERY = 19 };

int main(void)
{
    const MPI_Count size = (MPI_Count)WINDOWS * WINDOW, step = (1 << 20) + 1;
    MPI_Init(NULL, NULL);
    char *buffer = map_folded(WINDOW, WINDOWS, rank_in(MPI_COMM_WORLD) ? KEPT_EVERY : 1);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            buffer[at] = (char)(at % 251);
        MPI_Send_c(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        int narrow;
        MPI_Recv_c(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        check_status(&status, 0, 0, size);
        MPI_Get_count(&status, MPI_BYTE, &narrow);
        CHECK_EQ(narrow, MPI_UNDEFINED);
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            CHECK(at / WINDOW % KEPT_EVERY || buffer[at] == (char)(at % 251));
    }
    MPI_Finalize();
}
