/* SPDX-License-Identifier: BSD-3-Clause */
/* A put, an accumulate and a get of 3 GiB each. */
// run: ranks=2 limit=200 osc=sm,am|am
#include "test/support/folded.h"

#include <stdbool.h>

enum { SLICE = 1 << 20, SLICES = 3 << 10, REAL_EVERY = 83 };

static const MPI_Count size = (MPI_Count)SLICE * SLICES;

int main(void)
{
    MPI_Init(NULL, NULL);
    bool origin = rank_in(MPI_COMM_WORLD) == 0;
    unsigned char *memory = map_folded(SLICE, SLICES, REAL_EVERY);
    MPI_Win win;
    MPI_Win_create_c(memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (origin) {
        MPI_Datatype slice;
        MPI_Type_contiguous(SLICE, MPI_UINT8_T, &slice);
        MPI_Type_commit(&slice);
        for (size_t i = 0; i < SLICES; i += REAL_EVERY)
            memset(memory + i * SLICE, (int)(1 + i / REAL_EVERY), SLICE);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Put_c(memory, size, MPI_UINT8_T, 1, 0, size, MPI_UINT8_T, win);
        MPI_Win_flush(1, win);
        MPI_Accumulate(memory, SLICES, slice, 1, 0, SLICES, slice, MPI_SUM, win);
        MPI_Win_flush(1, win);
        MPI_Get_c(memory, size, MPI_UINT8_T, 1, 0, SLICES, slice, win);
        MPI_Win_unlock(1, win);
        MPI_Type_free(&slice);
    }
    MPI_Win_free(&win);
    for (size_t i = 0; i < SLICES; i += REAL_EVERY) {
        CHECK_EQ(memory[i * SLICE], 2 * (1 + i / REAL_EVERY));
        CHECK_EQ(memory[i * SLICE + SLICE - 1], 2 * (1 + i / REAL_EVERY));
    }
    MPI_Finalize();
}
