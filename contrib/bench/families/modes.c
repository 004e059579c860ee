/* SPDX-License-Identifier: BSD-3-Clause */
/* The other ways to send and receive, each as a ping-pong between ranks 0 and 1, 2 and 3, and so
 * on.
 */
#include "../harness.h"

#include <stdlib.h>

enum { PARTITIONS = 8 };

static MPI_Request sending, receiving;

static int partner(const struct bench *b)
{
    return b->rank ^ 1;
}

static void play(struct bench *b, void (*send)(struct bench *), void (*receive)(struct bench *))
{
    for (int half = 0; half < 2; half++) {
        if (half == b->rank % 2) {
            bench_write(b->out, b->bytes, bench_seed(b, b->rank));
            send(b);
        } else {
            receive(b);
            bench_check(b->in, b->bytes, bench_seed(b, partner(b)));
        }
    }
}

static void send_plainly(struct bench *b)
{
    MPI_Send(b->out, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD);
}

static void receive_plainly(struct bench *b)
{
    MPI_Recv(b->in, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_synchronously(struct bench *b)
{
    MPI_Ssend(b->out, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD);
}

static void synchronous(struct bench *b)
{
    play(b, send_synchronously, receive_plainly);
}

/* With room to spare, as an MPI may be late to notice that a message has left. */
static void attach(struct bench *b)
{
    int size = 4 * (b->bytes + MPI_BSEND_OVERHEAD);
    void *buffer = malloc(size);
    if (!buffer)
        bench_fail("out of memory");
    MPI_Buffer_attach(buffer, size);
}

static void detach(struct bench *b)
{
    void *buffer;
    int size;
    MPI_Buffer_detach(&buffer, &size);
    free(buffer);
}

static void send_buffered(struct bench *b)
{
    MPI_Bsend(b->out, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD);
}

static void buffered(struct bench *b)
{
    play(b, send_buffered, receive_plainly);
}

static void make_persistent(struct bench *b)
{
    MPI_Send_init(b->out, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD, &sending);
    MPI_Recv_init(b->in, b->bytes, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD, &receiving);
}

static void free_requests(struct bench *b)
{
    MPI_Request_free(&sending);
    MPI_Request_free(&receiving);
}

static void send_again(struct bench *b)
{
    MPI_Start(&sending);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

static void receive_again(struct bench *b)
{
    MPI_Start(&receiving);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
}

static void persistent(struct bench *b)
{
    play(b, send_again, receive_again);
}

static void make_partitioned(struct bench *b)
{
    MPI_Count count = b->bytes / PARTITIONS;
    MPI_Psend_init(b->out, PARTITIONS, count, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &sending);
    MPI_Precv_init(b->in, PARTITIONS, count, MPI_BYTE, partner(b), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &receiving);
}

static void send_partitions(struct bench *b)
{
    MPI_Start(&sending);
    for (int partition = 0; partition < PARTITIONS; partition++)
        MPI_Pready(partition, sending);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

static void partitioned(struct bench *b)
{
    play(b, send_partitions, receive_again);
}

static void receive_probed(struct bench *b)
{
    MPI_Message message;
    MPI_Status status;
    int count;
    MPI_Mprobe(partner(b), 0, MPI_COMM_WORLD, &message, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    MPI_Mrecv(b->in, count, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void matched_probe(struct bench *b)
{
    play(b, send_plainly, receive_probed);
}

static void receive_anything(struct bench *b)
{
    MPI_Status status;
    MPI_Recv(b->in, b->bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_SOURCE != partner(b))
        bench_fail("WRONG DATA");
}

static void wildcard(struct bench *b)
{
    play(b, send_plainly, receive_anything);
}

/* Both ways at once, around a ring. */
static void sendrecv(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_Sendrecv(b->out, b->bytes, MPI_BYTE, b->next, 0, b->in, b->bytes, MPI_BYTE, b->previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, bench_seed(b, b->previous));
}

const struct bench_case bench_cases[] = {
    {"synchronous", synchronous, .operations = 2, .blocks = 1},
    {"buffered", buffered, .operations = 2, .blocks = 1, attach, detach},
    {"persistent", persistent, .operations = 2, .blocks = 1, make_persistent, free_requests},
    {"partitioned", partitioned, .operations = 2, .blocks = 1, make_partitioned, free_requests},
    {"matched_probe", matched_probe, .operations = 2, .blocks = 1},
    {"wildcard", wildcard, .operations = 2, .blocks = 1},
    {"sendrecv", sendrecv, .blocks = 1},
    {0},
};
