/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranks that share one core hand it over, also when they poll. A rank that kept it for its time
 * slice would take a millisecond or more for each hop, and use that much processor time.
 */
// run: ranks=6
#include "test/support/effort.h"

#include <sched.h>

enum { LAPS = 50, MOST_STAGES = 10 };

static MPI_Comm node;
static void (*receive)(int *token, int from);

static void by_recv(int *token, int from)
{
    MPI_Recv(token, 1, MPI_INT, from, 0, node, MPI_STATUS_IGNORE);
}

static void by_test(int *token, int from)
{
    MPI_Request request;
    MPI_Irecv(token, 1, MPI_INT, from, 0, node, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void by_iprobe(int *token, int from)
{
    for (int found = 0; !found;)
        MPI_Iprobe(from, 0, node, &found, MPI_STATUS_IGNORE);
    by_recv(token, from);
}

static void pass_token(void)
{
    int rank = rank_in(node), ranks = size_of(node), token = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        if (rank > 0)
            receive(&token, rank - 1);
        CHECK_EQ(token++, lap * ranks + rank);
        MPI_Send(&token, 1, MPI_INT, (rank + 1) % ranks, 0, node);
        if (rank == 0)
            receive(&token, ranks - 1);
    }
}

/* Beside other busy programs each hop waits for their time slices, so there are fewer stages. */
static double run_stages(void)
{
    double end = MPI_Wtime() + 1;
    int stages = 0;
    for (int more = 1; more; MPI_Bcast(&more, 1, MPI_INT, 0, node)) {
        pass_token();
        more = ++stages < MOST_STAGES && MPI_Wtime() < end;
    }
    return stages * LAPS * 0.0005;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int cpu = sched_getcpu();
    cpu_set_t one;
    MPI_Bcast(&cpu, 1, MPI_INT, 0, node);
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    void (*const ways[])(int *, int) = {by_recv, by_test, by_iprobe};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        receive = ways[way];
        check_cpu_time(run_stages);
    }
    MPI_Comm_free(&node);
    MPI_Finalize();
}
