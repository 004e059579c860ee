/* SPDX-License-Identifier: BSD-3-Clause */
/* Point-to-point. Where ranks play in pairs, 0 and 1 are partners, as are 2 and 3, and so on. */
#include "../harness.h"

enum { WINDOW = 64, DEPTH = 3000, SIGNAL_TAG = DEPTH };

static void send_to(struct bench *b, int peer)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Send(b->out, b->bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
}

static void receive_from(struct bench *b, int peer)
{
    MPI_Recv(b->in, b->bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, bench_seed(b, peer));
}

static void pingpong(struct bench *b)
{
    if (b->rank % 2)
        receive_from(b, b->rank - 1);
    send_to(b, b->rank ^ 1);
    if (b->rank % 2 == 0)
        receive_from(b, b->rank + 1);
}

static char *block(const struct bench *b, char *buffer, int index)
{
    return buffer + (size_t)index * b->bytes;
}

static void post_receives(struct bench *b, int source, int count, int tag_step,
                          MPI_Request *requests)
{
    for (int i = 0; i < count; i++)
        MPI_Irecv(block(b, b->in, i), b->bytes, MPI_BYTE, source, i * tag_step, MPI_COMM_WORLD,
                  &requests[i]);
}

static void finish_receives(struct bench *b, int count, MPI_Request *requests)
{
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        bench_check(block(b, b->in, i), b->bytes, bench_seed(b, i));
}

static void post_sends(struct bench *b, int count, int tag_step, MPI_Request *requests)
{
    for (int i = 0; i < count; i++) {
        bench_write(block(b, b->out, i), b->bytes, bench_seed(b, i));
        MPI_Isend(block(b, b->out, i), b->bytes, MPI_BYTE, b->rank ^ 1, i * tag_step,
                  MPI_COMM_WORLD, &requests[i]);
    }
}

static void signal_partner(const struct bench *b)
{
    MPI_Send(NULL, 0, MPI_BYTE, b->rank ^ 1, SIGNAL_TAG, MPI_COMM_WORLD);
}

