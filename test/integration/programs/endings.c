/* SPDX-License-Identifier: BSD-3-Clause */
/* Each rank prints "rank R of N". The last one then does what the arguments say, while the others
 * wait for it: "abort CODE", "exit STATUS", "raise SIGNAL", "system COMMAND", "fork" or "pause".
 */
#include "test/support/check.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void act(const char *what, const char *argument)
{
    int number = argument ? (int)strtol(argument, NULL, 10) : 0, status = -1;
    if (!strcmp(what, "abort"))
        MPI_Abort(MPI_COMM_WORLD, number);
    if (!strcmp(what, "exit"))
        exit(number);
    if (!strcmp(what, "raise"))
        raise(number);
    if (!strcmp(what, "system"))
        CHECK_EQ(system(argument), 0); // NOLINT(cert-env33-c): that is the test
    if (!strcmp(what, "fork")) {
        if (fork() == 0)
            exit(0);
        CHECK(wait(&status) > 0 && status == 0);
    }
    while (!strcmp(what, "pause"))
        pause();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    printf("rank %d of %d\n", rank, size);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1 && argc > 1)
        act(argv[1], argv[2]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
