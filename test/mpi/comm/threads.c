/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads make communicators at once, in whatever order they happen to run. */
// run: ranks=3
#include "test/support/members.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 25 };

struct worker {
    pthread_t thread;
    MPI_Comm parent;
    int number;
};

static void check_and_free(MPI_Comm *comm, int value)
{
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, *comm);
    CHECK_EQ(sum, value * size_of(*comm));
    MPI_Comm_free(comm);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    MPI_Group world = group_of(MPI_COMM_WORLD);
    char tag[] = {(char)('a' + worker->number), 0};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm made[4];
        MPI_Comm_dup(worker->parent, &made[0]);
        MPI_Comm_split(worker->parent, rank_in(worker->parent) % 2, 0, &made[1]);
        MPI_Comm_create_group(MPI_COMM_WORLD, world, worker->number, &made[2]);
        MPI_Comm_create_from_group(world, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[3]);
        for (int i = 0; i < 4; i++)
            check_and_free(&made[i], round * THREADS + worker->number);
    }
    MPI_Group_free(&world);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].parent);
        CHECK_EQ(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].parent);
    }
    return MPI_Finalize();
}
