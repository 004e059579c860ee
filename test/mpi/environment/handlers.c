/* SPDX-License-Identifier: BSD-3-Clause */
/* Each error reaches the handler of the right object, once. */
// run: ranks=1
#include "test/support/check.h"

#include <pthread.h>
#include <setjmp.h>

static int calls, heard_code;
static MPI_Comm heard_comm;
static jmp_buf escape;

static void record(MPI_Comm *comm, int *code, ...)
{
    calls++;
    heard_comm = *comm;
    heard_code = *code;
}

static void leave(MPI_Comm *comm, int *code, ...)
{
    longjmp(escape, 1);
}

static void forgive(MPI_Comm *comm, int *code, ...)
{
    *code = MPI_SUCCESS;
}

static void unused(MPI_Session *session, int *code, ...)
{
    CHECK(!"this handler belongs to no session");
}

static void expect_heard(int code, MPI_Comm comm, int error_class)
{
    CHECK_EQ(calls, 1);
    CHECK_EQ(heard_code, code);
    CHECK(heard_comm == comm);
    CHECK_EQ(class_of(code), error_class);
    calls = 0;
}

static void install(MPI_Comm comm, MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
}

static void inheritance(void)
{
    MPI_Comm parent, child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    install(parent, record);
    MPI_Comm_dup(parent, &child);
    MPI_Comm_free(&parent);
    expect_heard(MPI_Send(&calls, 1, MPI_DATATYPE_NULL, 0, 0, child), child, MPI_ERR_TYPE);

    int data[2] = {0};
    MPI_Request requests[2];
    MPI_Isend(data, 2, MPI_INT, 0, 0, child, &requests[0]);
    MPI_Irecv(&(int){0}, 1, MPI_INT, 0, 0, child, &requests[1]);
    expect_heard(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), child, MPI_ERR_TRUNCATE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    CHECK_EQ(MPI_Comm_call_errhandler(child, MPI_ERR_IO), MPI_SUCCESS);
    expect_heard(MPI_ERR_IO, child, MPI_ERR_IO);

    install(child, forgive);
    CHECK_EQ(MPI_Send(&calls, 1, MPI_DATATYPE_NULL, 0, 0, child), MPI_SUCCESS);
    MPI_Comm_free(&child);
}

static void errors_of_no_object(void)
{
    install(MPI_COMM_WORLD, record);
    expect_heard(MPI_Type_size(MPI_INT, NULL), MPI_COMM_WORLD, MPI_ERR_ARG);
    install(MPI_COMM_SELF, record);
    expect_heard(MPI_Type_size(MPI_INT, NULL), MPI_COMM_SELF, MPI_ERR_ARG);
    expect_heard(MPI_Barrier(MPI_COMM_NULL), MPI_COMM_SELF, MPI_ERR_COMM);

    MPI_Errhandler handler;
    MPI_Session_create_errhandler(unused, &handler);
    expect_heard(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler), MPI_COMM_SELF,
                 MPI_ERR_ERRHANDLER);
    MPI_Errhandler_free(&handler);
    expect_heard(MPI_Errhandler_free(&handler), MPI_COMM_SELF, MPI_ERR_ERRHANDLER);
}

static void removed_calls(void)
{
    MPI_Errhandler before, made, got;
    MPI_Errhandler_get(MPI_COMM_WORLD, &before);
    CHECK(before == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_create(record, &made);
    MPI_Errhandler_set(MPI_COMM_WORLD, made);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &got);
    CHECK(got == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&got);
    expect_heard(MPI_Comm_size(MPI_COMM_WORLD, NULL), MPI_COMM_WORLD, MPI_ERR_ARG);
    MPI_Errhandler_set(MPI_COMM_WORLD, before);
    CHECK_EQ(MPI_Errhandler_free(&before), MPI_SUCCESS);
}

static void *use_mpi(void *unused_argument)
{
    CHECK_EQ(MPI_Barrier(MPI_COMM_SELF), MPI_SUCCESS);
    return NULL;
}

/* C++ programs throw from their handlers. Other threads must not be locked out afterwards. */
static void handler_that_never_returns(void)
{
    install(MPI_COMM_WORLD, leave);
    if (!setjmp(escape)) {
        MPI_Send(NULL, -1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        CHECK(!"the handler was not called");
    }
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, use_mpi, NULL), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    inheritance();
    removed_calls();
    errors_of_no_object();
    handler_that_never_returns();
    return MPI_Finalize();
}
