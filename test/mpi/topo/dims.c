/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Dims_create is as balanced as an exhaustive search, and copes with any int. */
// run: ranks=1
#include "test/support/check.h"

#include <limits.h>

/* The longest that the shortest of count sides, none over limit, can be; 0 if there is no way. */
static int best_shortest(int volume, int count, int limit)
{
    if (count == 1)
        return volume <= limit ? volume : 0;
    int best = 0;
    for (int side = 1; side <= limit && side <= volume; side++) {
        int shortest = volume % side ? 0 : best_shortest(volume / side, count - 1, side);
        best = shortest > best ? shortest : best;
    }
    return best;
}

static int least_spread(int volume, int count)
{
    int least = volume;
    for (int side = 1; side <= volume; side++) {
        int shortest = volume % side ? 0 : best_shortest(volume / side, count - 1, side);
        if (shortest && side - shortest < least)
            least = side - shortest;
    }
    return least;
}

static int spread_of_grid(int volume, int count)
{
    int dims[64] = {0};
    CHECK_EQ(MPI_Dims_create(volume, count, dims), MPI_SUCCESS);
    long long product = dims[0];
    for (int i = 1; i < count; i++) {
        CHECK(dims[i] <= dims[i - 1]);
        product *= dims[i];
    }
    CHECK_EQ(product, volume);
    return dims[0] - dims[count - 1];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int volume = 1; volume <= 1500; volume++) {
        for (int count = 2; count <= 5; count++)
            CHECK_EQ(spread_of_grid(volume, count), least_spread(volume, count));
    }
    CHECK_EQ(spread_of_grid(INT_MAX, 3), INT_MAX - 1);
    CHECK_EQ(spread_of_grid(1 << 30, 30), 0);
    CHECK_EQ(spread_of_grid(1 << 30, 64), 1);
    for (int count = 1; count < 40; count++)
        spread_of_grid(2095133040, count); /* no int has more divisors */

    int dims[] = {0, 3, 0};
    CHECK_CLASS(MPI_Dims_create(7, 3, dims), MPI_ERR_DIMS);
    MPI_Dims_create(216, 3, dims);
    CHECK(dims[0] == 9 && dims[1] == 3 && dims[2] == 8);
    CHECK_CLASS(MPI_Dims_create(432, 3, dims), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(4, 1, (int[]){-2}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(1, 0, NULL), MPI_SUCCESS);
    return MPI_Finalize();
}
