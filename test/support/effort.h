/* SPDX-License-Identifier: BSD-3-Clause */
/* Limits on processor time that hold on a busy machine. */
#pragma once

#include "test/support/check.h"

#include <time.h>

/* All ranks run step, which returns the seconds of processor time that it may take. Other programs
 * and the hypervisor can only add to a measurement, so one that is over is taken again.
 */
static inline void check_cpu_time(double (*step)(void))
{
    enum { TRIES = 4 };
    int within = 0, all_within = 0;
    for (int try = 1; !all_within; try++) {
        clock_t start = clock();
        double seconds = step();
        double used = (double)(clock() - start) / CLOCKS_PER_SEC;
        within |= used < seconds;
        if (!within && try == TRIES) {
            fprintf(stderr, "rank %d used %.3f s of processor time, and not under %.3f s\n",
                    rank_in(MPI_COMM_WORLD), used, seconds);
            exit(1);
        }
        MPI_Allreduce(&within, &all_within, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
}
