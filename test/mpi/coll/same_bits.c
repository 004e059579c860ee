/* SPDX-License-Identifier: BSD-3-Clause */
/* A floating-point reduction gives the same bits on every rank, whatever the form, the count, the
 * alignment, the order of arrival, and whether the ranks have a meeting place.
 */
// run: ranks=2,3,6,11
#include "forms.h"

#include <math.h>
#include <stdbool.h>
#include <unistd.h>

enum { LONGEST = 20000 };

static int rank, size;
static double *input, *output;
static double sums[LONGEST], prefixes[LONGEST], exclusive[LONGEST], scattered[LONGEST];

/* Across nodes, a reduce-scatter need not agree with an allreduce. */
static bool one_node;

/* Magnitudes so different that any other order would round differently. */
static void write_input(int shift)
{
    uint64_t seed = 1 + (uint64_t)rank * 977;
    for (int i = 0; i < LONGEST; i++)
        input[shift + i] = ldexp(draw(&seed, 1 << 30) / 3e8 - 1.7, draw(&seed, 30));
}

static void check_same(const double *got, const double *want, int count)
{
    CHECK(!memcmp((const char *)got, (const char *)want, count * sizeof *got));
}

static void check_all(MPI_Comm comm, enum form form, int count, int shift, bool first)
{
    const double *in = input + shift;
    double *out = output + 2 * (size_t)shift;
    int root = count % size, block = count / size;
    write_input(shift);
    if (rank == (count + shift) % size)
        usleep(300);

    RUN_IN_FORM(form, Allreduce, allreduce, in, out, count, MPI_DOUBLE, MPI_SUM, comm);
    check_same(out, sums, count);
    RUN_IN_FORM(form, Scan, scan, in, out, count, MPI_DOUBLE, MPI_SUM, comm);
    check_same(out, prefixes, count);
    RUN_IN_FORM(form, Reduce, reduce, in, out, count, MPI_DOUBLE, MPI_SUM, root, comm);
    check_same(out, sums, rank == root ? count : 0);
    RUN_IN_FORM(form, Exscan, exscan, in, out, count, MPI_DOUBLE, MPI_SUM, comm);
    check_same(out, exclusive, rank ? count : 0);
    RUN_IN_FORM(form, Reduce_scatter_block, reduce_scatter_block, in, out, block, MPI_DOUBLE,
                MPI_SUM, comm);
    if (first)
        memcpy(scattered, out, block * sizeof *out);
    check_same(out, one_node ? sums + (size_t)rank * block : scattered, block);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    one_node = size_of(node) == size;
    MPI_Comm_free(&node);
    input = allocate(LONGEST + 8, sizeof *input);
    output = allocate(LONGEST + 8, sizeof *output);
    write_input(0);
    MPI_Allreduce(input, sums, LONGEST, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(sums, LONGEST, MPI_DOUBLE, size - 1, MPI_COMM_WORLD);
    MPI_Scan(input, prefixes, LONGEST, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Exscan(input, exclusive, LONGEST, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    static const int counts[] = {1, 5, 100, 1001, 3000, LONGEST};
    MPI_Comm busy = busy_comm();
    for (int i = 0; i < 6; i++) {
        MPI_Comm fresh;
        MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
        check_all(fresh, BLOCKING, counts[i], i % 4, true);
        for (enum form form = 0; form < FORMS; form++)
            check_all(busy, form, counts[i], form, false);
        MPI_Comm_free(&fresh);
    }
    MPI_Comm_free(&busy);
    free(input);
    free(output);
    return MPI_Finalize();
}
