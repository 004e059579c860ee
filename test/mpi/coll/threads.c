/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads do collectives on their own communicators, while one waits in another all the time. */
// run: ranks=2,3
#include "forms.h"

#include <pthread.h>

enum { THREADS = 3, TURNS = 300 };

static void *reduce_often(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    for (int turn = 0; turn < TURNS; turn++) {
        int sum;
        RUN_IN_FORM(turn % FORMS, Allreduce, allreduce, &turn, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, turn * size_of(comm));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm comms[THREADS], idle = busy_comm();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, reduce_often, &comms[i]), 0);
    if (rank_in(idle) != 0)
        MPI_Barrier(idle);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    if (rank_in(idle) == 0)
        MPI_Barrier(idle);
    MPI_Comm_free(&idle);
    return MPI_Finalize();
}
