/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program learns before, during and after MPI, and what MPI_Finalize still does. */
// run: ranks=1,2
#include "test/support/check.h"

#include <pthread.h>
#include <unistd.h>

enum { LARGE = 4 << 20 };

static int callbacks;

static void expect_state(int initialized, int finalized)
{
    int flag, major, minor;
    MPI_Initialized(&flag);
    CHECK_EQ(flag, initialized);
    MPI_Finalized(&flag);
    CHECK_EQ(flag, finalized);
    MPI_Get_version(&major, &minor);
    CHECK(major == 5 && minor == 0);
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &flag);
    CHECK(flag == (int)strlen(version) && strstr(version, "Starling MPI"));
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    expect_state(1, 0);
    callbacks++;
    return MPI_Barrier(MPI_COMM_WORLD);
}

static void *ask_if_main(void *flag)
{
    MPI_Is_thread_main(flag);
    return NULL;
}

static void threads(int provided)
{
    int level, is_main;
    MPI_Query_thread(&level);
    CHECK(provided == MPI_THREAD_SERIALIZED && level == provided);
    ask_if_main(&is_main);
    CHECK(is_main);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, ask_if_main, &is_main), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    CHECK(!is_main);
}

static void memory(void)
{
    MPI_Info hints;
    char *base;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_minimum_memory_alignment", "65536");
    MPI_Alloc_mem(100, hints, &base);
    CHECK_EQ((uintptr_t)base % 65536, 0);
    memset(base, 1, 100);
    MPI_Free_mem(base);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Alloc_mem(INTPTR_MAX / 2, MPI_INFO_NULL, &base), MPI_ERR_NO_MEM);
    CHECK_CLASS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &base), MPI_ERR_ARG);
    MPI_Info_set(hints, "mpi_minimum_memory_alignment", "100");
    CHECK_CLASS(MPI_Alloc_mem(1, hints, &base), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&hints);
}

static void machine(void)
{
    char text[MPI_MAX_PROCESSOR_NAME];
    int length, found;
    MPI_Get_processor_name(text, &length);
    CHECK(length > 0 && length == (int)strlen(text));
    MPI_Info hardware;
    MPI_Get_hw_resource_info(&hardware);
    MPI_Info_get_string(hardware, "hwloc://Machine", &(int){sizeof text}, text, &found);
    CHECK(found && !strcmp(text, "true"));
    MPI_Info_free(&hardware);
    double start = MPI_Wtime();
    usleep(2000);
    CHECK(MPI_Wtick() > 0 && MPI_Wtime() - start >= 0.001);
    CHECK_EQ(MPI_Pcontrol(1, "any", 2.0), MPI_SUCCESS);
}

/* The sender is in MPI_Finalize before its message has left. */
static void send_and_forget(char *data)
{
    int rank = rank_in(MPI_COMM_WORLD);
    MPI_Request request;
    if (rank == 0 && size_of(MPI_COMM_WORLD) > 1) {
        memset(data, 7, LARGE);
        MPI_Isend(data, LARGE, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
}

static int receive_last(MPI_Comm comm, int key, void *data, void *state)
{
    CHECK_EQ(callbacks++, 1);
    if (rank_in(MPI_COMM_WORLD) == 1) {
        MPI_Recv(data, LARGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(((char *)data)[LARGE - 1], 7);
    }
    return MPI_SUCCESS;
}

static void call_at_finalize(MPI_Comm_delete_attr_function *function, void *value)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, function, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, value);
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char **argv)
{
    int provided;
    expect_state(0, 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    expect_state(1, 0);
    threads(provided);
    memory();
    machine();
    char *data = allocate(LARGE, 1);
    call_at_finalize(receive_last, data);
    call_at_finalize(at_finalize, NULL);
    send_and_forget(data);
    MPI_Finalize();
    CHECK_EQ(callbacks, 2);
    expect_state(1, 1);
    free(data);
}
