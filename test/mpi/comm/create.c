/* SPDX-License-Identifier: BSD-3-Clause */
/* Each way of making an intracommunicator gives the right members and a context of its own. */
// run: ranks=1,2,7
#include "test/support/members.h"

enum { MOST = 16, ROUNDS = 20 };

static int rank, size;
static uint64_t seed = 3;

/* Draw a colour and a key for everyone, and list who shares this rank's colour. */
static int draw_part(int *colour, int *key, int *members)
{
    int colours[MOST], keys[MOST], count = 0;
    for (int i = 0; i < size; i++) {
        colours[i] = draw(&seed, 4) ? draw(&seed, 2) * 1000000 : MPI_UNDEFINED;
        keys[i] = draw(&seed, 5) - 2;
    }
    *colour = colours[rank];
    *key = keys[rank];
    for (int next = -2; next <= 2 && *colour != MPI_UNDEFINED; next++) {
        for (int i = 0; i < size; i++) {
            if (colours[i] == *colour && keys[i] == next)
                members[count++] = i;
        }
    }
    return count;
}

static void all_ways_agree(void)
{
    int colour, key, members[MOST], count = draw_part(&colour, &key, members);
    MPI_Group group = world_subgroup(count, members);
    MPI_Comm made[4];
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &made[0]);
    MPI_Comm_create(MPI_COMM_WORLD, group, &made[1]);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, &made[2]);
    MPI_Comm_create_from_group(group, "part", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[3]);
    MPI_Group_free(&group);
    for (int i = 0; i < 4; i++) {
        CHECK_EQ(made[i] == MPI_COMM_NULL, count == 0);
        if (count) {
            CHECK_EQ(members[rank_in(made[i])], rank);
            check_peers(made[i], count, members);
            MPI_Comm_free(&made[i]);
        }
    }
}

/* Each send may arrive before its receiver has made the communicator. */
static void repeats_have_separate_contexts(void)
{
    enum { COUNT = 40 };
    MPI_Group group = group_of(MPI_COMM_WORLD);
    MPI_Comm made[COUNT];
    MPI_Request requests[2 * COUNT];
    int numbers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = i;
        requests[COUNT + i] = MPI_REQUEST_NULL;
        if (i < COUNT / 4)
            MPI_Comm_dup(i ? made[i / 2] : MPI_COMM_WORLD, &made[i]);
        else if (i < COUNT / 2)
            MPI_Comm_idup(MPI_COMM_WORLD, &made[i], &requests[COUNT + i]);
        else
            MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &made[i]);
        MPI_Wait(&requests[COUNT + i], MPI_STATUS_IGNORE);
        MPI_Isend(&numbers[i], 1, MPI_INT, (rank + 1) % size, 0, made[i], &requests[i]);
    }
    for (int i = COUNT - 1; i >= 0; i--) {
        int number;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, made[i], MPI_STATUS_IGNORE);
        CHECK_EQ(number, i);
        CHECK_EQ(relation_of(made[i], MPI_COMM_WORLD), MPI_CONGRUENT);
        MPI_Comm_free(&made[i]);
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    MPI_Group_free(&group);
}

static void a_receive_outlives_its_communicator(void)
{
    MPI_Comm comm;
    MPI_Request request;
    int got = -1;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0) {
        MPI_Irecv(&got, 1, MPI_INT, 1, 0, comm, &request);
        MPI_Comm_free(&comm);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Send(&size, 1, MPI_INT, 0, 0, comm);
    if (rank == 0) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(got, size);
    } else {
        MPI_Comm_free(&comm);
    }
}

/* A pending receive keeps the communicator, but the buffer is the program's again. */
static void freeing_drains_the_send_buffer(void)
{
    enum { BYTES = 1 << 20, ROOM = BYTES + MPI_BSEND_OVERHEAD };
    char *buffer = allocate(ROOM, 1), *out = allocate(BYTES, 1), *in = allocate(BYTES, 1);
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_attach_buffer(comm, buffer, ROOM);
    MPI_Irecv(in, BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &request);
    MPI_Bsend(memset(out, 1, BYTES), BYTES, MPI_BYTE, (rank + 1) % size, 0, comm);
    MPI_Comm_free(&comm);
    memset(buffer, 2, ROOM);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(memcmp(in, out, BYTES) == 0);
    free(buffer);
    free(out);
    free(in);
}

static void comparisons(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    CHECK_EQ(relation_of(reversed, reversed), MPI_IDENT);
    CHECK_EQ(relation_of(reversed, MPI_COMM_WORLD), MPI_SIMILAR);
    CHECK_EQ(relation_of(reversed, MPI_COMM_SELF), MPI_UNEQUAL);
    MPI_Comm_free(&reversed);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    for (int i = 0; i < ROUNDS; i++)
        all_ways_agree();
    repeats_have_separate_contexts();
    if (size > 1) {
        a_receive_outlives_its_communicator();
        freeing_drains_the_send_buffer();
        comparisons();
    }
    return MPI_Finalize();
}
