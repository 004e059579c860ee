/* SPDX-License-Identifier: BSD-3-Clause */
/* "mixed_traffic SEED ROUNDS NAP" runs batches of that many random, checked exchanges. Before each
 * exchange one rank naps for up to NAP microseconds, so that the others fall asleep in MPI. After a
 * batch rank 0 reads a byte; the end of its input ends the job. Ranks say how far they have got.
 */
#include "test/support/pattern.h"

#include <unistd.h>

enum { LARGEST = 1 << 18, BURST = 24, SMALL = 2048 };

static uint64_t seed;
static unsigned char out[LARGEST], in[LARGEST];

static void say(const char *what)
{
    printf("%s %d\n", what, getpid());
    fflush(stdout);
}

/* Each power of two is as likely as the next. */
static int draw_size(int limit)
{
    return draw(&seed, limit >> draw(&seed, 11));
}

static void shift(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    int step = draw(&seed, 64) % size, bytes = draw_size(LARGEST);
    int from = (rank + size - step) % size;
    fill_pattern(out, bytes, rank);
    MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + step) % size, 0, in, bytes, MPI_BYTE, from, 0, comm,
                 MPI_STATUS_IGNORE);
    check_pattern(in, bytes, from);
}

/* The messages are received last to first. */
static void burst(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), bytes = draw_size(SMALL);
    MPI_Request requests[BURST];
    for (int tag = 0; tag < BURST; tag++) {
        fill_pattern(out + tag * SMALL, bytes, tag);
        (tag % 5 ? MPI_Isend : MPI_Issend)(out + tag * SMALL, bytes, MPI_BYTE, (rank + 1) % size,
                                           tag + 1, comm, &requests[tag]);
    }
    for (int tag = BURST - 1; tag >= 0; tag--) {
        MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, tag + 1, comm, MPI_STATUS_IGNORE);
        check_pattern(in, bytes, tag);
    }
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
}

static void broadcast(MPI_Comm comm)
{
    int root = draw(&seed, 64) % size_of(comm), bytes = draw_size(LARGEST);
    fill_pattern(in, bytes, rank_in(comm));
    MPI_Bcast(in, bytes, MPI_BYTE, root, comm);
    check_pattern(in, bytes, root);
}

static void reduce(MPI_Comm comm)
{
    static int numbers[LARGEST / sizeof(int)];
    int count = draw_size(LARGEST / sizeof(int)), size = size_of(comm), rank = rank_in(comm);
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < count; i++)
        numbers[i] = i + rank;
    if (draw(&seed, 2))
        MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_SUM, comm);
    else
        MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK_EQ(numbers[i], i * size + size * (size - 1) / 2);
}

static void transpose(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), bytes = draw_size(LARGEST / 16);
    for (int peer = 0; peer < size; peer++)
        fill_pattern(out + peer * bytes, bytes, rank * size + peer);
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, comm);
    for (int peer = 0; peer < size; peer++)
        check_pattern(in + peer * bytes, bytes, peer * size + rank);
}

static void use_window(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), bytes = draw_size(LARGEST / 8);
    int next = (rank + 1) % size;
    unsigned char *base = in + LARGEST / 2;
    MPI_Win window;
    if (draw(&seed, 2))
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &base, &window);
    else
        MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, comm, &window);
    fill_pattern(out, bytes, rank);
    MPI_Win_fence(0, window);
    MPI_Put(out, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    check_pattern(base, bytes, (rank + size - 1) % size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Get(in, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, window);
    MPI_Win_unlock(next, window);
    check_pattern(in, bytes, rank);
    MPI_Win_free(&window);
}

static void exchange(int longest_nap)
{
    static void (*const kinds[])(MPI_Comm) = {shift,  shift,     burst,     broadcast,
                                              reduce, transpose, use_window};
    int rank = rank_in(MPI_COMM_WORLD), napper = draw(&seed, size_of(MPI_COMM_WORLD));
    int nap = draw(&seed, longest_nap + 1), colours = draw(&seed, 1 << 16);
    int novelty = draw(&seed, 4);
    MPI_Comm comm = MPI_COMM_WORLD;
    if (rank == napper)
        usleep(nap >> novelty * 3);
    if (novelty == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (novelty == 1)
        MPI_Comm_split(MPI_COMM_WORLD, colours >> rank & 1, -rank, &comm);
    kinds[draw(&seed, sizeof kinds / sizeof *kinds)](comm);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    seed = strtoull(argv[1], NULL, 10);
    say("started");
    MPI_Init(&argc, &argv);
    CHECK(size_of(MPI_COMM_WORLD) <= 16);
    say("joined");
    for (int more = 1; more; MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
        for (int round = atoi(argv[2]); round > 0; round--)
            exchange(atoi(argv[3]));
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank_in(MPI_COMM_WORLD) == 0) {
            say("resting");
            more = getchar() != EOF;
        }
    }
    say("leaving");
    MPI_Finalize();
    say("done");
    return 0;
}
