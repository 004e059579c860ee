/* SPDX-License-Identifier: BSD-3-Clause */
/* Scenes for the network transports: network SCENE [DIRECTORY]. Outside MPI, ranks signal to each
 * other and to the test with files in the directory.
 */
#include "test/support/pattern.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_FDS = 1024, LONG = 300000 };

static MPI_Comm comm;
static int rank, size;

static void signal_file(const char *name)
{
    CHECK_EQ(close(creat(name, 0600)), 0);
}

static void await_file(const char *name)
{
    while (access(name, F_OK))
        usleep(1000);
}

/* The port of an IP socket that is listening, or that is not. Else 0. */
static int port_of(int fd, int listening)
{
    struct sockaddr_in6 address = {0};
    int listens;
    if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        return 0;
    return address.sin6_family != AF_UNIX && listens == listening ? ntohs(address.sin6_port) : 0;
}

static int count_sockets(int listening)
{
    int count = 0;
    for (int fd = 0; fd < MOST_FDS; fd++)
        count += port_of(fd, listening) != 0;
    return count;
}

static int has_loaded(const char *library)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    int found = 0;
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, library) != NULL;
    fclose(maps);
    return found;
}

static void exchange(void)
{
    char *out = allocate(LONG, 1), *in = allocate(LONG, 1);
    fill_pattern(out, LONG, rank);
    for (int step = 1; step < size; step++) {
        int from = (rank + size - step) % size, sum;
        MPI_Sendrecv(out, LONG, MPI_BYTE, (rank + step) % size, 0, in, LONG, MPI_BYTE, from, 0,
                     comm, MPI_STATUS_IGNORE);
        check_pattern(in, LONG, from);
        for (int i = 0; i < 50; i++) {
            MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comm);
            CHECK_EQ(sum, i * size);
        }
    }
    free(out);
    free(in);
}

/* Rank 0 has sent nothing and does not know who will send, so it has no cause to listen. */
static void gather_first(void)
{
    int sum = 0;
    for (int i = 1, value; rank == 0 && i < size; i++, sum += value)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, MPI_STATUS_IGNORE);
    if (rank)
        MPI_Send(&rank, 1, MPI_INT, 0, 1, comm);
    else
        CHECK_EQ(sum, size * (size - 1) / 2);
    exchange();
}

static void hide(void)
{
    CHECK_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
}

static void hide_late(void)
{
    hide();
    signal_file((char[]){(char)('a' + rank), '\0'});
    for (int i = 0; i < size; i++)
        await_file((char[]){(char)('a' + i), '\0'});
    gather_first();
}

static void report(void)
{
    exchange();
    printf("listeners %d tcp %d libfabric %d\n", count_sockets(1), has_loaded("mca_btl_tcp"),
           has_loaded("libfabric"));
}

/* Rank 1 is outside MPI while rank 0 connects and sends, and rank 0 while rank 1 receives. */
static void take_turns(void)
{
    enum { MESSAGES = 100 };
    if (rank == 1)
        await_file("sent");
    for (int i = 0, value; i < MESSAGES; i++) {
        if (rank == 0)
            MPI_Send(&i, 1, MPI_INT, 1, 0, comm);
        else
            MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK(rank == 0 || value == i);
    }
    signal_file(rank ? "received" : "sent");
    await_file("received");
}

/* In each round of a tournament, both sides of each pair call at the same moment. */
static void cross(void)
{
    for (int round = 1, other; round < size; round++) {
        MPI_Sendrecv(&rank, 1, MPI_INT, rank ^ round, 0, &other, 1, MPI_INT, rank ^ round, 0, comm,
                     MPI_STATUS_IGNORE);
        CHECK_EQ(other, rank ^ round);
    }
    while (count_sockets(0) > size - 1) /* the listener may not have dropped a loser yet */
        usleep(1000);
    MPI_Barrier(comm);
}

/* Rank 1 takes nothing for longer than any time limit, with rank 0's socket full. */
static void compute(void)
{
    enum { MESSAGES = 24, LENGTH = 150000 };
    static char bytes[LENGTH];
    MPI_Barrier(comm);
    if (rank == 1)
        sleep(3);
    for (int i = 0; i < MESSAGES; i++) {
        fill_pattern(bytes, LENGTH, rank ? -1 : i);
        MPI_Bcast(bytes, LENGTH, MPI_BYTE, 0, comm);
        check_pattern(bytes, LENGTH, i);
    }
}

/* Rank 0 closes with a message unread and more sent than rank 1's socket holds. */
static void leave_early(void)
{
    enum { MESSAGES = 10, LENGTH = 40000 };
    static char bytes[LENGTH];
    if (rank == 1) {
        await_file("sent");
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, comm);
        signal_file("unread");
        usleep(200000); /* for rank 0 to close; the test holds without it */
    }
    for (int i = 0; i < MESSAGES; i++) {
        fill_pattern(bytes, LENGTH, rank ? -1 : i);
        if (rank == 0)
            MPI_Send(bytes, LENGTH, MPI_BYTE, 1, 0, comm);
        else
            MPI_Recv(bytes, LENGTH, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        check_pattern(bytes, LENGTH, i);
    }
    signal_file("sent");
    await_file("unread");
}

/* Rank 0 tells its port, and nobody has connected when the test lets the job go on. */
static void host_strangers(void)
{
    for (int fd = 0; rank == 0 && fd < MOST_FDS; fd++)
        if (port_of(fd, 1))
            printf("%d\n", port_of(fd, 1));
    fflush(stdout);
    await_file("go");
    CHECK(count_sockets(0) < 200);
    gather_first();
}

static void exhaust_descriptors(void)
{
    if (rank == 0) {
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
        while (dup(STDIN_FILENO) >= 0)
            continue;
        CHECK_EQ(symlink(".", "full"), 0);
    }
    await_file("full");
    gather_first();
}

/* The test cuts the path once the ranks have talked. */
static void talk_twice(void)
{
    exchange();
    signal_file("talked");
    await_file("go");
    exchange();
}

static void crash(void)
{
    exchange();
    if (rank == 1)
        raise(SIGSEGV);
    exchange();
}

static const struct {
    const char *name;
    void (*play)(void);
    void (*prepare)(void);
} scenes[] = {
    {"gather_first", gather_first},
    {"hide_early", gather_first, hide},
    {"hide_late", hide_late},
    {"report", report},
    {"take_turns", take_turns},
    {"cross", cross},
    {"compute", compute},
    {"leave_early", leave_early},
    {"host_strangers", host_strangers},
    {"exhaust_descriptors", exhaust_descriptors},
    {"talk_twice", talk_twice},
    {"crash", crash},
};

/* A session ends without waiting for the others, as MPI_Finalize would. */
static void play_in_session(void (*play)(void))
{
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    rank = rank_in(comm);
    size = size_of(comm);
    play();
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    size_t i = 0;
    while (strcmp(scenes[i].name, argv[1]) != 0)
        CHECK(++i < sizeof scenes / sizeof *scenes);
    CHECK(argc < 3 || chdir(argv[2]) == 0);
    if (scenes[i].prepare)
        scenes[i].prepare();
    if (scenes[i].play == leave_early) {
        play_in_session(leave_early);
        return 0;
    }
    MPI_Init(NULL, NULL);
    comm = MPI_COMM_WORLD;
    rank = rank_in(comm);
    size = size_of(comm);
    scenes[i].play();
    return MPI_Finalize();
}
