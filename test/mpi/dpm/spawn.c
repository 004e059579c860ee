/* SPDX-License-Identifier: BSD-3-Clause */
/* Spawned jobs get their arguments and hints, and can talk to their parents and to each other. */
// run: ranks=1,3
#include "test/support/pattern.h"

#include <limits.h>
#include <unistd.h>

enum { LONG = 1 << 20 };

static char program[PATH_MAX];

static void put_to_next(MPI_Comm all)
{
    int rank = rank_in(all), size = size_of(all), *cell;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, all, &cell, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(*cell, (rank + size - 1) % size);
    MPI_Win_free(&win);
}

static void exercise(MPI_Comm inter, int high)
{
    static char bytes[LONG];
    MPI_Comm all;
    MPI_Intercomm_merge(inter, high, &all);
    int rank = rank_in(all), size = size_of(all), sum, next = (rank + 1) % size;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQ(sum, size * (size - 1) / 2);
    fill_pattern(bytes, LONG, rank);
    MPI_Sendrecv_replace(bytes, LONG, MPI_BYTE, (rank + size - 1) % size, 0, next, 0, all,
                         MPI_STATUS_IGNORE);
    check_pattern(bytes, LONG, next);
    put_to_next(all);
    MPI_Comm_free(&all);
}

static void spawn_two_programs(void)
{
    char *commands[] = {program, program}, *first[] = {"app", "", NULL};
    char *second[] = {"app", "a 'b'", NULL}, **arguments[] = {first, second};
    int codes[3] = {-1, -1, -1}, root = size_of(MPI_COMM_WORLD) - 1, children;
    MPI_Info hints[2] = {MPI_INFO_NULL};
    MPI_Comm inter;
    MPI_Info_create(&hints[1]);
    MPI_Info_set(hints[1], "wdir", "/");
    MPI_Info_set(hints[1], "env", "COLOUR=deep blue");
    MPI_Comm_spawn_multiple(2, commands, arguments, (int[]){1, 2}, hints, root, MPI_COMM_WORLD,
                            &inter, codes);
    MPI_Info_free(&hints[1]);
    MPI_Comm_remote_size(inter, &children);
    CHECK(children == 3 && !codes[0] && !codes[1] && !codes[2]);
    exercise(inter, 0);
    MPI_Comm_disconnect(&inter);
    CHECK(inter == MPI_COMM_NULL);
}

static void be_app(MPI_Comm parent, const char *argument)
{
    char directory[PATH_MAX];
    int *number, found, second = rank_in(MPI_COMM_WORLD) > 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &found);
    CHECK(found && *number == second);
    CHECK(!strcmp(argument, second ? "a 'b'" : ""));
    if (second) {
        CHECK(!strcmp(getcwd(directory, sizeof directory), "/"));
        CHECK(!strcmp(getenv("COLOUR"), "deep blue"));
    }
    exercise(parent, 1);
}

/* The first child and the parents, merged, are joined with a second child that the first has never
 * heard of.
 */
static void join_through(MPI_Comm local, MPI_Comm bridge, int high)
{
    MPI_Comm inter;
    MPI_Intercomm_create(local, 0, bridge, 0, 7, &inter);
    exercise(inter, high);
    MPI_Comm_free(&inter);
}

static void introduce_cousins(void)
{
    MPI_Comm first, second, merged;
    MPI_Comm_spawn(program, (char *[]){"first", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &first,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_spawn(program, (char *[]){"second", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                   &second, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(first, 0, &merged);
    join_through(merged, second, 0);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&first);
    MPI_Comm_disconnect(&second);
}

static void failures_are_errors(void)
{
    MPI_Comm inter;
    int codes[2] = {0};
    CHECK_CLASS(MPI_Comm_spawn("/no/such/program", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0,
                               MPI_COMM_WORLD, &inter, codes),
                MPI_ERR_SPAWN);
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
    CHECK_CLASS(
        MPI_Comm_spawn(program, MPI_ARGV_NULL, 0, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter, codes),
        MPI_ERR_ARG);
}

/* By itself, and beside two ranks that wait for it in MPI_Init. */
static void ending_before_init_is_an_error(char *command)
{
    MPI_Comm inter;
    char *commands[] = {command, program}, **arguments[] = {(char *[]){NULL}, (char *[]){NULL}};
    for (int count = 1; count <= 2; count++)
        CHECK_CLASS(MPI_Comm_spawn_multiple(count, commands, arguments, (int[]){1, 2},
                                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0,
                                            MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE),
                    MPI_ERR_SPAWN);
}

static void be_child(MPI_Comm parent, char **argv)
{
    MPI_Comm merged;
    if (!strcmp(argv[1], "app")) {
        be_app(parent, argv[2]);
    } else if (!strcmp(argv[1], "second")) {
        join_through(MPI_COMM_WORLD, parent, 1);
    } else {
        MPI_Intercomm_merge(parent, 1, &merged);
        join_through(merged, MPI_COMM_NULL, 0);
        MPI_Comm_free(&merged);
    }
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent, argv);
    } else {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        failures_are_errors();
        ending_before_init_is_an_error("true");
        ending_before_init_is_an_error("false");
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
        spawn_two_programs();
        introduce_cousins();
    }
    MPI_Finalize();
}
