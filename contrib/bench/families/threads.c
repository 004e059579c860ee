/* SPDX-License-Identifier: BSD-3-Clause */
/* Ping-pong under MPI_THREAD_MULTIPLE. Each thread has its own communicator and block. */
#include "../harness.h"

#include <pthread.h>

enum { THREADS = 2, ROUNDS = 64 }; /* for each start of the threads */

int bench_thread_level = MPI_THREAD_MULTIPLE;

static struct player {
    struct bench b;
    MPI_Comm comm;
    pthread_t thread;
} players[THREADS];

static void start_thread(struct player *player, void *(*run)(void *))
{
    if (pthread_create(&player->thread, NULL, run, player))
        bench_fail("cannot start a thread");
}

static void make_players(struct bench *b)
{
    for (size_t i = 0; i < THREADS; i++) {
        players[i].b = *b;
        players[i].b.out += i * b->bytes;
        players[i].b.in += i * b->bytes;
        MPI_Comm_dup(MPI_COMM_WORLD, &players[i].comm);
    }
}

static void free_players(struct bench *b)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&players[i].comm);
}

static void *play(void *subject)
{
    struct player *player = subject;
    struct bench *b = &player->b;
    for (int half = 0; half < 2 * ROUNDS; half++, b->turn++) {
        if (half % 2 == b->rank % 2) {
            bench_write(b->out, b->bytes, bench_seed(b, b->rank));
            MPI_Send(b->out, b->bytes, MPI_BYTE, b->rank ^ 1, 0, player->comm);
        } else {
            MPI_Recv(b->in, b->bytes, MPI_BYTE, b->rank ^ 1, 0, player->comm, MPI_STATUS_IGNORE);
            bench_check(b->in, b->bytes, bench_seed(b, b->rank ^ 1));
        }
    }
    return NULL;
}

static void play_alone(struct bench *b)
{
    play(&players[0]);
}

static void play_together(struct bench *b)
{
    for (int i = 1; i < THREADS; i++)
        start_thread(&players[i], play);
    play(&players[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(players[i].thread, NULL);
}

static void *block(void *subject)
{
    const struct player *player = subject;
    MPI_Recv(NULL, 0, MPI_BYTE, player->b.rank ^ 1, 0, player->comm, MPI_STATUS_IGNORE);
    return NULL;
}

static void start_blocked(struct bench *b)
{
    make_players(b);
    start_thread(&players[1], block);
}

static void end_blocked(struct bench *b)
{
    MPI_Send(NULL, 0, MPI_BYTE, b->rank ^ 1, 0, players[1].comm);
    pthread_join(players[1].thread, NULL);
    free_players(b);
}

const struct bench_case bench_cases[] = {
    {"one_thread", play_alone, 2 * ROUNDS, THREADS, make_players, free_players},
    {"two_threads", play_together, 2 * ROUNDS *THREADS, THREADS, make_players, free_players},
    {"blocked_thread", play_alone, 2 * ROUNDS, THREADS, start_blocked, end_blocked},
    {0},
};
