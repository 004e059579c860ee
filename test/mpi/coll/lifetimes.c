/* SPDX-License-Identifier: BSD-3-Clause */
/* Barriers hold, senders may run far ahead, many calls may be under way, meeting places run out and
 * come back, and a call keeps what it was given.
 */
// run: ranks=2,5
// run: ranks=5 coll=tuned coll_base_algorithm=direct|star|dissemination
#include "forms.h"

#include <unistd.h>

static int rank, size;

/* No rank gets through while one, which others can still reach, has not entered. */
static void barrier_holds(MPI_Comm comm, int late)
{
    MPI_Request request;
    int done = 0;
    if (rank != late) {
        MPI_Ibarrier(comm, &request);
        for (int i = 0; i < 100 && !done; i++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == late)
        MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void senders_run_ahead(MPI_Comm comm, int count)
{
    int *data = allocate(count, sizeof *data), *sums = allocate(count, sizeof *sums);
    for (int i = 0; i < 150; i++) {
        if (rank == size - 1 && i % 70 == 0)
            usleep(2000);
        data[count - 1] = rank == 0 ? i : -1;
        MPI_Bcast(data, count, MPI_INT, 0, comm);
        CHECK_EQ(data[count - 1], i);
    }
    for (int i = 0; i < 150; i++) {
        if (rank == 0 && i % 70 == 0)
            usleep(2000);
        data[count - 1] = i;
        MPI_Reduce(data, sums, count, MPI_INT, MPI_SUM, 0, comm);
        CHECK(rank != 0 || sums[count - 1] == i * size);
    }
    free(data);
    free(sums);
}

/* Runs of short calls, with longer ones of each of the sizes that shared memory keeps apart. */
static void many_under_way(MPI_Comm comm)
{
    enum { MANY = 1000 };
    static int *values[MANY], counts[MANY];
    static MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++) {
        counts[i] = i % 499 == 498 ? 210000 : i % 200 > 190 ? 1000 : i % 200 > 100 ? 100 : 1;
        values[i] = allocate(counts[i], sizeof(int));
        for (int j = 0; j < counts[i]; j++)
            values[i][j] = i + j + rank;
        if (i % 300 == 299)
            MPI_Ibcast(values[i], counts[i], MPI_INT, size - 1, comm, &requests[i]);
        else
            MPI_Iallreduce(MPI_IN_PLACE, values[i], counts[i], MPI_INT, MPI_MAX, comm,
                           &requests[i]);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MANY; i++) {
        for (int j = 0; j < counts[i]; j++)
            CHECK_EQ(values[i][j], i + j + size - 1);
        free(values[i]);
    }
}

/* Rank 0 comes last to each call, so it never has to wait. Its send must go on all the same. */
static void messages_flow_meanwhile(MPI_Comm comm)
{
    static char message[300000];
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Issend(message, sizeof message, MPI_BYTE, 1, 0, comm, &request);
    if (rank == 1)
        MPI_Irecv(message, sizeof message, MPI_BYTE, 0, 0, comm, &request);
    for (int done = 0; !done;) {
        if (rank == 0)
            usleep(1000);
        if (rank == 1)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, comm);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Odd ranks start the nonblocking call after the blocking one, also when that makes the place. */
static void forms_in_different_orders(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 20; i++) {
        MPI_Request request;
        int sum, largest, own = i + rank;
        if (rank % 2 == 0)
            MPI_Iallreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
        MPI_Allreduce(&own, &largest, 1, MPI_INT, MPI_MAX, comm);
        if (rank % 2)
            MPI_Iallreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == i * size && largest == i + size - 1);
    }
    MPI_Comm_free(&comm);
}

/* Ranks free their communicators at different times, so they differ in how many places they have.
 */
static void more_communicators_than_places(void)
{
    enum { COMMS = 20 };
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++)
        comms[i] = busy_comm();
    for (int i = 0; rank % 2 && i < COMMS - 1; i++)
        MPI_Comm_free(&comms[i]);
    for (int i = 0; i < 1050; i++) {
        for (int j = 0; i == 500 && rank % 2 == 0 && j < COMMS - 1; j++)
            MPI_Comm_free(&comms[j]);
        int sum;
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comms[COMMS - 1]);
        CHECK_EQ(sum, i * size);
    }
    MPI_Comm_free(&comms[COMMS - 1]);
}

static void keep_left(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        if (((int *)in)[i])
            ((int *)inout)[i] = ((int *)in)[i];
}

/* On nodes whose ranks interleave, the way of a sum does not suit an operation that keeps order. */
static void like_calls_with_unlike_operations(MPI_Comm comm)
{
    MPI_Op first_nonzero;
    MPI_Op_create(keep_left, 0, &first_nonzero);
    int sum, first;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allreduce(&rank, &first, 1, MPI_INT, first_nonzero, comm);
    CHECK(sum == size * (size - 1) / 2 && first == 1);
    MPI_Op_free(&first_nonzero);
}

static void add_ends(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < 3 * *count; i += i % 3 ? 1 : 2)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void freed_while_in_use(enum form form)
{
    MPI_Comm comm = busy_comm();
    MPI_Datatype ends;
    MPI_Op op;
    MPI_Request request;
    int values[3] = {1, rank, 2};
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(add_ends, 1, &op);
    CALL_IN_FORM(form, &request, Allreduce, allreduce, MPI_IN_PLACE, values, 1, ends, op, comm);
    MPI_Type_free(&ends);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
    complete_form(form, MPI_SUCCESS, &request);
    CHECK(values[0] == size && values[1] == rank && values[2] == 2 * size);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    MPI_Comm comm = busy_comm();
    for (int late = 0; late < size; late++)
        barrier_holds(comm, late);
    for (int count = 1; count <= 10000; count *= 100)
        senders_run_ahead(comm, count);
    many_under_way(comm);
    like_calls_with_unlike_operations(comm);
    messages_flow_meanwhile(comm);
    MPI_Comm_free(&comm);
    forms_in_different_orders();
    freed_while_in_use(NONBLOCKING);
    freed_while_in_use(PERSISTENT);
    more_communicators_than_places();
    return MPI_Finalize();
}
