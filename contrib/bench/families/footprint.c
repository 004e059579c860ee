/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank costs while it does nothing. */
#include "../harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double mean_over(double mine, int ranks)
{
    double sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / ranks;
}

/* The proportional set size, in MB. */
static double memory(struct bench *b)
{
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file)
        bench_fail("cannot read /proc/self/smaps_rollup");
    char line[256];
    double kib = 0;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, "Pss:", 4) == 0)
            kib = strtod(line + 4, NULL);
    }
    fclose(file);
    return mean_over(kib * 1024 / 1e6, b->size);
}

/* The percentage of a CPU that ranks use in a barrier, while rank 0 is late. */
static double idle_cpu(struct bench *b)
{
    static const struct timespec delay = {.tv_nsec = 500000000};
    MPI_Barrier(MPI_COMM_WORLD);
    clock_t start = clock();
    if (b->rank == 0)
        nanosleep(&delay, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    double used = (double)(clock() - start) / CLOCKS_PER_SEC;
    return mean_over(b->rank ? 100 * used / ((double)delay.tv_nsec * 1e-9) : 0, b->size - 1);
}

const struct bench_case bench_cases[] = {
    {"memory", .measure = memory},
    {"idle_cpu", .measure = idle_cpu},
    {0},
};
