/* SPDX-License-Identifier: BSD-3-Clause */
/* Everyone sends to everyone at random, in bursts and in tight rallies, and all arrives in order.
 */
// run: ranks=2,5,16
// run: ranks=3 mpi_unexpected_limit=0
#include "test/support/pattern.h"

enum { STEPS = 1500, BURST = 6, LARGEST = 150000 };

static int random_size(uint64_t *seed)
{
    static const int bounds[] = {13, 13, 13, 13, 13, 41, 41, 300, 9000};
    return draw(seed, draw(seed, 60) ? bounds[draw(seed, 9)] : LARGEST);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    char(*out)[LARGEST] = allocate(BURST, LARGEST), *in = allocate(LARGEST, 1);
    uint64_t seed = 11;

    for (unsigned step = 0; step < STEPS; step++) {
        int shift = draw(&seed, ranks), count = draw(&seed, 3) ? 1 : 1 + draw(&seed, BURST);
        int to = (rank + shift) % ranks, from = (rank + ranks - shift) % ranks, sizes[BURST];
        MPI_Request sends[BURST];
        for (int i = 0; i < count; i++) {
            sizes[i] = random_size(&seed);
            fill_pattern(out[i], sizes[i], step + i + rank);
            MPI_Isend(out[i], sizes[i], MPI_BYTE, to, i, MPI_COMM_WORLD, &sends[i]);
        }
        for (int i = 0; i < count; i++) {
            MPI_Status status;
            MPI_Recv(in, LARGEST, MPI_BYTE, from, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            check_status(&status, from, i, sizes[i]);
            check_pattern(in, sizes[i], step + i + from);
        }
        MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    }
    free(out);
    free(in);
    MPI_Finalize();
}
