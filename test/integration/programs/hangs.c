/* SPDX-License-Identifier: BSD-3-Clause */
/* Ways to hang, and ways to seem to. The argument names one. */
#include "test/support/check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { LARGE = 8 << 20 };

static const char *program;
static int rank, size, next;
static char bytes[LARGE];

/* Several times as long as a deadlock takes to be found with the tests' delay. */
static void linger(void)
{
    usleep(900 * 1000);
}

static void receive(int source, int tag, MPI_Comm comm)
{
    MPI_Recv(bytes, LARGE, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
}

static void send(int dest, int tag, MPI_Comm comm)
{
    MPI_Send(bytes, 1, MPI_BYTE, dest, tag, comm);
}

/* Deadlocks */

static void ring(void)
{
    printf("rank %d has not flushed this\n", rank);
    receive(next, 5, WORLD);
}

static void sends(void)
{
    MPI_Send(bytes, LARGE, MPI_BYTE, next, 1, WORLD);
}

static void wrong_tag(void)
{
    if (rank == 0)
        send(1, 7, WORLD);
    if (rank == 1)
        receive(0, 8, WORLD);
}

static void wrong_source(void)
{
    if (rank == 2)
        send(1, 7, WORLD);
    if (rank == 1)
        receive(0, 7, WORLD);
}

static void wrong_comm(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    if (rank == 0)
        send(1, 7, WORLD);
    if (rank == 1)
        receive(size - 1, 7, reversed);
}

static void collectives(void)
{
    if (rank == 0)
        MPI_Barrier(WORLD);
    else
        MPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_INT, MPI_SUM, WORLD);
}

/* By now the communicator has a meeting place in shared memory. */
static void later_collectives(void)
{
    for (int i = 0; i < 40; i++)
        MPI_Barrier(WORLD);
    collectives();
}

static void window_fence(void)
{
    MPI_Win window;
    MPI_Win_create(bytes, LARGE, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 0)
        MPI_Win_fence(0, window);
}

static void roots(void)
{
    MPI_Bcast(bytes, 1, MPI_INT, next, WORLD);
}

static void unequal_counts(void)
{
    static int sums[LARGE / sizeof(int)];
    int count = rank == 0 ? (int)(LARGE / sizeof(int)) : 1;
    MPI_Reduce(bytes, sums, count, MPI_INT, MPI_SUM, 0, WORLD);
}

static void later_unequal_counts(void)
{
    for (int i = 0; i < 40; i++)
        MPI_Barrier(WORLD);
    unequal_counts();
}

static MPI_Comm open_session(MPI_Session *session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Barrier(comm);
    return comm;
}

static void ended(void)
{
    MPI_Session session;
    MPI_Comm comm = open_session(&session);
    if (rank_in(comm) == 0)
        MPI_Ssend(bytes, 1, MPI_BYTE, 1, 3, comm);
    else
        linger();
    MPI_Session_finalize(&session);
}

static void buffered_send(int tag)
{
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(bytes, LARGE, MPI_BYTE, 0, tag, WORLD);
}

static void create_with_rank_0(void)
{
    MPI_Group world, pair;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){0, rank}, &pair);
    MPI_Comm_create_group(WORLD, pair, 0, &(MPI_Comm){0});
}

static void wait_for_several(void)
{
    MPI_Request requests[10];
    for (int i = 0; i < 10; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, i, WORLD, &requests[i]);
    MPI_Waitall(10, requests, MPI_STATUSES_IGNORE);
}

