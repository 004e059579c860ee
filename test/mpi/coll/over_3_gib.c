/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts beyond the range of int. */
// run: ranks=2 limit=300 coll_base_busy_after=1
#include "test/support/check.h"

#include <sys/mman.h>

static const MPI_Count length = (3LL << 30) + 5, step = (1 << 24) + 1;

static void check_marks(const unsigned char *bytes, int factor)
{
    for (MPI_Count i = length - 1; i >= 0; i -= step) {
        CHECK_EQ(bytes[i], (unsigned char)(factor * (1 + i / step)));
        CHECK_EQ(bytes[i - 1], 0);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    unsigned char *bytes =
        mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(bytes != MAP_FAILED);
    madvise(bytes, length, MADV_HUGEPAGE);
    int rank = rank_in(MPI_COMM_WORLD);
    for (MPI_Count i = length - 1; rank == 0 && i >= 0; i -= step)
        bytes[i] = (unsigned char)(1 + i / step);

    MPI_Bcast_c(bytes, length, MPI_BYTE, 0, MPI_COMM_WORLD); /* by messages */
    check_marks(bytes, 1);
    MPI_Allreduce_c(MPI_IN_PLACE, bytes, length, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    check_marks(bytes, 2);
    return MPI_Finalize();
}
