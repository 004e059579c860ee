/* SPDX-License-Identifier: BSD-3-Clause */
/* A message of 3 GiB. */
// run: ranks=2 limit=100
#include "test/support/pattern.h"

#include <sys/mman.h>

int main(void)
{
    const MPI_Count size = (MPI_Count)3 << 30, step = (1 << 20) + 1;
    MPI_Init(NULL, NULL);
    char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            buffer[at] = (char)(at % 251);
        MPI_Send_c(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        int narrow;
        madvise(buffer, size, MADV_HUGEPAGE);
        MPI_Recv_c(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        check_status(&status, 0, 0, size);
        MPI_Get_count(&status, MPI_BYTE, &narrow);
        CHECK_EQ(narrow, MPI_UNDEFINED);
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            CHECK_EQ(buffer[at], (char)(at % 251));
    }
    MPI_Finalize();
}
