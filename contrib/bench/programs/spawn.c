/* SPDX-License-Identifier: BSD-3-Clause */
/* "spawn JOBS RANKS" spawns that many jobs in turn, and hears from all their ranks. */
#include <mpi.h>
#include <stdlib.h>

static void spawn(const char *program, int ranks)
{
    MPI_Comm children;
    int answers;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, ranks, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Reduce(NULL, &answers, 1, MPI_INT, MPI_SUM, MPI_ROOT, children);
    if (answers != ranks)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        MPI_Reduce(&(int){1}, NULL, 1, MPI_INT, MPI_SUM, 0, parent);
        MPI_Comm_disconnect(&parent);
    } else if (argc == 3) {
        for (long jobs = strtol(argv[1], NULL, 10); jobs > 0; jobs--)
            spawn(argv[0], (int)strtol(argv[2], NULL, 10));
    }
    MPI_Finalize();
    return 0;
}
