/* SPDX-License-Identifier: BSD-3-Clause */
/* Dynamic processes across launchers and nodes.
 *
 *     dynamic accept            print a port's name, and serve one caller
 *     dynamic connect PORT      print the size of both sides together, or the error's class
 *     dynamic spawn TIMES [HOST]  print the descriptors, mappings and heap that the last half took
 */
#include "test/support/pattern.h"

#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

/* Enough traffic for a pair to take lanes. */
static int work_together(MPI_Comm inter)
{
    static char bytes[300000];
    MPI_Comm all;
    MPI_Intercomm_merge(inter, 0, &all);
    int rank = rank_in(all), size = size_of(all), next = (rank + 1) % size, count;
    for (int round = 0; round < 30; round++) {
        int length = round ? round : (int)sizeof bytes;
        fill_pattern(bytes, length, rank);
        MPI_Sendrecv_replace(bytes, length, MPI_BYTE, (rank + size - 1) % size, 0, next, 0, all,
                             MPI_STATUS_IGNORE);
        check_pattern(bytes, length, next);
    }
    MPI_Allreduce(&(int){1}, &count, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&inter);
    return count;
}

static void serve(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        puts(port);
        fflush(stdout);
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    work_together(inter);
}

static void call(const char *port)
{
    MPI_Comm inter;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    int count = code ? 0 : work_together(inter);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf(class_of(code) == MPI_ERR_PORT ? "MPI_ERR_PORT\n" : "%d\n", count);
}

static long count_entries(const char *path)
{
    long count = 0;
    DIR *directory = opendir(path);
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void spawn(const char *program, int times, const char *host)
{
    long files = 0, mappings = 0, heap = 0;
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (host)
        MPI_Info_set(hints, "host", host);
    for (int i = 0; i < times; i++) {
        MPI_Comm inter;
        if (i == times / 2) {
            files = count_entries("/proc/self/fd");
            mappings = count_entries("/proc/self/map_files");
            heap = (long)mallinfo2().uordblks;
        }
        MPI_Comm_spawn(program, (char *[]){"child", (char *)host, NULL}, 1, hints, 0,
                       MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
        CHECK_EQ(work_together(inter), size_of(MPI_COMM_WORLD) + 1);
    }
    MPI_Info_free(&hints);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("%ld %ld %ld\n", count_entries("/proc/self/fd") - files,
               count_entries("/proc/self/map_files") - mappings, (long)mallinfo2().uordblks - heap);
}

static void be_child(const char *wanted_host)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Comm parent;
    MPI_Get_processor_name(host, &(int){0});
    CHECK(!wanted_host || !strcmp(host, wanted_host));
    MPI_Comm_get_parent(&parent);
    work_together(parent);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[1], "accept"))
        serve();
    else if (!strcmp(argv[1], "connect"))
        call(argv[2]);
    else if (!strcmp(argv[1], "spawn"))
        spawn(argv[0], atoi(argv[2]), argv[3]);
    else
        be_child(argv[2]);
    MPI_Finalize();
}
