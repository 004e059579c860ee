/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts beyond the range of int: a broadcast by messages, and a reduction in shared memory. To
 * need little memory, most of the buffer is one window of zeros, mapped over and over.
 */
// run: ranks=2 limit=180 coll_base_busy_after=1
#include "test/support/folded.h"

enum { WINDOW = 1 << 20, WINDOWS = 3 * 1024 + 1, MARKED = 256 /* one window in so many */ };
static const MPI_Count length = (MPI_Count)WINDOWS * WINDOW;

static void check_marks(const uint8_t *bytes, int factor)
{
    for (size_t i = 0; i < WINDOWS; i += MARKED) {
        CHECK_EQ(bytes[(i + 1) * WINDOW - 1], factor * (1 + i / MARKED));
        CHECK_EQ(bytes[(i + 1) * WINDOW - 2], 0);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    uint8_t *bytes = map_folded(WINDOW, WINDOWS, MARKED);
    for (size_t i = 0; rank_in(MPI_COMM_WORLD) == 0 && i < WINDOWS; i += MARKED)
        bytes[(i + 1) * WINDOW - 1] = (uint8_t)(1 + i / MARKED);
    MPI_Bcast_c(bytes, length, MPI_BYTE, 0, MPI_COMM_WORLD);
    check_marks(bytes, 1);
    MPI_Allreduce_c(MPI_IN_PLACE, bytes, length, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    check_marks(bytes, 2);
    return MPI_Finalize();
}
