/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads exchange messages on their own communicators while another blocks in a receive, and one
 * thread's call wakes another that sleeps.
 */
// run: ranks=1,2,4
#include "test/support/pattern.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 400, LONG = 100000 };

static void *exchange(void *argument)
{
    MPI_Comm comm = argument;
    int rank = rank_in(comm), ranks = size_of(comm), previous = (rank + ranks - 1) % ranks;
    char *bytes = allocate(LONG, 1);
    for (int round = 0; round < ROUNDS; round++) {
        int size = round % 50 ? round : LONG, sum;
        fill_pattern(bytes, size, rank + round);
        MPI_Sendrecv_replace(bytes, size, MPI_BYTE, (rank + 1) % ranks, 0, previous, 0, comm,
                             MPI_STATUS_IGNORE);
        check_pattern(bytes, size, previous + round);
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, round * ranks);
    }
    free(bytes);
    return NULL;
}

static void *block(void *value)
{
    MPI_Recv(value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

int main(void)
{
    int provided, values[2] = {0};
    pthread_t workers[THREADS], blocked[2];
    MPI_Comm comms[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);

    for (int i = 0; i < 2; i++)
        pthread_create(&blocked[i], NULL, block, &values[i]);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        pthread_create(&workers[i], NULL, exchange, comms[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    usleep(20000); /* for them to fall asleep; the test holds without it */
    MPI_Ssend(&(int){1}, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Ssend(&(int){2}, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        pthread_join(blocked[i], NULL);
    CHECK_EQ(values[0] + values[1], 3);
    MPI_Finalize();
}