static void await_partner(const struct bench *b)
{
    MPI_Recv(NULL, 0, MPI_BYTE, b->rank ^ 1, SIGNAL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void stream(struct bench *b)
{
    MPI_Request requests[WINDOW];
    if (b->rank % 2) {
        post_receives(b, b->rank - 1, WINDOW, 0, requests);
        finish_receives(b, WINDOW, requests);
        signal_partner(b);
        return;
    }
    post_sends(b, WINDOW, 0, requests);
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    await_partner(b);
}

static void two_streams(struct bench *b)
{
    MPI_Request receives[WINDOW], sends[WINDOW];
    post_receives(b, b->rank ^ 1, WINDOW, 0, receives);
    post_sends(b, WINDOW, 0, sends);
    MPI_Waitall(WINDOW, sends, MPI_STATUSES_IGNORE);
    finish_receives(b, WINDOW, receives);
}

/* The receiver takes each message of a stream as it completes. */
static void wait_any(struct bench *b)
{
    MPI_Request requests[WINDOW];
    if (b->rank % 2 == 0) {
        stream(b);
        return;
    }
    post_receives(b, b->rank - 1, WINDOW, 0, requests);
    for (int done = 0, i; done < WINDOW; done++) {
        MPI_Waitany(WINDOW, requests, &i, MPI_STATUS_IGNORE);
        bench_check(block(b, b->in, i), b->bytes, bench_seed(b, i));
    }
    signal_partner(b);
}

/* Messages meet the posted receives last to first. */
static void match_backwards(struct bench *b, int source)
{
    static MPI_Request requests[DEPTH];
    if (b->rank % 2) {
        post_receives(b, source, DEPTH, 1, requests);
        signal_partner(b);
        finish_receives(b, DEPTH, requests);
        return;
    }
    await_partner(b);
    for (int i = DEPTH - 1; i >= 0; i--) {
        bench_write(b->out, b->bytes, bench_seed(b, i));
        MPI_Send(b->out, b->bytes, MPI_BYTE, b->rank + 1, i, MPI_COMM_WORLD);
    }
}

static void deep_queue(struct bench *b)
{
    match_backwards(b, b->rank ^ 1);
}

static void deep_wildcards(struct bench *b)
{
    match_backwards(b, MPI_ANY_SOURCE);
}

/* Receives meet the messages that came before them last to first. */
static void deep_unexpected(struct bench *b)
{
    static MPI_Request requests[DEPTH];
    if (b->rank % 2 == 0) {
        post_sends(b, DEPTH, 1, requests);
        signal_partner(b);
        MPI_Waitall(DEPTH, requests, MPI_STATUSES_IGNORE);
        await_partner(b);
        return;
    }
    await_partner(b);
    for (int i = DEPTH - 1; i >= 0; i--) {
        MPI_Recv(b->in, b->bytes, MPI_BYTE, b->rank - 1, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        bench_check(b->in, b->bytes, bench_seed(b, i));
    }
    signal_partner(b);
}

/* Rank 0 polls for a result from each of the others, and answers it. */
static void workers(struct bench *b)
{
    if (b->rank) {
        send_to(b, 0);
        receive_from(b, 0);
        return;
    }
    for (int served = 1; served < b->size; served++) {
        MPI_Status status;
        for (int found = 0; !found;)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
        receive_from(b, status.MPI_SOURCE);
    }
    for (int worker = 1; worker < b->size; worker++)
        send_to(b, worker);
}

static void to_self(struct bench *b)
{
    MPI_Request request;
    MPI_Irecv(b->in, b->bytes, MPI_BYTE, b->rank, 0, MPI_COMM_WORLD, &request);
    send_to(b, b->rank);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, bench_seed(b, b->rank));
}

/* With both neighbours on a ring. The tag is the direction. */
static void halo(struct bench *b)
{
    MPI_Request requests[4];
    const int sources[] = {b->previous, b->next};
    for (int i = 0; i < 2; i++)
        MPI_Irecv(block(b, b->in, i), b->bytes, MPI_BYTE, sources[i], i, MPI_COMM_WORLD,
                  &requests[i]);
    for (int i = 0; i < 2; i++) {
        bench_write(block(b, b->out, i), b->bytes, bench_seed(b, b->rank) + i);
        MPI_Isend(block(b, b->out, i), b->bytes, MPI_BYTE, sources[1 - i], i, MPI_COMM_WORLD,
                  &requests[2 + i]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++)
        bench_check(block(b, b->in, i), b->bytes, bench_seed(b, sources[i]) + i);
}

/* Around a ring, by a program that polls and never blocks. */
static void polling(struct bench *b)
{
    MPI_Request requests[2];
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Irecv(b->in, b->bytes, MPI_BYTE, b->previous, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(b->out, b->bytes, MPI_BYTE, b->next, 0, MPI_COMM_WORLD, &requests[1]);
    for (int done = 0; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    bench_check(b->in, b->bytes, bench_seed(b, b->previous));
}

const struct bench_case bench_cases[] = {
    {"pingpong", pingpong, .operations = 2, .blocks = 1},
    {"stream", stream, .operations = WINDOW, .blocks = WINDOW},
    {"deep_queue", deep_queue, .operations = DEPTH, .blocks = DEPTH},
    {"deep_wildcards", deep_wildcards, .operations = DEPTH, .blocks = DEPTH},
    {"deep_unexpected", deep_unexpected, .operations = DEPTH, .blocks = DEPTH},
    {"two_streams", two_streams, .operations = WINDOW, .blocks = WINDOW},
    {"wait_any", wait_any, .operations = WINDOW, .blocks = WINDOW},
    {"workers", workers, .blocks = 1},
    {"to_self", to_self, .blocks = 1},
    {"halo", halo, .blocks = 2},
    {"polling", polling, .blocks = 1},
    {0},
};
