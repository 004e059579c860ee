/* SPDX-License-Identifier: BSD-3-Clause */
/* Random messages and random patterns with wildcards match as they would in two plain lists. */
// run: ranks=1,2,4
#include "test/support/pattern.h"

enum { ROUNDS = 40, MOST = 300, TAGS = 12, LONG = 70000 };

struct envelope {
    int source, tag;
};

static struct {
    int count;
    struct envelope messages[MOST], patterns[MOST];
    int sizes[MOST];
    int message_for[MOST]; /* by the model, or -1 */
} plan;

static int matches(struct envelope pattern, struct envelope message)
{
    return (pattern.source == MPI_ANY_SOURCE || pattern.source == message.source) &&
           (pattern.tag == MPI_ANY_TAG || pattern.tag == message.tag);
}

/* Messages arrive source by source. Whichever list is searched, the pairs come out the same. */
static void make_plan(uint64_t *seed, int ranks)
{
    int taken[MOST] = {0};
    plan.count = 1 + draw(seed, MOST);
    for (int i = 0; i < plan.count; i++) {
        plan.messages[i] = (struct envelope){i * ranks / plan.count, draw(seed, TAGS)};
        plan.sizes[i] = draw(seed, 30) ? 4 + draw(seed, 60) : LONG;
    }
    for (int i = 0; i < plan.count; i++) {
        plan.patterns[i] = (struct envelope){draw(seed, 4) ? draw(seed, ranks) : MPI_ANY_SOURCE,
                                             draw(seed, 4) ? draw(seed, TAGS) : MPI_ANY_TAG};
        int found = 0;
        while (found < plan.count &&
               (taken[found] || !matches(plan.patterns[i], plan.messages[found])))
            found++;
        plan.message_for[i] = found < plan.count ? found : -1;
        if (found < plan.count)
            taken[found] = 1;
    }
}

static char *payloads[MOST], *buffers[MOST];
static MPI_Request sends[MOST], receives[MOST];

/* Rank 0 hears from each sender, behind its messages, before it lets the next one start. */
static void send_all(MPI_Comm comm, int rank, int ranks)
{
    for (int source = 0; source < ranks; source++) {
        if (rank == 0 && source > 0)
            MPI_Sendrecv(NULL, 0, MPI_INT, source, 0, NULL, 0, MPI_INT, source, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        if (rank != source)
            continue;
        if (rank > 0)
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < plan.count; i++) {
            sends[i] = MPI_REQUEST_NULL;
            if (plan.messages[i].source != rank)
                continue;
            fill_pattern(payloads[i], plan.sizes[i], i);
            MPI_Isend(payloads[i], plan.sizes[i], MPI_BYTE, 0, plan.messages[i].tag, comm,
                      &sends[i]);
        }
        if (rank > 0)
            MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void post(MPI_Comm comm, int first, int end)
{
    for (int i = first; i < end; i++)
        MPI_Irecv(buffers[i], LONG, MPI_BYTE, plan.patterns[i].source, plan.patterns[i].tag, comm,
                  &receives[i]);
}

static void check_receives(MPI_Comm comm)
{
    int unmatched = 0;
    for (int i = 0; i < plan.count; i++) {
        int want = plan.message_for[i], cancelled;
        MPI_Status status;
        if (want < 0)
            MPI_Cancel(&receives[i]);
        MPI_Wait(&receives[i], &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK_EQ(cancelled, want < 0);
        unmatched += cancelled;
        if (want < 0)
            continue;
        check_status(&status, plan.messages[want].source, plan.messages[want].tag,
                     plan.sizes[want]);
        check_pattern(buffers[i], plan.sizes[want], want);
    }
    while (unmatched--)
        MPI_Recv(buffers[0], LONG, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    uint64_t seed = 7;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < MOST; i++) {
        payloads[i] = allocate(LONG, 1);
        buffers[i] = allocate(LONG, 1);
    }
    for (int round = 0; round < ROUNDS; round++) {
        make_plan(&seed, ranks);
        int early = draw(&seed, plan.count + 1);
        if (rank == 0)
            post(comm, 0, early);
        send_all(comm, rank, ranks);
        if (rank == 0) {
            post(comm, early, plan.count);
            check_receives(comm);
        }
        MPI_Waitall(plan.count, sends, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < MOST; i++) {
        free(payloads[i]);
        free(buffers[i]);
    }
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