/* Each rank but the first waits for it in another call. */
static void every_call(void)
{
    MPI_Request request;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    switch (rank) {
    case 1:
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        break;
    case 2:
        buffered_send(2);
        MPI_Buffer_detach(&(void *){0}, &(int){0});
        break;
    case 3:
        buffered_send(3);
        break;
    case 4:
        MPI_Issend(bytes, 1, MPI_BYTE, 0, 4, WORLD, &request);
        MPI_Request_free(&request);
        break;
    case 5:
        MPI_Precv_init(bytes, 2, 1, MPI_BYTE, 0, 5, WORLD, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 6:
        MPI_Comm_split(WORLD, 0, 0, &copy);
        break;
    case 7:
        create_with_rank_0();
        break;
    case 8:
        MPI_Ibarrier(copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 9:
        MPI_Sendrecv_replace(bytes, LARGE, MPI_BYTE, 0, 9, 0, 9, WORLD, MPI_STATUS_IGNORE);
        break;
    case 10:
        wait_for_several();
        break;
    case 11:
        MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 0, 11, &copy);
        break;
    default:
        break;
    }
}

/* The same for files and windows, of which each rank shares its own with the first. */

static void use_file(MPI_File file)
{
    MPI_Request request;
    if (rank == 1)
        MPI_File_write_at_all(file, 0, bytes, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    if (rank == 2 && !MPI_File_iwrite_all(file, bytes, 1, MPI_BYTE, &request))
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 3)
        MPI_File_close(&file);
}

static void use_window(MPI_Win window)
{
    MPI_Group pair, first;
    MPI_Win_get_group(window, &pair);
    MPI_Group_incl(pair, 1, (int[]){0}, &first);
    if (rank == 4 && !MPI_Win_post(first, 0, window))
        MPI_Win_wait(window);
    if (rank == 5)
        MPI_Win_start(first, 0, window);
    if (rank == 6)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    if (rank == 7)
        MPI_Win_free(&window);
}

static void files_and_windows(void)
{
    MPI_File file = MPI_FILE_NULL;
    MPI_Win window = MPI_WIN_NULL;
    for (int other = 1; other < size; other++) {
        MPI_Comm pair;
        MPI_Comm_split(WORLD, rank == 0 || rank == other ? 0 : MPI_UNDEFINED, 0, &pair);
        if (pair != MPI_COMM_NULL && other < 4)
            MPI_File_open(pair, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        else if (pair != MPI_COMM_NULL)
            MPI_Win_create(bytes, LARGE, 1, MPI_INFO_NULL, pair, &window);
        if (rank == 0 && other == 6)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    }
    MPI_Barrier(WORLD);
    if (rank > 0 && rank < 4)
        use_file(file);
    else if (rank > 0)
        use_window(window);
}

/* Deadlocks that have an excuse until "excused" is printed */

static void *outlast(void *arg)
{
    linger();
    CHECK(write(STDOUT_FILENO, "excused\n", 8) == 8);
    return NULL;
}

static void *receive_too(void *arg)
{
    outlast(NULL);
    receive(next, 6, WORLD);
    return NULL;
}

static void thread_ends(void)
{
    if (rank == 0)
        pthread_create(&(pthread_t){0}, NULL, outlast, NULL);
    receive(next, 5, WORLD);
}

static void thread_blocks(void)
{
    if (rank == 0)
        pthread_create(&(pthread_t){0}, NULL, receive_too, NULL);
    receive(next, 5, WORLD);
}

static void traced(void)
{
    int attached[2];
    CHECK(!pipe(attached));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (rank == 0 && !fork()) {
        CHECK(!ptrace(PTRACE_SEIZE, getppid(), NULL, NULL) && write(attached[1], "", 1) == 1);
        outlast(NULL);
        _exit(0);
    }
    CHECK(rank || read(attached[0], bytes, 1) == 1);
    receive(next, 5, WORLD);
}

/* No deadlocks */

static void computes(void)
{
    if (rank == 0)
        linger();
    MPI_Barrier(WORLD);
}

static void polls(void)
{
    for (double end = MPI_Wtime() + 0.9; rank == 0 && MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

/* At any moment all ranks but one have been blocked for several delays. */
static void takes_turns(void)
{
    for (int turn = 0; turn < 4; turn++) {
        if (turn % size == rank)
            usleep(250 * 1000);
        MPI_Barrier(WORLD);
    }
}

/* Rank 1's last word is that it waits in a barrier, which then ends without a packet. */
static void stopped(void)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    if (rank == 0) {
        linger();
        kill(pid, SIGSTOP);
        if (!fork()) {
            linger();
            _exit(kill(pid, SIGCONT));
        }
    }
    MPI_Barrier(WORLD);
    MPI_Barrier(WORLD);
}

static void between_sessions(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
    if (!strcmp(getenv("OMPI_COMM_WORLD_RANK"), "0"))
        linger();
    MPI_Init(NULL, NULL);
    MPI_Barrier(WORLD);
    MPI_Finalize();
}

/* In a network namespace of its own. Rank 2 has ended while a message of rank 0 is held up. */
static void network_stalls(void)
{
    MPI_Session session;
    MPI_Comm comm = open_session(&session);
    if (rank_in(comm) == 0) {
        linger();
        CHECK(!system("ip link set lo down && { { sleep 1; ip link set lo up; } & }"));
        send(1, 0, comm);
        receive(1, 0, comm);
    } else if (rank_in(comm) == 1) {
        receive(0, 0, comm);
        send(0, 0, comm);
    }
    MPI_Session_finalize(&session);
}

/* The first job is all blocked while the one that it has spawned takes its time. */
static void connected(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"connected", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    else
        linger();
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static void accepts(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &(MPI_Comm){0});
}

static int do_nothing(void *state)
{
    return MPI_SUCCESS;
}

static int give_no_status(void *state, MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int never_cancel(void *state, int complete)
{
    return MPI_SUCCESS;
}

/* It never ends, but the library cannot know that. */
static void outside(void)
{
    MPI_Request request;
    MPI_Grequest_start(give_no_status, do_nothing, never_cancel, NULL, &request);
    if (rank == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void last_one_is_late(void)
{
    MPI_Barrier(WORLD);
    while (rank == size - 1 && access("go", F_OK))
        usleep(10 * 1000);
    MPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_INT, MPI_SUM, WORLD);
    while (access("end", F_OK))
        usleep(10 * 1000);
}

enum { OWN_INIT = -1 };

#define WAY(function, ...)               \
    {                                    \
#function, function, __VA_ARGS__ \
    }

static const struct {
    const char *name;
    void (*run)(void);
    int thread_level;
} ways[] = {
    WAY(ring),
    WAY(sends),
    WAY(wrong_tag),
    WAY(wrong_source),
    WAY(wrong_comm),
    WAY(collectives),
    WAY(later_collectives),
    WAY(window_fence),
    WAY(roots),
    WAY(unequal_counts),
    WAY(later_unequal_counts),
    WAY(ended, OWN_INIT),
    WAY(every_call),
    WAY(files_and_windows),
    WAY(thread_ends, MPI_THREAD_MULTIPLE),
    WAY(thread_blocks, MPI_THREAD_MULTIPLE),
    WAY(traced),
    WAY(computes),
    WAY(polls),
    WAY(takes_turns),
    WAY(stopped),
    WAY(between_sessions, OWN_INIT),
    WAY(network_stalls, OWN_INIT),
    WAY(connected),
    WAY(accepts),
    WAY(outside),
    WAY(last_one_is_late),
};

int main(int argc, char **argv)
{
    program = argv[0];
    size_t i = 0;
    while (strcmp(ways[i].name, argv[1]) != 0)
        CHECK(++i < sizeof ways / sizeof *ways);
    if (ways[i].thread_level == OWN_INIT) {
        ways[i].run();
        return 0;
    }
    MPI_Init_thread(NULL, NULL, ways[i].thread_level, &(int){0});
    rank = rank_in(WORLD);
    size = size_of(WORLD);
    next = (rank + 1) % size;
    ways[i].run();
    MPI_Finalize();
}
